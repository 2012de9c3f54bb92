package supervise

import (
	"fmt"
	"time"

	"terraform-provider-rh/internal/api"
)

// Until an instance is ready, the pause between its checks is readinessPoll, or the time that it
// has taken so far divided by readinessShare if that is longer. So a slow start costs few checks.
const (
	readinessPoll  = 15 * time.Millisecond
	readinessShare = 50
)

// checkSlots is over how many moments of an interval the checks of a node are spread.
const checkSlots = 32

// Checks is what the health checks have shown. It changes only when their verdict does.
type Checks struct {
	// Unready is set from a launch until a check passes.
	Unready bool `json:"unready,omitempty"`
	// Unhealthy says how its checks failed, from when too many have until one passes. It outlasts a restart.
	Unhealthy string `json:"unhealthy,omitempty"`
	// WatchdogPeriod is what the process was told at its launch, and WatchdogArmed is set once it has sent WATCHDOG=1.
	WatchdogPeriod time.Duration `json:"watchdog_period,omitempty"`
	WatchdogArmed  bool          `json:"watchdog_armed,omitempty"`
}

// healthState is the progress of the checks of one run. It starts afresh under a new agent, and after a suspension.
type healthState struct {
	// since is when the checks began, and due when the next does.
	since, due time.Time
	// failures counts the checks in a row that have failed.
	failures int
	// output is what the check printed that made the instance unhealthy.
	output string
}

// healthy reports whether the latest check passed, or there is none to pass.
func (m *Machine) healthy() bool {
	return !m.record.Policy.Health.Enabled() || !m.record.Checks.Unready && m.health.failures == 0
}

// checkHealth begins a check if one is due.
func (m *Machine) checkHealth() {
	r, h := &m.record, &m.health
	if !r.Policy.Health.Enabled() {
		if r.Checks != (Checks{}) || r.Session.StoppedOutside { // The check has been taken away.
			m.change().Checks, r.Session.StoppedOutside = Checks{}, false
		}
		return
	}
	if h.since.IsZero() {
		h.since = m.env.Now
		if !r.Checks.Unready {
			h.due = m.nextSlot(m.env.Now.Add(r.Policy.Health.Interval))
		}
	}
	if m.reached(h.due) {
		m.begin(Check)
	}
}

// nextSlot returns the instance's first turn after a time. Those of checks on sockets fall together, so that
// one question to the kernel serves them all. Others are spread out, as they start processes or calls.
func (m *Machine) nextSlot(after time.Time) time.Time {
	check := m.record.Policy.Health
	phase := time.Duration(after.UnixNano())
	onSockets := check.TCP() || check.Flow != nil && !check.Call
	if !onSockets {
		phase += check.Interval / checkSlots * time.Duration(m.record.Process.PID%checkSlots)
	}
	return after.Add(check.Interval - phase%check.Interval)
}

func (m *Machine) checked(d Done) {
	r := &m.record
	m.run.gone = m.run.gone || d.Outcome == Gone
	if d.Outcome == aborted || m.run.gone || r.Ending || !r.Policy.Health.Enabled() {
		return
	}
	if d.WatchdogArmed && !r.Checks.WatchdogArmed {
		m.change().Checks.WatchdogArmed = true
	}
	m.health.due = m.nextSlot(m.env.Now)
	switch {
	case m.pausedOutside(m.env): // Its port would still be listened on.
		m.checkFailed("it is stopped, as by SIGSTOP", "")
	case d.Outcome != OK:
		m.checkFailed(d.Cause, d.Output)
	default:
		m.checkPassed(d)
	}
}

func (m *Machine) checkPassed(d Done) {
	r := &m.record
	m.health.failures, m.health.output = 0, ""
	if d.StoppedOutside != r.Session.StoppedOutside {
		m.change().Session.StoppedOutside = d.StoppedOutside
	}
	if r.Checks.Unhealthy != "" && !r.Checks.Unready {
		m.announceRecovery("passes its health check again")
	}
	if r.Checks.Unready || r.Checks.Unhealthy != "" {
		m.change().Checks.Unready, r.Checks.Unhealthy = false, ""
	}
	if r.Status.State == api.StateSettling && !m.env.Now.Before(m.due) {
		m.change().Status.State = api.StateRunning
	}
}

func (m *Machine) checkFailed(result, output string) {
	r, h, check := &m.record, &m.health, m.record.Policy.Health
	waited := m.env.Now.Sub(h.since)
	if r.Checks.Unready && waited < check.StartTimeout {
		h.due = m.env.Now.Add(min(max(readinessPoll, waited/readinessShare), check.Interval, check.StartTimeout-waited))
		return
	}
	h.failures++
	result = r.redact(result)
	if output != "" {
		h.output = "Its health check said: " + output
	}
	switch {
	case r.Checks.Unready:
		m.endUnhealthy(fmt.Sprintf("was not ready within %s: %s", check.StartTimeout, result))
	case h.failures < check.Failures:
	case r.Policy.Restart != api.RestartNever || r.onTrial():
		m.endUnhealthy("failed its health check: " + result)
	case r.Checks.Unhealthy == "": // It could not be launched again, so it is left to run.
		m.change().Checks.Unhealthy, r.Status.Log = "fails its health check: "+result, h.output
		m.announceTrouble(api.EventUnhealthy, r.Checks.Unhealthy)
	}
}

// endUnhealthy has the run stopped. From there on it is like a crash.
func (m *Machine) endUnhealthy(cause string) {
	exit := m.announceExit(api.EventUnhealthy, Exit{Cause: cause})
	r := m.change()
	r.Exit, r.Checks.Unhealthy = &exit, exit.Cause
}
