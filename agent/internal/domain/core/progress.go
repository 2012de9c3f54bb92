package core

import (
	"time"

	"terraform-provider-rh/agent/internal/domain/state"
)

// progressPeriod is how long a roll-out lasts before the events say what it waits for, and
// the least time between two such events. So a quick roll-out adds none.
const progressPeriod = 5 * time.Second

// tellProgress adds an event that says what a long roll-out is waiting for, whenever that has changed.
func (c *Core) tellProgress(w *state.Waveform) {
	r := w.Rollout
	if r == nil {
		return
	}
	if r.ProgressDue.IsZero() {
		r.ProgressDue = c.State.Now.Add(progressPeriod)
	}
	if c.State.Now.Before(r.ProgressDue) {
		return
	}
	if waiting := c.State.DescribeWait(r.Waiting); waiting != "" && waiting != r.ProgressTold {
		r.ProgressDue, r.ProgressTold = c.State.Now.Add(progressPeriod), waiting
		c.State.EmitDeployment(w, "is waiting for "+waiting)
	}
}
