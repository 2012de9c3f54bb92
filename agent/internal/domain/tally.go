package domain

import (
	"cmp"
	"slices"

	"terraform-provider-rh/agent/internal/filer"
	"terraform-provider-rh/internal/api"
)

// placedJob is an instance with its waveform.
type placedJob struct {
	*instance
	w *waveform
}

// tally is the domain's jobs at one moment. The queued and the suspended are in the order of their turns.
type tally struct {
	running, queued, suspended []placedJob
	filers                     map[string]*filer.Jobs
	licenses                   map[string]int64
	// kept is what roll-outs hold for a rollback, beyond what their jobs have now.
	kept map[componentKey]api.Job
}

func (d *Core) tallyJobs() *tally {
	t := &tally{filers: map[string]*filer.Jobs{}, licenses: map[string]int64{}, kept: map[componentKey]api.Job{}}
	for name := range d.filers.rows {
		t.filers[name] = &filer.Jobs{}
	}
	for name := range d.withJobs {
		// During an update a part has two instances, and one slot.
		w, counted := d.waveforms.rows[name], map[string]*instance{}
		for _, in := range w.inOrder() {
			if other := counted[in.Component]; in.queued() {
				t.queued = append(t.queued, placedJob{in, w})
			} else if in.hasSlot() && (other == nil || in.Goal > other.Goal) && !d.site(in.Node).off() {
				counted[in.Component] = in
			}
		}
		for part, slot := range api.Value(w.Rollout, rollout{}).Slots {
			if in := counted[part]; in != nil {
				slot.Job = slot.Beyond(in.Job.Job)
			}
			t.keep(componentKey{name, part}, slot.Job)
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
	for _, o := range d.unmanagedJobs() {
		t.add(*o.Job, 1)
	}
	return t
}

func inTurn(a, b placedJob) int {
	return cmp.Or(cmp.Compare(b.Job.Priority, a.Job.Priority), a.Job.Enqueued.Compare(b.Job.Enqueued),
		cmp.Compare(a.Waveform, b.Waveform), cmp.Compare(len(a.Component), len(b.Component)), cmp.Compare(a.Component, b.Component), cmp.Compare(a.ID, b.ID))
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
		case in.Job.SuspendedBy != "" || in.Status.State == api.StateSuspended:
			jobs.Running, jobs.Frozen = jobs.Running+sign, jobs.Frozen+sign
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

// keep replaces what is kept for a part, and returns what was.
func (t *tally) keep(key componentKey, grants api.Job) api.Job {
	was := t.kept[key]
	t.add(was, -1)
	t.add(grants, 1)
	t.kept[key] = grants
	return was
}

// add counts grants that no instance stands for, or with -1 takes them away.
func (t *tally) add(grants api.Job, sign int) {
	for _, name := range grants.Filers {
		if jobs := t.filers[name]; jobs != nil {
			jobs.Running += sign
		}
	}
	for pool, count := range grants.Licenses {
		t.licenses[pool] += int64(sign) * count
	}
}
