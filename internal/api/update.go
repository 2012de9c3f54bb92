package api

import (
	"math"
	"time"
)

// Update is how a waveform's components are replaced. A change to it restarts nothing.
type Update struct {
	MaxParallel *int64  `json:"max_parallel,omitempty"`
	Watch       *string `json:"watch,omitempty"`
	StartFirst  *bool   `json:"start_first,omitempty"`
}

func (u Update) check(c *checker) {
	c.count(Path{"update", "max_parallel"}, u.MaxParallel, 1, math.MaxInt32)
	if Value(u.Watch, "") != "0s" {
		c.duration(Path{"update", "watch"}, u.Watch)
	}
}

// BatchSize returns how many of a component's replicas are replaced at a time.
func (s WaveformSpec) BatchSize(replicas int) int {
	return max(1, int(Value(Value(s.Update, Update{}).MaxParallel, int64(replicas/4))))
}

// Watch returns how long a roll-out goes on after everything runs.
func (s WaveformSpec) Watch() time.Duration { return DurationOr(Value(s.Update, Update{}).Watch, 0) }

// StartsFirst reports whether a new copy is started before the old one is stopped.
func (s WaveformSpec) StartsFirst() bool { return Value(Value(s.Update, Update{}).StartFirst, false) }

// Restart asks for components of a waveform to be started afresh, with no change to its configuration.
type Restart struct {
	Waveform string `json:"waveform"`
	// Component is a component, one replica as in "worker[2]", or empty for all.
	Component string `json:"component,omitempty"`
	// Started, if set, has them only started or stopped, until the next apply.
	Started *bool `json:"started,omitempty"`
	// Timeout is how long they may take to come up, after which no more are restarted.
	Timeout time.Duration `json:"timeout"`
}
