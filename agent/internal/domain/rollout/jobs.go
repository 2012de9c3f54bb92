package rollout

import (
	"cmp"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// holdsGrant reports whether what the queue once granted to a job is certainly still its own. A job on a node
// that is off no longer counts, and one from a backup may have ended long ago. Others may then have its licences.
func (ctl *Controller) holdsGrant(in *state.Instance) bool {
	return !ctl.NodeInfo(in.Node).PoweredOff() && !ctl.Unheard[in.Node]
}

// keepSlots notes what the running jobs have been granted, so that a rollback can give it back to them.
func (ctl *Controller) keepSlots(w *state.Waveform) {
	if w.Current == nil || !w.Current.HasJobs || w.Rollout.Slots != nil {
		return
	}
	w.Rollout.Slots = map[string]state.Job{}
	for part, id := range w.Current.Instances {
		if in := w.Instances[id]; in != nil && in.HasSlot() && in.Job.SuspendedBy == "" && ctl.holdsGrant(in) {
			w.Rollout.Slots[part] = *in.Job
		}
	}
}

// setJob gives an instance of v its job settings from the spec. It keeps its place in the queue and what the queue has
// granted it, or inherits those from the instance that it replaces.
func (ctl *Controller) setJob(w *state.Waveform, in *state.Instance, v *state.Version) {
	c, own := v.Spec.Component(in.Component), in.Job
	in.Job, in.Policy.Job = nil, c.IsJob()
	if !c.IsJob() {
		return
	}
	j := &state.Job{Job: c.Job, Throttled: c.Throttled(), Priority: api.Value(c.QueuePriority, 0)}
	in.Job = j
	if own != nil {
		j.Enqueued, j.Admitted, j.Waiting, j.SuspendedBy = own.Enqueued, own.Admitted, own.Waiting && v.Spec.IsStarted(), own.SuspendedBy
	}
	if in.Goal == model.GoalRun { // A job that runs already cannot be queued.
		j.Admitted = cmp.Or(j.Admitted, ctl.Now)
		return
	}
	if kept, had := w.Rollout.Slots[in.Component]; had && v.Spec.IsStarted() && j.Within(kept.Job) {
		j.Enqueued, j.Admitted = kept.Enqueued, cmp.Or(j.Admitted, kept.Admitted)
	}
	for _, other := range w.Versions() {
		before := w.Instances[other.Instances[in.Component]]
		if before == nil || before == in || before.Job == nil || before.Status.State.Over() && !before.Awaited || !v.Spec.IsStarted() {
			continue
		}
		j.Enqueued = before.Job.Enqueued
		// A rollback gives back the slots that keepSlots noted. For a job that was queued, no room was kept.
		if w.Rollout.Phase == state.RollingBack || !ctl.holdsGrant(before) {
			continue
		}
		if (before.Job.SuspendedBy == "" || len(j.Licenses) == 0) && j.Within(before.Job.Job) {
			j.Admitted = cmp.Or(j.Admitted, before.Job.Admitted)
		}
	}
}

// enqueue puts the jobs of a group into the queue, in place of launching them. If a job is not admitted at once, the
// roll-out waits only until its files are staged.
func (s stepper) enqueue(group []*state.Instance) {
	jobs := state.Filter(group, func(in *state.Instance) bool { return in.Job != nil && in.Job.Throttled && in.Job.Admitted.IsZero() })
	fresh := state.Filter(jobs, func(in *state.Instance) bool { return !in.Job.Waiting })
	now := s.Now
	for _, in := range fresh {
		in.Job.Waiting, in.Job.Enqueued = true, cmp.Or(in.Job.Enqueued, now)
		s.raiseGoal(s.w, in, model.GoalStage)
	}
	if len(fresh) > 0 {
		s.Waveforms.Put(s.w.Name, s.w)
		s.Queue.Run()
	}
	for _, in := range jobs {
		if in.Awaited && in.Queued() && in.Status.State == api.StateStaged {
			in.Awaited = false
			s.Waveforms.Put(s.w.Name, s.w)
		}
	}
}

func queueWarning(w *state.Waveform) []api.Warning {
	queued := state.Filter(w.InOrder(), (*state.Instance).Queued)
	if len(queued) == 0 {
		return nil
	}
	return []api.Warning{state.Warning("Jobs of "+w.Name+" are queued", nil, "%d of its jobs wait in the queue: %s %s. See rh-agent status.",
		len(queued), queued[0], cmp.Or(queued[0].Job.Lacks, "waits for its turn"))}
}
