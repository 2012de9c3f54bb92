package domain

import (
	"cmp"
	"slices"
	"time"

	"terraform-provider-rh/internal/api"
)

// triesPerNode is how many jobs may find a node too full before the rest there
// wait too, so that small ones cannot keep a large one out for ever.
const triesPerNode = 4

// queuePass hands out what is free, once.
type queuePass struct {
	*Domain
	*tally
	view *view
	// saved holds the licence pools, and the slot on each filer, that are kept for a job
	// which is first in turn and still lacks something else.
	saved map[resourceName]bool
	full  map[string]int
}

// runQueue resumes and then admits as many jobs as may run.
func (d *Domain) runQueue() {
	if len(d.withJobs) == 0 {
		return
	}
	q := queuePass{Domain: d, tally: d.tallyJobs(), view: d.viewNow(), saved: map[resourceName]bool{}, full: map[string]int{}}
	for _, j := range q.suspended {
		q.resume(j)
	}
	for _, j := range q.queued {
		q.admit(j)
	}
}

func (q queuePass) resume(j placedJob) {
	by := q.Domain.filers.rows[j.Job.SuspendedBy]
	bound := by != nil && j.Job.Throttled && slices.Contains(j.Job.Filers, by.Spec.Name)
	if bound {
		room, _ := by.Control.Room(by.effective(), *q.tally.filers[by.Spec.Name])
		if room == 0 && by.thaw == 0 || slices.ContainsFunc(j.Job.Filers, func(name string) bool { return name != by.Spec.Name && q.preempting(name) }) {
			return
		}
	}
	if j.Ending || j.lentOut() && !q.licensesFree(j) {
		return
	}
	if bound {
		by.thaw = max(0, by.thaw-1)
	}
	q.emit(api.Event{Kind: api.EventResumed, Filer: j.Job.SuspendedBy, Node: j.Node, Waveform: j.Waveform, Component: j.Component, Message: j.name() + " is resumed"})
	q.changeJob(q.tally, j, func() { j.Job.SuspendedBy = "" })
}

func (j placedJob) name() string { return j.Component + " of " + j.Waveform + " on " + j.Node }

func (q queuePass) preempting(name string) bool {
	f := q.Domain.filers.rows[name]
	return f != nil && f.effective().Throttles() && f.Spec.Preempts() && f.Control.Blind == 0 && f.Control.State == api.FilerPreemption
}

// licensesFree saves the pools that are short for the job, unless it could never be served.
func (q queuePass) licensesFree(j placedJob) bool {
	free := true
	for pool, count := range j.Job.Licenses {
		key, total := resourceName{api.KindLicense, pool}, api.Value(q.Domain.licenses.rows[pool], licenseRecord{}).Spec.Total
		if q.saved[key] || q.tally.licenses[pool]+count > total {
			free, q.saved[key] = false, q.saved[key] || count <= total
		}
	}
	return free
}

func (q queuePass) admit(j placedJob) {
	if target := j.w.target(); target == nil || target.Instances[j.Component] != j.ID {
		return // it is about to be replaced
	}
	s := q.view.site(j.Node)
	if closed := q.view.closed(s); closed != "" && s.admitted() || !q.view.connected(s) || q.full[j.Node] >= triesPerNode {
		return
	}
	var roomy []string
	for _, name := range j.Job.Filers {
		f := q.Domain.filers.rows[name]
		if _, room := f.Control.Room(f.effective(), *q.tally.filers[name]); room > 1 || room == 1 && !q.saved[resourceName{api.KindFiler, name}] {
			roomy = append(roomy, name)
		}
	}
	if len(roomy) < len(j.Job.Filers) {
		for _, name := range roomy {
			q.saved[resourceName{api.KindFiler, name}] = true
		}
		return
	}
	if !q.licensesFree(j) {
		return
	}
	if !q.fits(j, s) {
		q.full[j.Node]++
		return
	}
	q.changeJob(q.tally, j, func() { j.Job.Admitted, j.Goal = time.Now(), api.GoalRun })
	q.log.Debug("job admitted", "waveform", j.Waveform, "component", j.Component, "node", j.Node)
}

// fits tries the job's charge on its node.
func (q queuePass) fits(j placedJob, s *site) bool {
	capacity, before := s.capacity(false), q.view.charged(s).Total()
	j.Job.Admitted = time.Now()
	after := q.view.chargedBeside(s, nil, true).Total()
	j.Job.Admitted = time.Time{}
	limit := capacity.Limit(before)
	return capacity.BusyReason(before) == "" && limit.Covers(&after)
}

// enqueue is the launch of a job in a roll-out. One that gets no slot at once is left
// to the queue, and the roll-out waits only for its files.
func (s stepper) enqueue(group []*instance) {
	jobs := filter(group, func(in *instance) bool { return in.Job != nil && in.Job.Throttled && in.Job.Admitted.IsZero() })
	fresh := filter(jobs, func(in *instance) bool { return !in.Job.Waiting })
	now := time.Now()
	for _, in := range fresh {
		in.Job.Waiting, in.Job.Enqueued = true, cmp.Or(in.Job.Enqueued, now)
		s.raise(s.w, in, api.GoalStage)
	}
	if len(fresh) > 0 {
		s.waveforms.put(s.w.Name, s.w)
		s.runQueue()
	}
	for _, in := range jobs {
		if in.queued() && in.Status.State == api.StateStaged {
			in.Awaited = false
		}
	}
}

func (w *waveform) queueWarning() []api.Warning {
	if _, all := w.inStartOrder(nil); len(filter(all, (*instance).queued)) > 0 {
		return []api.Warning{warning("Jobs of "+w.Name+" are queued", nil,
			"%d of its jobs wait for a filer, a licence or room on their node, and start by themselves. See rh-agent status.", len(filter(all, (*instance).queued)))}
	}
	return nil
}
