package supervise

import (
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
	case exit.Success && r.Status.State == api.StateSettling && r.Policy.Restart == api.RestartAlways:
		exit.Cause += ` within its settle_time, though restart = "always" says that it should stay up`
	}
	if !exit.Success {
		exit = m.abnormalExit(exit.Cause)
	}
	m.change().Exit = &exit
}

// abnormalExit tells the domain at once, and returns the exit as it may be shown.
func (m *Machine) abnormalExit(cause string) Exit {
	cause = m.record.redact(cause)
	m.emit(api.EventAbnormalTermination, cause)
	return Exit{Cause: cause}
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
	if d.Killed {
		m.emit(api.EventForcedKill, "did not stop within "+r.Policy.StopTimeout.String()+", and was killed")
	}
	switch {
	case r.Ending:
		m.log("component stopped", "killed", d.Killed)
		// Nothing is left to ask, though an outside port may still have its connections.
		m.run, m.ending.killed, r.Status.IOR = runState{}, d.Killed, ""
	case r.Exit != nil:
		m.finishRun(*r.Exit, d.Output)
	case r.Status.State == api.StateSettling: // The launch was never made, so it is made now.
		m.forgetRun(api.StateStaged, 0)
	default:
		m.forgetRun(api.StateRestarting, 0)
	}
}

// finishRun records the end of a run of which nothing is left, and decides on a restart.
func (m *Machine) finishRun(exit Exit, output string) {
	r := m.change()
	if m.env.Now.Sub(m.run.began) >= steadyRun {
		m.streak = streak{}
	}
	unsettled := r.awaitsFirstLaunch() || r.Status.State == api.StateSettling
	next, delay := afterExit(r.Policy.Restart, unsettled, exit.Success, m.streak)
	m.log("component ended", "cause", exit.Cause, "next", next)
	m.forgetRun(next, delay+m.recovery.bootDelay)
	m.streak, m.lastExit, m.recovery.bootDelay = m.streak.after(exit.Success), m.env.Now, 0
	if !exit.Success || next == api.StateFailed {
		r.Status.Crashes, r.Status.Cause, r.Status.Log = r.Status.Crashes+1, exit.Cause, output
	}
}

func (m *Machine) forgetRun(next api.State, delay time.Duration) {
	m.run, m.control, m.due = runState{}, controlState{}, m.env.Now.Add(delay)
	r := m.change()
	r.Status.State, r.Status.IOR, r.Status.Applied, r.Status.Started = next, "", "", false
	r.Launched, r.Process, r.Exit, r.StopBegan, r.Session = false, ProcessID{}, nil, time.Time{}, Session{}
}
