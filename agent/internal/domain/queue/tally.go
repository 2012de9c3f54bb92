package queue

import (
	"cmp"
	"slices"

	"terraform-provider-rh/agent/internal/domain/queue/filer"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// placedJob is an instance with its waveform.
type placedJob struct {
	*state.Instance
	w *state.Waveform
}

// Tally is the domain's jobs at one moment. The queued and the suspended are in the order of their turns.
type Tally struct {
	running, queued, suspended []placedJob
	filers                     map[string]*filer.Jobs
	licenses                   map[string]int64
	// kept is what roll-outs hold for a rollback, beyond what their jobs have now.
	kept map[state.ComponentKey]api.Job
}

func (qu *Queue) tally() *Tally {
	t := &Tally{filers: map[string]*filer.Jobs{}, licenses: map[string]int64{}, kept: map[state.ComponentKey]api.Job{}}
	for name := range qu.Filers.Rows {
		t.filers[name] = &filer.Jobs{}
	}
	for name := range qu.WithJobs {
		// During an update a part has two instances, and one slot.
		w, counted := qu.Waveforms.Rows[name], map[string]*state.Instance{}
		for _, in := range w.InOrder() {
			if other := counted[in.Component]; in.Queued() {
				t.queued = append(t.queued, placedJob{in, w})
			} else if in.HasSlot() && (other == nil || in.Goal > other.Goal) && !qu.NodeInfo(in.Node).PoweredOff() {
				counted[in.Component] = in
			}
		}
		for part, slot := range api.Value(w.Rollout, state.Rollout{}).Slots {
			if in := counted[part]; in != nil {
				used := in.Job.Job
				if in.HasReleasedLicenses() { // Its successor starts with them, so nobody else may take them.
					used.Licenses = nil
				}
				slot.Job = slot.Beyond(used)
			}
			t.keep(state.ComponentKey{Waveform: name, Component: part}, slot.Job)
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
		t.count(j.Instance, 1)
	}
	for _, o := range qu.UnmanagedJobs() {
		t.add(*o.Job, 1)
	}
	for _, tombstone := range qu.UnconfirmedEnds() {
		t.add(api.Job{Licenses: tombstone.Licenses}, 1)
	}
	return t
}

func inTurn(a, b placedJob) int {
	return cmp.Or(cmp.Compare(b.Job.Priority, a.Job.Priority), a.Job.Enqueued.Compare(b.Job.Enqueued),
		cmp.Compare(a.Waveform, b.Waveform), cmp.Compare(len(a.Component), len(b.Component)), cmp.Compare(a.Component, b.Component), cmp.Compare(a.ID, b.ID))
}

// count adds an instance as it is now, or with -1 takes it away. A suspended job
// keeps its slots on the filers that did not suspend it.
func (t *Tally) count(in *state.Instance, sign int) {
	for _, name := range in.Job.Filers {
		switch jobs := t.filers[name]; {
		case jobs == nil:
		case in.Queued():
			jobs.Queued += sign
		case in.Job.SuspendedBy == name:
			jobs.Suspended += sign
		case in.Job.SuspendedBy != "" || in.Status.State == api.StateSuspended:
			jobs.Running, jobs.Stopped = jobs.Running+sign, jobs.Stopped+sign
		default:
			jobs.Running += sign
		}
	}
	if !in.Queued() && !in.HasReleasedLicenses() {
		for pool, count := range in.Job.Licenses {
			t.licenses[pool] += int64(sign) * count
		}
	}
}

// keep replaces what is kept for a part's rollback, and returns what was kept before.
func (t *Tally) keep(key state.ComponentKey, grants api.Job) api.Job {
	was := t.kept[key]
	t.add(was, -1)
	t.add(grants, 1)
	t.kept[key] = grants
	return was
}

// add counts grants that no instance stands for, or with -1 takes them away.
func (t *Tally) add(grants api.Job, sign int) {
	for _, name := range grants.Filers {
		if jobs := t.filers[name]; jobs != nil {
			jobs.Running += sign
		}
	}
	for pool, count := range grants.Licenses {
		t.licenses[pool] += int64(sign) * count
	}
}
