package main

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// period is the value of a flag that takes a duration, or a number of days as in "30d".
type period time.Duration

func (p *period) Set(text string) error {
	duration, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		duration = time.Duration(days) * day
	}
	if err != nil || duration < 0 {
		return errors.New("write a length of time, as in 90m, 12h or 30d")
	}
	*p = period(duration)
	return nil
}

func (p *period) String() string {
	if *p == 0 {
		return "0"
	}
	if time.Duration(*p)%day == 0 {
		return strconv.Itoa(int(time.Duration(*p)/day)) + "d"
	}
	return time.Duration(*p).String()
}

func (*period) Type() string { return "DURATION" }
