package state

import (
	"fmt"
	"strings"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// MayRun reports whether the instance has been told to run and is not known to be over.
func (in *Instance) MayRun() bool { return in.Goal == model.GoalRun && !in.Status.State.Over() }

// ControlSpec is a model.Control whose connections name their ends, and do not have their references yet.
type ControlSpec struct {
	model.Control
	Links []api.Link `json:"links,omitempty"`
}

// CannotObey reports whether the instance is too broken to apply its orders, so that nothing should wait
// for that.
func (in *Instance) CannotObey() bool {
	return in.Status.State.Over() || in.Status.State.Degraded() && !in.Status.State.Disobedient()
}

// HasReachedGoal reports whether the instance has got as far as its goal, or never will.
func (in *Instance) HasReachedGoal() bool {
	switch in.Status.State {
	case api.StatePending, api.StateSettling:
		return false
	case api.StateFetched:
		return in.Goal == model.GoalFetch
	case api.StateStaged:
		return in.Goal != model.GoalRun
	}
	return true
}

// ForgiveExits keeps the instance's exits so far from counting against a roll-out.
func (in *Instance) ForgiveExits() {
	in.CrashesBefore, in.ExitBefore = in.Status.Crashes, in.Status.LastExit.At
}

// HasCrashed reports whether the instance has ended other than with status 0 since ForgiveExits.
func (in *Instance) HasCrashed() bool { return in.Status.Crashes > in.CrashesBefore }

// HasExited reports whether the instance has crashed since ForgiveExits, or has exited although it should stay up.
func (in *Instance) HasExited() bool {
	return in.HasCrashed() || !in.Status.LastExit.At.Equal(in.ExitBefore) && in.Status.State != api.StateFinished
}

// StillAdopted reports whether the instance has the process that it took over.
func (in *Instance) StillAdopted() bool { return in.Adopt != nil && in.Status.PID == in.Adopt.PID }

// String names the instance for users.
func (in *Instance) String() string { return in.Component + " on " + in.Node }

// DescribeFailure says for users what went wrong, with the last of the instance's output.
func (in *Instance) DescribeFailure() string {
	cause := in.Status.Cause
	if !in.Status.State.Degraded() && in.Status.LastExit.Success { // A service must not exit at all.
		cause = in.Status.LastExit.Cause
	}
	return fmt.Sprintf("%s %s.", in, api.Printable(cause)) + in.lastOutput()
}

// lastOutput returns a paragraph that follows a sentence, or "" if the node has sent no output.
func (in *Instance) lastOutput() string {
	if in.Status.Log == "" {
		return ""
	}
	return "\n\nIts last output:\n" + Indent(api.Printable(in.Status.Log))
}

// Job is an instance's place in the queue, and what it has been granted of filers and licence pools.
type Job struct {
	api.Job
	Throttled bool  `json:"throttled,omitempty"`
	Priority  int64 `json:"priority,omitempty"`
	// Enqueued is when it first asked for a slot, and Admitted when it got one. Its
	// successors in an update inherit both.
	Enqueued time.Time `json:"enqueued,omitzero"`
	Admitted time.Time `json:"admitted,omitzero"`
	// Waiting is set from when its roll-out would have launched it.
	Waiting bool `json:"waiting,omitempty"`
	// SuspendedBy is the filer that has had it stopped.
	SuspendedBy string `json:"suspended_by,omitempty"`

	// Lacks is why the queue last did not admit or resume it.
	Lacks string `json:"-"`
}

// HasSlot reports whether the instance counts against its filers.
func (in *Instance) HasSlot() bool {
	switch j := in.Job; {
	case j == nil || in.Status.State.Over():
		return false
	case j.Throttled:
		return !j.Admitted.IsZero()
	}
	return in.Goal == model.GoalRun && (!in.SpeaksCORBA() || in.Wanted != nil && in.Wanted.Started)
}

// Queued reports whether the instance is a job that waits to be admitted.
func (in *Instance) Queued() bool {
	return in.Job != nil && in.Job.Throttled && in.Job.Waiting && in.Job.Admitted.IsZero() && !in.Ending && !in.Status.State.Over()
}

// HasReleasedLicenses reports whether a suspended job's licences are back in their pools.
func (in *Instance) HasReleasedLicenses() bool { return in.Job.SuspendedBy != "" && in.Status.Released }

// ShownStatus is the status that users see.
func (in *Instance) ShownStatus() api.InstanceStatus {
	status := in.Status.ForViewers()
	switch {
	case in.Queued() && status.State == api.StateStaged:
		status.State, status.Cause = api.StateQueued, in.Job.Lacks
	case in.Job != nil && status.State == api.StateSuspended:
		// The node's own cause is a failure of the licence commands, if there is one.
		status.Cause = strings.TrimSuffix(in.Job.whySuspended()+"; "+status.Cause, "; ")
	}
	return status
}

func (j *Job) whySuspended() string {
	if j.SuspendedBy == "" {
		return "is being resumed"
	}
	return strings.TrimSuffix("was suspended to relieve filer "+j.SuspendedBy+", and "+j.Lacks, ", and ")
}

// MarkDown shows an instance as out of reach until its node's next report. Its CORBA reference stays,
// since its peers may still reach it.
func (db *DB) MarkDown(w *Waveform, in *Instance) {
	if status := in.Status; !status.State.Over() && status.State != api.StateNodeDown {
		in.LastHeard, status.State, status.Cause, status.Log = status.State, api.StateNodeDown, "is out of reach, as its node is down", ""
		db.SetStatus(in, status)
		db.Waveforms.Put(w.Name, w)
	}
}

// RunsOnce reports whether the instance is over or has begun a one-shot job, so that only a user may start
// it again.
func (in *Instance) RunsOnce() bool {
	return in.Status.State.Over() || in.Policy.Restart == api.RestartNever && in.Goal == model.GoalRun
}

// Filter returns the instances for which keep is true.
func Filter(instances []*Instance, keep func(*Instance) bool) []*Instance {
	var kept []*Instance
	for _, in := range instances {
		if keep(in) {
			kept = append(kept, in)
		}
	}
	return kept
}

// InstanceOn finds an instance only if it is that node's, so that no node can
// speak for another.
func (db *DB) InstanceOn(node, waveform, id string) (*Waveform, *Instance) {
	if w := db.Waveforms.Rows[waveform]; w != nil && w.Instances[id] != nil && w.Instances[id].Node == node {
		return w, w.Instances[id]
	}
	return nil, nil
}
