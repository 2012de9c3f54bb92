package domain

import (
	"cmp"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/filer"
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
}

// setJob gives an instance of v the settings of its job, and what it or its
// predecessor has been granted.
func (w *waveform) setJob(in *instance, v *version) {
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
		j.Admitted = cmp.Or(j.Admitted, time.Now())
		return
	}
	for _, other := range w.versions() {
		before := w.Instances[other.Instances[in.Component]]
		if before == nil || before == in || before.Job == nil || before.Status.State.Over() && !before.Awaited || !v.Spec.IsStarted() {
			continue
		}
		if j.Enqueued = before.Job.Enqueued; before.Job.SuspendedBy == "" && j.Within(before.Job.Job) {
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
		status.State = api.StateQueued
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

// placedJob is an instance with its waveform.
type placedJob struct {
	*instance
	w *waveform
}

// tally is the domain's jobs at one moment. The lists are in the order of their turns.
type tally struct {
	running, queued, suspended []placedJob
	filers                     map[string]*filer.Jobs
	licenses                   map[string]int64
}

func (d *Domain) tallyJobs() *tally {
	t := &tally{filers: map[string]*filer.Jobs{}, licenses: map[string]int64{}}
	for name := range d.filers.rows {
		t.filers[name] = &filer.Jobs{}
	}
	for name := range d.withJobs {
		// During an update a part has two instances, and one slot.
		w, counted := d.waveforms.rows[name], map[string]*instance{}
		for _, in := range w.Instances {
			if other := counted[in.Component]; in.queued() {
				t.queued = append(t.queued, placedJob{in, w})
			} else if in.hasSlot() && (other == nil || in.Goal > other.Goal) {
				counted[in.Component] = in
			}
		}
		for _, in := range counted {
			if in.Job.SuspendedBy != "" {
				t.suspended = append(t.suspended, placedJob{in, w})
			} else {
				t.running = append(t.running, placedJob{in, w})
			}
		}
	}
	for _, list := range [][]placedJob{t.queued, t.suspended} {
		slices.SortFunc(list, inTurn)
	}
	for _, j := range slices.Concat(t.running, t.queued, t.suspended) {
		t.count(j.instance, 1)
	}
	return t
}

func inTurn(a, b placedJob) int {
	return cmp.Or(cmp.Compare(b.Job.Priority, a.Job.Priority), a.Job.Enqueued.Compare(b.Job.Enqueued),
		cmp.Compare(a.Waveform, b.Waveform), cmp.Compare(len(a.Component), len(b.Component)), cmp.Compare(a.Component, b.Component))
}

// count adds an instance as it is now, or with -1 takes it away. A suspended job
// keeps its slots on the filers that did not suspend it.
func (t *tally) count(in *instance, sign int) {
	for _, name := range in.Job.Filers {
		switch jobs := t.filers[name]; {
		case jobs == nil:
		case in.queued():
			jobs.Queued += sign
		case in.Job.SuspendedBy == name:
			jobs.Suspended += sign
		default:
			jobs.Running += sign
		}
	}
	if !in.queued() && !in.lentOut() {
		for pool, count := range in.Job.Licenses {
			t.licenses[pool] += int64(sign) * count
		}
	}
}

// changeJob keeps the tally, the books and the node in step with a change to a job.
func (d *Domain) changeJob(t *tally, j placedJob, change func()) {
	t.count(j.instance, -1)
	change()
	t.count(j.instance, 1)
	d.link(j.Node).reports++
	d.waveforms.put(j.w.Name, j.w)
	d.notify(j.Node)
}

// suspension is nil for a job that is to run.
func (d *Domain) suspension(in *instance) *api.Suspension {
	if in.Job == nil || in.Job.SuspendedBy == "" {
		return nil
	}
	s := &api.Suspension{Patience: 2 * d.downAfter, Env: d.site(in.Node).spec().Env}
	if f := d.filers.rows[in.Job.SuspendedBy]; f != nil {
		s.Patience = max(s.Patience, 2*f.Spec.Interval())
	}
	for pool, count := range api.Sorted(in.Job.Licenses) {
		spec := api.Value(d.licenses.rows[pool], licenseRecord{}).Spec
		s.Licenses = append(s.Licenses, api.Loan{Pool: pool, Count: count, ReleaseCommand: spec.ReleaseCommand, AcquireCommand: spec.AcquireCommand})
	}
	return s
}
