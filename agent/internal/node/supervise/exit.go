package supervise

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"terraform-provider-rh/internal/api"
)

// noteExit puts an exit that has been seen on record.
func (m *Machine) noteExit() {
	r := &m.record
	if m.run.exit == nil || r.Exit != nil || r.Ending || m.recovery.active || m.run.neverStarted {
		return
	}
	exit := *m.run.exit
	switch {
	case r.Hosted(): // It has ended with its host, which tells the rest.
	case r.Boot != m.env.Boot:
		exit.Cause = "was lost in a reboot"
	case r.needsSetUp():
		exit = Exit{Cause: exit.Cause + " before it had registered"}
	case r.Checks.Unready && r.onTrial() && r.Policy.Restart != api.RestartNever:
		exit = Exit{Cause: exit.Cause + " before it was ready"}
	case exit.Success && r.onTrial() && r.Policy.Restart == api.RestartAlways:
		exit.Cause += ` within its settle_time, though restart = "always" says that it should stay up`
	}
	if exit.Success {
		exit = m.announceExit(api.EventExited, exit)
	} else {
		exit = m.abnormalExit(exit.Cause)
	}
	m.change().Exit = &exit
}

func (m *Machine) abnormalExit(cause string) Exit {
	return m.announceExit(api.EventAbnormalTermination, Exit{Cause: m.record.redact(cause)})
}

// stop ends every process of the run. It also follows an exit, since a restart would
// double what the process left behind.
func (m *Machine) stop() {
	if m.record.StopBegan.IsZero() {
		// With this on record, a later agent does not send the first signal again.
		m.change().StopBegan, m.run.signalDue = m.env.Now, true
	}
	if m.run.signalDue {
		m.run.signalDue = !m.begin(Stop)
	} else {
		m.begin(ContinueStop)
	}
}

func (m *Machine) stopped(d Done) {
	if d.Outcome != OK {
		m.recovery.stopCutShort = true
		return
	}
	r := &m.record
	if d.Killed && (r.Ending || !m.muted()) {
		m.emit(api.EventForcedKill, "did not stop within "+r.Policy.StopTimeout.String()+", and was killed")
	}
	switch {
	case r.Ending:
		m.log("component stopped", "killed", d.Killed)
		// Nothing is left to ask, though an outside port may still have its connections.
		m.run, m.ending.killed, r.Status.IOR = runState{}, d.Killed, ""
	case r.Exit != nil:
		m.finishRun(*r.Exit, d)
	case r.Status.State == api.StateSettling: // The launch was never made, so it is made now.
		m.forgetRun(api.StateStaged, 0)
	default:
		m.forgetRun(api.StateRestarting, 0)
	}
}

// finishRun records the end of a run of which nothing is left, and decides on a restart. stop is the result of ending it.
func (m *Machine) finishRun(exit Exit, stop Done) {
	r, output := m.change(), stop.Output
	if stop.Absent != "" {
		exit.Cause += ", and " + stop.Absent + " was absent"
	}
	r.Status.LastExit = api.LastExit{At: cmp.Or(r.StopBegan, m.env.Now).UTC(), Success: exit.Success, Cause: exit.Cause}
	r.Status.Log = output
	if m.health.output != "" {
		r.Status.Log = strings.TrimLeft(strings.TrimRight(output, "\n")+"\n"+m.health.output, "\n")
	}
	next, delay, cause := afterExit(r.Policy, r.onTrial(), exit.Success), m.recovery.bootDelay, exit.Cause
	blameless := r.Launched && r.Boot != m.env.Boot || stop.Absent != "" // A reboot or an unplugging is not the component's doing.
	if next == api.StateRestarting && !blameless {
		mayRestart := m.countCrash(r.Status.LastExit)
		delay += r.Streak.backoff()
		if !mayRestart {
			next, cause = api.StateFailed, fmt.Sprintf("has used up max_restarts = %d, and last %s", *r.Policy.MaxRestarts, exit.Cause)
			m.emit(api.EventGaveUp, cause)
		}
	}
	if next == api.StateRestarting {
		r.Status.Restarts++
	}
	if !exit.Success || next == api.StateFailed {
		r.Status.Crashes, r.Status.Cause = r.Status.Crashes+1, cause
	}
	if !m.muted() || next.Over() {
		m.log("component ended", "cause", cause, "next", next)
	}
	m.forgetRun(next, delay)
	m.lastExit, m.recovery.bootDelay = m.env.Now, 0
}

func (m *Machine) forgetRun(next api.State, delay time.Duration) {
	m.run, m.control, m.health, m.due = runState{}, controlState{}, healthState{}, m.env.Now.Add(delay)
	r := m.change()
	r.Status.State, r.Status.IOR, r.Status.Applied, r.Status.Started = next, "", "", false
	r.Status.StartedAt, r.Checks = time.Time{}, Checks{Unhealthy: r.Checks.Unhealthy}
	r.Launched, r.Process, r.Exit, r.StopBegan, r.Session = false, ProcessID{}, nil, time.Time{}, Session{}
	m.forgetOwnAllocations()
}
