package sca

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"
)

const (
	timeLayout = "2006:1:2::15:4:5" // parsing also takes a fraction
	validTime  = int16(1)
	unsetTime  = int16(0)
)

func toTime(value json.RawMessage) ([]any, error) {
	text, err := parse[string](value, "a utctime")
	if err == nil && text == "" {
		return []any{unsetTime, 0.0, 0.0}, nil
	}
	moment := time.Now()
	if err == nil && text != "now" {
		moment, err = time.Parse(timeLayout, text)
	}
	if err != nil {
		return nil, fmt.Errorf(`%.40s is not "now" or a time like "2017:2:1::12:1:0.123"`, value)
	}
	return []any{validTime, float64(moment.Unix()), float64(moment.Nanosecond()) / 1e9}, nil
}

// fromTime returns nil for a time that is not set.
func fromTime(valid bool, whole, fraction float64) any {
	if !valid {
		return nil
	}
	seconds, excess := math.Modf(whole)
	t := time.Unix(int64(seconds), int64(math.Round((excess+fraction)*1e9))).UTC()
	decimals := strings.TrimRight(fmt.Sprintf(".%09d", t.Nanosecond()), ".0")
	return fmt.Sprintf("%d:%d:%d::%d:%d:%d%s", t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), decimals)
}
