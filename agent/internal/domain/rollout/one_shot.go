package rollout

import (
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// A job with restart = "never" may be a transmitter, so it runs again only if the user changes it or asks
// for its restart. Where a roll-out needs a new instance of it for any other reason, it makes a placeholder.

// spentStatus returns the status of the placeholder that v gets for a part, or nil if the part may be launched.
func spentStatus(w *state.Waveform, v *state.Version, part, revision string, policy model.Policy) *api.InstanceStatus {
	r, before := w.Rollout, predecessor(w, part)
	switch {
	case v.Lost[part]: // A rollback must not start it, as it has no room and a successor may run.
		return &api.InstanceStatus{State: api.StateFailed, Cause: "was lost in a restore"}
	case policy.Restart != api.RestartNever || v.Placement[part] == "" || v != w.Current && r.Restart[part]:
		return nil
	case v == w.Current && r.StoppedJobs[part]:
		return &api.InstanceStatus{State: api.StateFailed, Cause: "was stopped for a change that was taken back"}
	case before == nil || !before.WasLaunched():
		return nil
	case before.Revision != revision && (before.Reclaimed || !w.HasRunOnce(v, part)):
		return nil
	case before.Status.State.Over():
		return &api.InstanceStatus{State: before.Status.State, Cause: before.Status.Cause, Log: before.Status.Log}
	case before.Status.State == api.StateNodeDown:
		return &api.InstanceStatus{State: api.StateFailed, Cause: "was lost with node " + before.Node}
	case !v.Spec.IsStarted():
		return &api.InstanceStatus{State: api.StateFinished, Cause: "was stopped with its waveform"}
	}
	return &api.InstanceStatus{State: api.StateFailed, Cause: "was stopped on " + before.Node + " by an apply"}
}

// noteStoppedJob remembers that a roll-out ends a job which its rollback must not launch again.
func noteStoppedJob(w *state.Waveform, in *state.Instance) {
	if in.Policy.Restart != api.RestartNever || !in.WasLaunched() || w.InstanceOf(w.Current, in.Component) != in {
		return
	}
	if w.Rollout.StoppedJobs == nil {
		w.Rollout.StoppedJobs = map[string]bool{}
	}
	w.Rollout.StoppedJobs[in.Component] = true
}
