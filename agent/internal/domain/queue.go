package domain

import (
	"cmp"
	"log/slog"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// queuePass hands out what is free, once.
type queuePass struct {
	*Core
	*tally
	view *view
	// saved holds the licence pools, and the slot on each filer, that are kept for a job
	// which is first in turn and still lacks something else.
	saved map[resourceName]bool
	// full has the nodes whose room is kept for such a job, with what to say to those that
	// wait for it, and empty has their charge without any job.
	full  map[string]string
	empty map[string]gpp.Ledger
	// lacking has what to say to the jobs that wait for a licence pool.
	lacking map[string]string
}

// runQueue resumes and then admits as many jobs as may run.
func (d *Core) runQueue() {
	if len(d.withJobs) == 0 || d.alarm {
		return
	}
	q := queuePass{
		Core: d, tally: d.tallyJobs(), view: d.viewNow(),
		saved: map[resourceName]bool{}, full: map[string]string{}, empty: map[string]gpp.Ledger{}, lacking: map[string]string{},
	}
	for _, j := range q.suspended {
		q.resume(j)
	}
	for _, j := range q.queued {
		// What a roll-out keeps for the job is its own to take.
		key := componentKey{j.Waveform, j.Component}
		kept := q.keep(key, api.Job{})
		if j.Job.lacks = q.admit(j); !j.queued() {
			kept = kept.Beyond(j.Job.Job)
		}
		q.keep(key, kept)
	}
}

func (q queuePass) resume(j placedJob) {
	by := q.Core.filers.rows[j.Job.SuspendedBy]
	bound := by != nil && j.Job.Throttled && slices.Contains(j.Job.Filers, by.Spec.Name)
	if bound {
		room, _ := by.Control.Room(by.effective(), *q.tally.filers[by.Spec.Name])
		if room == 0 && by.thaw == 0 || slices.ContainsFunc(j.Job.Filers, func(name string) bool { return name != by.Spec.Name && q.preempting(name) }) {
			return
		}
	}
	if j.Ending || j.lentOut() && j.Job.Throttled && q.shortPool(j) != "" {
		return
	}
	if bound {
		by.thaw = max(0, by.thaw-1)
	}
	q.emit(api.Event{Kind: api.EventResumed, Filer: j.Job.SuspendedBy, Node: j.Node, Waveform: j.Waveform, Component: j.Component, Message: j.name() + " is being resumed"})
	q.changeJob(q.tally, j, func() { j.Job.SuspendedBy = "" })
}

func (j placedJob) name() string { return j.Component + " of " + j.Waveform + " on " + j.Node }

func (q queuePass) preempting(name string) bool {
	f := q.Core.filers.rows[name]
	return f != nil && f.effective().Throttles() && f.Spec.Preempts() && f.Control.Blind == 0 && f.Control.State == api.FilerPreemption
}

// shortPool names a pool that is short for the job, and saves those unless it could never be
// served. One that is suspended needs no more than a whole pool, if that has shrunk.
func (q queuePass) shortPool(j placedJob) (short string) {
	for pool, count := range j.Job.Licenses {
		key, total := resourceName{api.KindLicense, pool}, api.Value(q.Core.licenses.rows[pool], licenseRecord{}).Spec.Total
		if j.Job.SuspendedBy != "" {
			count = min(count, total)
		}
		if q.saved[key] || q.tally.licenses[pool]+count > total {
			short, q.saved[key] = max(short, pool), q.saved[key] || count <= total
		}
	}
	return short
}

// admit starts the job, or says why not.
func (q queuePass) admit(j placedJob) string {
	if target := j.w.target(); target == nil || target.Instances[j.Component] != j.ID {
		return "is about to be replaced"
	}
	switch s := q.view.site(j.Node); {
	case !q.view.connected(s) || s.down() || s.fenced() || q.abandonedOn[j.Node] != nil:
		return "waits for its node"
	case s.draining():
		return "waits for an apply to move it, as its node is being drained"
	case q.full[j.Node] != "":
		return q.full[j.Node]
	}
	var roomy []string
	crowded := ""
	for _, name := range j.Job.Filers {
		f := q.Core.filers.rows[name]
		if f == nil { // Release 0.1.0 could accept such a job after a restore.
			return "waits for filer " + name + ", which does not exist"
		}
		if _, room := f.Control.Room(f.effective(), *q.tally.filers[name]); room > 1 || room == 1 && !q.saved[resourceName{api.KindFiler, name}] {
			roomy = append(roomy, name)
		} else {
			crowded = name
		}
	}
	if crowded != "" {
		for _, name := range roomy {
			q.saved[resourceName{api.KindFiler, name}] = true
		}
		return "waits for filer " + crowded
	}
	if pool := q.shortPool(j); pool != "" {
		if q.lacking[pool] == "" {
			q.lacking[pool] = "waits for licence " + pool + heldBy(q.licenseHolders(pool, ""))
		}
		return q.lacking[pool]
	}
	if lacks := q.lacksRoom(j, q.view.site(j.Node)); lacks != "" {
		return lacks
	}
	q.changeJob(q.tally, j, func() { j.Job.Admitted, j.Goal = q.Now, api.GoalRun })
	q.log(slog.LevelDebug, "job admitted", "waveform", j.Waveform, "component", j.Component, "node", j.Node)
	return ""
}

// lacksRoom tries the job's charge on its node. If it will fit once other jobs have ended,
// none behind it may take that room.
func (q queuePass) lacksRoom(j placedJob, s *site) string {
	capacity, before := s.capacity(false), q.view.charged(s).Total()
	j.Job.Admitted = q.Now
	after := q.view.chargedBeside(s, nil, true).Total()
	j.Job.Admitted = time.Time{}
	limit := capacity.Limit(before)
	if capacity.BusyReason(before) == "" && limit.Covers(&after) {
		return ""
	}
	if _, known := q.empty[s.name]; !known {
		q.empty[s.name] = q.view.chargedWithoutJobs(s)
	}
	if !s.capacity(true).Holds(q.empty[s.name].Total().Plus(after).Minus(before)) {
		return "does not fit beside the other work on its node; an apply moves it if it fits elsewhere"
	}
	q.full[s.name] = "waits for room on its node"
	for _, m := range measures {
		if m.of(after) > m.of(limit) {
			q.full[s.name] += heldBy(q.view.roomHolders(s, m, nil))
			break
		}
	}
	return q.full[s.name]
}

// enqueue is the launch of a job in a roll-out. One that gets no slot at once is left
// to the queue, and the roll-out waits only for its files.
func (s stepper) enqueue(group []*instance) {
	jobs := filter(group, func(in *instance) bool { return in.Job != nil && in.Job.Throttled && in.Job.Admitted.IsZero() })
	fresh := filter(jobs, func(in *instance) bool { return !in.Job.Waiting })
	now := s.Now
	for _, in := range fresh {
		in.Job.Waiting, in.Job.Enqueued = true, cmp.Or(in.Job.Enqueued, now)
		s.raise(s.w, in, api.GoalStage)
	}
	if len(fresh) > 0 {
		s.waveforms.put(s.w.Name, s.w)
		s.runQueue()
	}
	for _, in := range jobs {
		if in.Awaited && in.queued() && in.Status.State == api.StateStaged {
			in.Awaited = false
			s.waveforms.put(s.w.Name, s.w)
		}
	}
}

func (w *waveform) queueWarning() []api.Warning {
	queued := filter(w.inOrder(), (*instance).queued)
	if len(queued) == 0 {
		return nil
	}
	return []api.Warning{warning("Jobs of "+w.Name+" are queued", nil, "%d of its jobs wait in the queue: %s %s. See rh-agent status.",
		len(queued), queued[0], cmp.Or(queued[0].Job.lacks, "waits for its turn"))}
}
