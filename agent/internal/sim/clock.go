package sim

import (
	"slices"
	"sort"
	"time"
)

// epoch is what a clock that is right shows at the start of a run.
var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// clock holds the true time, and all that is yet to happen.
type clock struct {
	now time.Duration
	// agenda has the next event last. Events of one time happen in the order they were added.
	agenda []event
}

type event struct {
	at time.Duration
	do func()
}

func (c *clock) after(delay time.Duration, do func()) {
	at := c.now + max(delay, 0)
	i := sort.Search(len(c.agenda), func(i int) bool { return c.agenda[i].at <= at })
	c.agenda = slices.Insert(c.agenda, i, event{at, do})
}

// step moves the time on to the next event, and runs it.
func (c *clock) step() {
	next := c.agenda[len(c.agenda)-1]
	c.agenda = c.agenda[:len(c.agenda)-1]
	c.now = next.at
	next.do()
}

// read returns what a clock shows that is off by skew.
func (c *clock) read(skew time.Duration) time.Time { return epoch.Add(c.now + skew) }

// life is that of an agent or a leader. Its timers end with it.
type life struct {
	w    *world
	over bool
}

func (l *life) after(delay time.Duration, do func()) {
	l.w.after(delay, func() {
		if !l.over {
			do()
		}
	})
}
