package domain

import (
	"cmp"
	"slices"
	"time"

	"terraform-provider-rh/internal/api"
)

// job is an instance's standing with its filers and licence pools.
type job struct {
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

	// lacks is why the queue last passed it over.
	lacks string
}

// countRequeues changes the revision of a job that asks for more, so that it goes through the queue.
func (v *version) countRequeues(was version) {
	for name, c := range v.Spec.Components {
		count := was.Requeued[name]
		if old, existed := was.Spec.Components[name]; existed && c.Throttled() && !c.Within(old.Job) {
			count++
		}
		if count > 0 {
			if v.Requeued == nil {
				v.Requeued = map[string]int{}
			}
			v.Requeued[name] = count
		}
	}
}

func (w *waveform) keepSlots() {
	if w.Current == nil || !w.Current.HasJobs || w.Rollout.Slots != nil {
		return
	}
	w.Rollout.Slots = map[string]job{}
	for part, id := range w.Current.Instances {
		if in := w.Instances[id]; in != nil && in.hasSlot() && in.Job.SuspendedBy == "" {
			w.Rollout.Slots[part] = *in.Job
		}
	}
}

// setJob gives an instance of v the settings of its job, and what it or its
// predecessor has been granted.
func (w *waveform) setJob(in *instance, v *version, now time.Time) {
	c, own := v.Spec.Component(in.Component), in.Job
	if in.Job, in.Policy.Job = nil, c.IsJob(); !c.IsJob() {
		return
	}
	j := &job{Job: c.Job, Throttled: c.Throttled(), Priority: api.Value(c.QueuePriority, 0)}
	in.Job = j
	if own != nil {
		j.Enqueued, j.Admitted, j.Waiting, j.SuspendedBy = own.Enqueued, own.Admitted, own.Waiting && v.Spec.IsStarted(), own.SuspendedBy
	}
	if in.Goal == api.GoalRun { // what runs cannot be queued
		j.Admitted = cmp.Or(j.Admitted, now)
		return
	}
	if kept, had := w.Rollout.Slots[in.Component]; had && v.Spec.IsStarted() && j.Within(kept.Job) {
		j.Enqueued, j.Admitted = kept.Enqueued, cmp.Or(j.Admitted, kept.Admitted)
	}
	for _, other := range w.versions() {
		before := w.Instances[other.Instances[in.Component]]
		if before == nil || before == in || before.Job == nil || before.Status.State.Over() && !before.Awaited || !v.Spec.IsStarted() {
			continue
		}
		if j.Enqueued = before.Job.Enqueued; (before.Job.SuspendedBy == "" || len(j.Licenses) == 0) && j.Within(before.Job.Job) {
			j.Admitted = cmp.Or(j.Admitted, before.Job.Admitted)
		}
	}
}

// hasSlot reports whether the instance counts against its filers.
func (in *instance) hasSlot() bool {
	switch j := in.Job; {
	case j == nil || in.Status.State.Over():
		return false
	case j.Throttled:
		return !j.Admitted.IsZero()
	}
	return in.Goal == api.GoalRun && (!in.SpeaksCORBA() || in.Wanted != nil && in.Wanted.Started)
}

func (in *instance) queued() bool {
	return in.Job != nil && in.Job.Throttled && in.Job.Waiting && in.Job.Admitted.IsZero() && !in.Ending && !in.Status.State.Over()
}

// lentOut reports whether a suspended job's licences are back in their pools.
func (in *instance) lentOut() bool { return in.Job.SuspendedBy != "" && in.Status.Released }

// shown is the status that users see.
func (in *instance) shown() api.InstanceStatus {
	status := in.Status.ForViewers()
	if in.queued() && status.State == api.StateStaged {
		status.State, status.Cause = api.StateQueued, in.Job.lacks
	}
	return status
}

// charges reports whether a throttled part costs its node anything now.
func (w *waveform) charges(part string) bool {
	return w != nil && slices.ContainsFunc(w.versions(), func(v *version) bool {
		in := w.Instances[v.Instances[part]]
		return in != nil && (in.hasSlot() || in.mayRun())
	})
}

// changeJob stores a change to a job, and keeps the tally in step with it.
func (d *Core) changeJob(t *tally, j placedJob, change func()) {
	t.count(j.instance, -1)
	change()
	t.count(j.instance, 1)
	d.putInstance(j.w, j.instance)
}

// suspension is nil for a job that is to run, and does.
func (d *Core) suspension(in *instance) *api.Suspension {
	if in.Job == nil || in.Job.SuspendedBy == "" && in.Status.State != api.StateSuspended {
		return nil
	}
	s := &api.Suspension{Patience: 2 * d.downAfter, Env: d.site(in.Node).spec().Env, Lifted: in.Job.SuspendedBy == ""}
	if f := d.filers.rows[in.Job.SuspendedBy]; f != nil {
		s.Patience = max(s.Patience, 2*f.Spec.Interval())
	}
	for pool, count := range api.Sorted(in.Job.Licenses) {
		spec := api.Value(d.licenses.rows[pool], licenseRecord{}).Spec
		s.Licenses = append(s.Licenses, api.Loan{Pool: pool, Count: count, ReleaseCommand: spec.ReleaseCommand, AcquireCommand: spec.AcquireCommand})
	}
	return s
}
