package api

import "time"

// State is where an instance is in its life.
type State string

// The states of an instance.
const (
	StatePending     State = "pending"
	StateFetched     State = "fetched"
	StateStaged      State = "staged"
	StateSettling    State = "settling"
	StateRunning     State = "running"
	StateRestarting  State = "restarting"
	StateCrashLoop   State = "crash_loop"  // it keeps ending and being restarted, and may be up at the moment
	StateUnhealthy   State = "unhealthy"   // too many checks have failed, and none has passed since
	StateWaiting     State = "waiting"     // before a launch, for a mount, a device, a radio, its files or room for its record
	StatePaused      State = "paused"      // by SIGSTOP or the like, from outside
	StateFaulted     State = "faulted"     // it runs, but could not be configured, started or stopped, or was stopped by another
	StateUnconnected State = "unconnected" // it runs, but one of its connections could not be made
	StateQueued      State = "queued"      // how the domain shows a staged job that waits for a slot
	StateSuspended   State = "suspended"   // for a filer's sake
	StateNodeDown    State = "node_down"   // said by the domain, until the node reports again
	StateFinished    State = "finished"    // exited with 0, for good
	StateFailed      State = "failed"
)

// Over reports whether the instance has no process and will never have one again.
func (s State) Over() bool { return s == StateFinished || s == StateFailed }

// Degraded reports whether the instance is not doing its work, and may not
// return to it without help. The Cause of its status then says why.
func (s State) Degraded() bool {
	return s == StateFailed || s == StateWaiting || s == StatePaused || s == StateNodeDown || s.Failing() || s.Disobedient()
}

// Failing reports whether the instance keeps crashing or fails its checks. It may have a process.
func (s State) Failing() bool { return s == StateCrashLoop || s == StateUnhealthy }

// Disobedient reports whether the instance answers, but is not as its Control says.
func (s State) Disobedient() bool { return s == StateFaulted || s == StateUnconnected }

// InstanceStatus is what a node knows of an instance. Its times are in UTC, so that == can compare two.
type InstanceStatus struct {
	State   State  `json:"state"`
	PID     int    `json:"pid,omitempty"`
	WorkDir string `json:"work_dir,omitempty"`
	// IOR is the reference of a REDHAWK component that has been initialized, and
	// Applied the version of the Control that has been acted on in full.
	IOR     string `json:"ior,omitempty"`
	Applied string `json:"applied,omitempty"`
	// Started is set from its start to its stop.
	Started bool `json:"started,omitempty"`
	// Released is set while a suspended job has given all its licences back.
	Released bool `json:"released,omitempty"`
	// StartedAt is when the present process began, and zero while there is none.
	StartedAt time.Time `json:"started_at,omitzero"`
	// Crashes counts the runs that ended other than with status 0, and Restarts those that are followed by another.
	Crashes  int      `json:"crashes"`
	Restarts int      `json:"restarts"`
	LastExit LastExit `json:"last_exit,omitzero"`
	// Cause tells of the last failure, as in "exited with status 3", or why a job is queued or suspended.
	Cause string `json:"cause,omitempty"`
	// Log is the output that led up to the last exit.
	Log string `json:"log,omitempty"`
}

// LastExit is how an instance's latest run ended.
type LastExit struct {
	At time.Time `json:"at"`
	// Success is set for an exit with status 0.
	Success bool   `json:"success"`
	Cause   string `json:"cause"`
}

// ForViewers leaves out the output, which can hold a secret, and the reference,
// which is all that it takes to control a component.
func (s InstanceStatus) ForViewers() InstanceStatus {
	s.Log, s.IOR, s.Applied = "", "", ""
	return s
}

// IsInFirstLaunch reports whether a REDHAWK component has neither been initialized nor ended yet.
func (s InstanceStatus) IsInFirstLaunch() bool {
	return s.IOR == "" && s.Restarts == 0 && !s.State.Over()
}
