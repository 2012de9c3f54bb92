package supervise

import (
	"time"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// Phase is where an instance is in its life. It is finer than the api.State that is reported.
type Phase string

// The phases.
const (
	Recovering Phase = "recovering" // A new agent is finding out what the last one left.
	Pending    Phase = "pending"    // Its files are being fetched.
	Fetched    Phase = "fetched"    // Its files are in the cache.
	Staged     Phase = "staged"     // Its working directory is ready for the first launch.
	Starting   Phase = "starting"   // Its launch is on record, and is being made or set up.
	Settling   Phase = "settling"   // It runs for the first time, and is not ready or has not yet stayed up for its settle time.
	Running    Phase = "running"
	Stopping   Phase = "stopping"   // A run is over, and what that left behind is being ended.
	Restarting Phase = "restarting" // It waits out a back-off, or an obstacle to its launch.
	Finished   Phase = "finished"
	Failed     Phase = "failed"
	Ending     Phase = "ending" // A tombstone is being carried out.
	Removed    Phase = "removed"
)

// Phase returns the present phase.
func (m *Machine) Phase() Phase {
	switch r := &m.record; {
	case m.ending.removed:
		return Removed
	case m.recovery.active:
		return Recovering
	case r.Ending:
		return Ending
	case r.Exit != nil || m.run.neverStarted:
		return Stopping
	case r.Launched && (!m.run.attached || r.needsSetUp()):
		return Starting
	case r.Status.State == api.StateWaiting:
		return Restarting
	default:
		return Phase(r.Status.State) // The other stored states have a phase of the same name.
	}
}

// resumeGrace is how long after SIGCONT a sample may still show a job as stopped.
const resumeGrace = 3 * gpp.SamplePeriod

// pausedOutside reports whether a process is stopped, and not for a suspension that has just ended.
func (m *Machine) pausedOutside(env Env) bool {
	return env.Paused && env.Now.Sub(m.suspension.resumed) > resumeGrace
}

// Report returns what the domain is told of the instance, but for its measurements.
func (m *Machine) Report(env Env) nodeapi.InstanceReport {
	r := &m.record
	report := nodeapi.InstanceReport{ID: r.ID, Waveform: r.Waveform, Component: r.Component, InstanceStatus: r.Status, Goal: r.Goal, TakenPorts: m.takenPorts}
	report.Allocations = r.allocationReport()
	if r.Exit == nil {
		report.PID = r.Process.PID
	} else {
		// The record says "started" until what the process left behind has been ended, which can take a while.
		report.StartedAt, report.Started = time.Time{}, false
	}
	// A first launch shows its failure once that is final, with the last output.
	settled := r.Status.State == api.StateRunning || r.Status.State == api.StateRestarting
	switch {
	case r.Suspended != nil && !r.Status.State.Over():
		report.State, report.Released, report.Cause, report.Log = api.StateSuspended, r.Suspended.allReleased(), r.Suspended.Failure, ""
	case r.Status.State == api.StateRunning && m.pausedOutside(env):
		report.State, report.Cause, report.Log = api.StatePaused, "was stopped from outside, as by SIGSTOP", ""
	case settled && r.Streak.looping():
		report.State, report.Cause = api.StateCrashLoop, r.describeLoop()
	case settled && r.Checks.Unhealthy != "":
		report.State, report.Cause = api.StateUnhealthy, r.Checks.Unhealthy
	case r.Session.StoppedOutside && r.Status.Started:
		report.State, report.Cause, report.Log = api.StateFaulted, "was stopped from outside, by a call to stop()", ""
	case r.Session.Fault != "" && r.Session.Unconnected:
		report.State, report.Cause, report.Log = api.StateUnconnected, r.Session.Fault, ""
	case r.Session.Fault != "":
		report.State, report.Cause, report.Log = api.StateFaulted, r.Session.Fault, ""
	case r.Status.State == api.StateRunning && (r.Checks.Unready || m.hasYetToTellTuners()):
		report.State = api.StateSettling
	}
	return report
}
