package filer

import (
	"fmt"
	"math"

	"terraform-provider-rh/internal/api"
)

const (
	// The weight of the newest value in each low-pass filter.
	latencyWeight = 0.5
	limitWeight   = 0.5

	growthShare  = 0.02
	preemptShare = 0.05
	releaseShare = 0.25
	doubtShare   = 0.85

	// After this many cycles with no data, suspended jobs stop waiting for any.
	blindCycles = 10
)

// step is a share of a number of jobs, and at least one.
func step(jobs int, share float64) int { return max(1, int(float64(jobs)*share)) }

// steer adjusts Level after a fresh measurement, and returns the rule that it applied. Each new target is based on the
// number of jobs that run, so a limit that nobody uses cannot keep growing.
func (c *Controller) steer(spec api.FilerSpec, latest float64, running int) (rule string) {
	limits := spec.LatencyLimits()
	jobs, before := float64(running), math.Round(c.Level)
	slowly := jobs + max(1, jobs*growthShare)
	var aim, least float64
	most := 2 * before

	// The filtered latency lags behind the real one, so one doubling too many would overload the filer. Only
	// preemption could undo that, so without it a sample just under L1, which may be noise, must be seen twice.
	doubtful := c.GrewFast && !spec.Preempts() && latest > doubtShare*limits.L1
	c.GrewFast = c.State == api.FilerOpenLoop && latest <= limits.L1 && !doubtful

	switch {
	case c.GrewFast:
		aim, least, rule = 2*jobs, jobs+1, "growing fast"
	case c.State == api.FilerOpenLoop || c.State == api.FilerSteady:
		aim, least, rule = slowly, jobs+1, "growing slowly"
	default:
		aim = min(slowly, c.jobsFor(limits.Target(), jobs))
		rule = fmt.Sprintf("steering to %g ms", limits.Target())
		if c.State == api.FilerPreemption {
			most = min(before, jobs-1)
		}
	}
	target, lowered := c.Headroom.target(spec)
	if lowered && c.jobsFor(target, jobs) < aim {
		aim, least = c.jobsFor(target, jobs), 0
		rule = fmt.Sprintf("steering to %.1f ms, as jobs are long and the latency has a steepness of %.1f", target, c.Headroom.steepness())
	}
	c.Level = min(max(c.Level+limitWeight*(aim-c.Level), least), most)
	return fmt.Sprintf("%s, aiming at %.1f jobs", rule, aim)
}

// jobsFor returns the number of jobs that brings the latency towards a target. The square root makes
// the correction gentler, since latency can rise much faster than load.
func (c *Controller) jobsFor(target, jobs float64) float64 { return jobs * math.Sqrt(target/c.Latency) }

// preempt returns how many jobs to suspend, and keeps the queue out of their slots.
func (c *Controller) preempt(spec api.FilerSpec, latest float64, running int) int {
	limits := spec.LatencyLimits()
	least, _ := spec.JobRange()
	// With the latest sample under L3, the filter is only catching up.
	if !spec.Preempts() || min(c.Latency, latest) <= limits.L3 || running <= least {
		c.Hold.pass(max(c.Latency, latest) <= limits.Target())
		return 0
	}
	count := min(step(running, preemptShare), running-least)
	c.Level = min(c.Level, float64(running-count))
	c.Hold.begin()
	return count
}
