// Package filer decides how many jobs may run on shared storage, given its
// latency, and which of them to suspend. It does no I/O and reads no clock:
// time passes by one period with each call of Cycle.
package filer

import (
	"fmt"
	"math"
	"time"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// Jobs counts the jobs that declare a filer. Running includes those that cannot
// be throttled, and those that hold a slot while they start or restart.
type Jobs struct {
	Running, Queued, Suspended int
	// Stopped counts the jobs in Running that keep their slot although they are suspended, as by another filer.
	Stopped int
	// The rest is only for Cycle, and describes the running jobs that can be throttled. MeanAge is how long
	// ago they were admitted, and WaitShare the share of their time in which they wait for the filer.
	MeanAge   time.Duration
	WaitShare float64
}

// Controller is all that one filer's throttle remembers. The zero value is a
// new filer. It is stored as JSON, and a copy is independent of the original.
type Controller struct {
	// State is empty, and Latency meaningless, until the first measurement.
	State api.FilerState `json:"state,omitempty"`
	// Latency, in milliseconds, and Level are the outputs of the two low-pass
	// filters. The limit is Level rounded.
	Latency float64 `json:"latency,omitempty"`
	Level   float64 `json:"level,omitempty"`
	// Blind counts the cycles since the last measurement.
	Blind int `json:"blind,omitempty"`
	// GrewFast is set if the last measurement let the limit grow fast.
	GrewFast bool `json:"grew_fast,omitempty"`
	// Released is set once a disabled filer has let all its jobs go.
	Released bool                   `json:"released,omitempty"`
	Hold     Hold                   `json:"hold,omitzero"`
	Headroom Headroom               `json:"headroom,omitzero"`
	Nodes    map[string]NodeReading `json:"nodes,omitempty"`
}

// Decision is the outcome of one cycle.
type Decision struct {
	Limit int
	// Suspend and Resume are numbers of jobs to act on now. At most one is above zero.
	Suspend, Resume int
	Reason          string
}

// Cycle runs once a period, on the latest sample of each node by its name.
// Samples that an earlier cycle has seen are passed over.
func (c *Controller) Cycle(spec api.FilerSpec, samples map[string]nodeapi.LatencySample, jobs Jobs) Decision {
	latest, seen := c.measure(spec.LatencyLimits(), samples)
	before := c.Limit(spec)

	var d Decision
	var rule string
	if spec.Throttles() {
		d, rule = c.throttle(spec, latest, jobs)
	} else {
		d, rule = c.release(spec, jobs)
	}
	d.Limit = c.Limit(spec)
	d.Reason = fmt.Sprintf("%s; %d running, %d queued, %d suspended; %s; limit %d -> %d, suspend %d, resume %d",
		seen, jobs.Running, jobs.Queued, jobs.Suspended, rule, before, d.Limit, d.Suspend, d.Resume)
	return d
}

// Limit is the value of the resource Filer:NAME. It starts at min_jobs, and
// means nothing while Open.
func (c Controller) Limit(spec api.FilerSpec) int {
	least, most := spec.JobRange()
	limit := max(int(math.Round(c.Level)), least)
	if spec.Throttles() {
		return min(limit, most)
	}
	return limit
}

// Open reports whether the filer holds nothing back: it is disabled, and has
// either released its queue or never run a cycle.
func (c Controller) Open(spec api.FilerSpec) bool {
	return !spec.Throttles() && (c.Released || c.Level == 0)
}

// Room says how many suspended jobs may resume, and how many queued ones start,
// at any time between cycles. Slots go to suspended jobs first.
func (c Controller) Room(spec api.FilerSpec, jobs Jobs) (resume, admit int) {
	if c.Open(spec) {
		return jobs.Suspended, jobs.Queued
	}
	limit := c.Limit(spec)
	admit = clamp(limit-jobs.Running-jobs.Suspended, 0, jobs.Queued)
	if c.Hold.Remaining > 0 {
		limit, _ = spec.JobRange()
	}
	return clamp(limit-jobs.Running, 0, jobs.Suspended), admit
}

func (c *Controller) throttle(spec api.FilerSpec, latest float64, jobs Jobs) (d Decision, rule string) {
	least, most := spec.JobRange()
	if c.Released || c.Level == 0 {
		c.Released, c.Level = false, float64(jobs.Running)
	}
	c.Level = clamp(c.Level, float64(least), float64(most))

	rule = "holding the limit"
	if c.Blind == 0 {
		c.Headroom.learn(c.State, latest, jobs)
		rule = c.steer(spec, latest, jobs.Running)
		d.Suspend = c.preempt(spec, latest, jobs.Running-jobs.Stopped)
		c.Level = clamp(c.Level, float64(least), float64(most))
	}
	if d.Suspend > 0 {
		return d, rule
	}

	// Suspended jobs resume if there are no measurements to wait for, or if the filer no longer preempts.
	if jobs.Suspended > 0 && (!spec.Preempts() || c.Blind >= blindCycles) {
		d.Resume = clamp(most-jobs.Running, 0, min(step(jobs.Running+jobs.Suspended, preemptShare), jobs.Suspended))
		c.Hold, rule = Hold{}, rule+", resuming whatever the latency"
	} else if jobs.Suspended > 0 && c.Hold.Remaining > 0 {
		rule += fmt.Sprintf(", resuming after %d more cycles of low latency", c.Hold.Remaining)
	}
	room, _ := c.Room(spec, jobs)
	d.Resume = max(d.Resume, room)
	return d, rule
}

// release widens a disabled filer's limit until it holds nothing back.
func (c *Controller) release(spec api.FilerSpec, jobs Jobs) (d Decision, rule string) {
	least, _ := spec.JobRange()
	open, limit := c.Open(spec), max(c.Limit(spec), jobs.Running)
	if !open {
		limit += max(least, step(limit, releaseShare))
	}
	demand := jobs.Running + jobs.Queued + jobs.Suspended
	c.Level, c.Released, c.Hold = float64(limit), open || limit >= demand, Hold{}
	d.Resume, _ = c.Room(spec, jobs)
	if c.Released {
		c.Level = float64(demand)
		return d, "disabled, holding nothing back"
	}
	return d, "disabled, releasing the queue"
}

func clamp[N int | float64](n, least, most N) N { return max(least, min(n, most)) }
