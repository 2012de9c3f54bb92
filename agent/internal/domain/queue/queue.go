// Package queue admits, suspends and resumes the jobs that use filers and licence pools.
// Package filer has the control law that sets a filer's limit.
package queue

import (
	"log/slog"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// Queue has no state of its own: each job's is in its instance.
type Queue struct {
	*state.DB
	Scheduler *schedule.Scheduler
}

// queuePass is one pass over the queue, which hands out what is free.
type queuePass struct {
	*Queue
	*Tally
	view *schedule.View
	// saved holds the licence pools, and the slot on each filer, that are kept for a job
	// which is first in turn and still lacks something else.
	saved map[state.ResourceName]bool
	// full has the nodes whose room is kept for such a job, with what to say to those that
	// wait for it, and empty has their charge without any job.
	full  map[string]string
	empty map[string]gpp.Ledger
	// lacking has what to say to the jobs that wait for a licence pool.
	lacking map[string]string
	// checkedOut has the seats of each pool that its count includes, and needsCount the pools whose count a job needs.
	checkedOut map[string]int64
	needsCount map[string]bool
	// silent is a node whose jobs are unknown, as it has not reported since a restore. It is usually nil.
	silent *state.NodeInfo
}

// Run resumes and then admits as many jobs as may run.
func (qu *Queue) Run() {
	if len(qu.WithJobs) == 0 || qu.Alarm {
		return
	}
	q := queuePass{
		Queue: qu, Tally: qu.tally(), view: qu.Scheduler.CurrentView(), silent: qu.SilentSinceRestore(qu.NodeInfo, nil),
		saved: map[state.ResourceName]bool{}, full: map[string]string{}, empty: map[string]gpp.Ledger{}, lacking: map[string]string{},
	}
	q.checkedOut, q.needsCount = qu.checkedOut(q.Tally), map[string]bool{}
	for _, j := range q.suspended {
		j.Job.Lacks = q.resume(j)
	}
	for _, j := range q.queued {
		// The job may take what a roll-out has kept for it.
		key := state.ComponentKey{Waveform: j.Waveform, Component: j.Component}
		kept := q.keep(key, api.Job{})
		j.Job.Lacks = q.admit(j)
		if !j.Queued() {
			kept = kept.Beyond(j.Job.Job)
		}
		q.keep(key, kept)
	}
	q.askForCounts()
}

// resume lets a suspended job go on, or says why not.
func (q queuePass) resume(j placedJob) string {
	by := q.Filers.Rows[j.Job.SuspendedBy]
	bound := by != nil && j.Job.Throttled && slices.Contains(j.Job.Filers, by.Spec.Name)
	if bound {
		room, _ := by.Control.Room(by.Effective(), *q.filers[by.Spec.Name])
		if room == 0 && by.Resumable == 0 {
			return "waits for a slot on it"
		}
		for _, name := range j.Job.Filers {
			if name != by.Spec.Name && q.preempting(name) {
				return "waits for filer " + name
			}
		}
	}
	if j.Ending {
		return "is being ended"
	}
	if j.HasReleasedLicenses() && j.Job.Throttled {
		if q.silent != nil {
			return q.waitForSilentNode()
		}
		lacks := q.lacksLicenses(j)
		if lacks != "" {
			return lacks
		}
	}
	if bound {
		by.Resumable = max(0, by.Resumable-1)
	}
	q.Emit(api.Event{Kind: api.EventResumed, Filer: j.Job.SuspendedBy, Node: j.Node, Waveform: j.Waveform, Component: j.Component, Message: j.name() + " is being resumed"})
	q.changeJob(q.Tally, j, func() { j.Job.SuspendedBy = "" })
	return ""
}

func (q queuePass) waitForSilentNode() string {
	return "waits for node " + q.silent.Name + ", which has not reported since the restore"
}

func (q queuePass) waitForLicense(pool string) string {
	if q.lacking[pool] == "" {
		q.lacking[pool] = "waits for licence " + pool + schedule.HeldBy(q.Scheduler.LicenseHolders(pool, ""))
	}
	return q.lacking[pool]
}

func (j placedJob) name() string { return j.Component + " of " + j.Waveform + " on " + j.Node }

func (q queuePass) preempting(name string) bool {
	f := q.Filers.Rows[name]
	return f != nil && f.Effective().Throttles() && f.Spec.Preempts() && f.Control.Blind == 0 && f.Control.State == api.FilerPreemption
}

// lacksLicenses says which pool has too little for the job, or returns "". It saves each such pool
// for the job, unless the pool could never serve it. A suspended job needs at most a whole pool, even if
// that has shrunk.
func (q queuePass) lacksLicenses(j placedJob) (lacks string) {
	for pool, count := range api.Sorted(j.Job.Licenses) {
		key, l := state.ResourceName{Kind: api.KindLicense, Name: pool}, api.Value(q.Licenses.Rows[pool], state.License{})
		if j.Job.SuspendedBy != "" {
			count = min(count, l.Spec.Total)
		}
		if q.saved[key] || q.licenses[pool]+count > l.Spec.Total {
			lacks, q.saved[key] = q.waitForLicense(pool), q.saved[key] || count <= l.Spec.Total
			continue
		}
		why := q.lacksSeats(j, l, count)
		if why != "" {
			lacks = "waits for licence " + pool + ", " + why
			q.lacking[pool], q.saved[key] = lacks, true
		}
	}
	return lacks
}

// admit starts the job, or says why not.
func (q queuePass) admit(j placedJob) string {
	if target := j.w.Target(); target == nil || target.Instances[j.Component] != j.ID {
		return "is about to be replaced"
	}
	switch s := q.view.NodeInfo(j.Node); {
	case !q.view.Connected(s) || s.Down() || s.Fenced() || q.AbandonedOn[j.Node] != nil:
		return "waits for its node"
	case q.silent != nil:
		return q.waitForSilentNode()
	case s.Draining():
		return "waits for an apply to move it, as its node is being drained"
	case q.full[j.Node] != "":
		return q.full[j.Node]
	}
	if q.view.NodeInfo(j.Node).IsReprogramming() && j.Holding.Resources() != nil {
		return "waits for the accelerators of its node to be reprogrammed"
	}
	absent := q.view.NodeInfo(j.Node).AbsentHardware(j.Holding)
	if absent != "" {
		return "waits for " + absent + ", which is absent; an apply gives it another if one is free"
	}
	other, doubled := q.RunningOrphan(j.Instance)
	if doubled {
		return "waits for the end of " + other.HolderName() + " on " + other.Node
	}
	var roomy []string
	crowded := ""
	for _, name := range j.Job.Filers {
		f := q.Filers.Rows[name]
		if f == nil { // Release 0.1.0 could accept such a job after a restore.
			return "waits for filer " + name + ", which does not exist"
		}
		if _, room := f.Control.Room(f.Effective(), *q.filers[name]); room > 1 || room == 1 && !q.saved[state.ResourceName{Kind: api.KindFiler, Name: name}] {
			roomy = append(roomy, name)
		} else {
			crowded = name
		}
	}
	if crowded != "" {
		for _, name := range roomy {
			q.saved[state.ResourceName{Kind: api.KindFiler, Name: name}] = true
		}
		return "waits for filer " + crowded
	}
	if lacks := q.lacksLicenses(j); lacks != "" {
		return lacks
	}
	if lacks := q.lacksRoom(j, q.view.NodeInfo(j.Node)); lacks != "" {
		return lacks
	}
	q.changeJob(q.Tally, j, func() { j.Job.Admitted, j.Goal = q.Now, model.GoalRun })
	q.Log(slog.LevelDebug, "job admitted", "waveform", j.Waveform, "component", j.Component, "node", j.Node)
	return ""
}

// lacksRoom says why the job does not fit on its node, or returns "". If it will fit once other jobs have
// ended, no job behind it may take that room.
func (q queuePass) lacksRoom(j placedJob, s *state.NodeInfo) string {
	capacity, before := s.Capacity(false), q.view.Charged(s).Total()
	j.Job.Admitted = q.Now
	after := q.view.ChargedBeside(s, nil, true).Total()
	j.Job.Admitted = time.Time{}
	limit := capacity.Limit(before)
	if capacity.BusyReason(before) == "" && limit.Covers(&after) {
		return ""
	}
	if _, known := q.empty[s.Name]; !known {
		q.empty[s.Name] = q.view.ChargedWithoutJobs(s)
	}
	if !s.Capacity(true).Holds(q.empty[s.Name].Total().Plus(after).Minus(before)) {
		return "does not fit beside the other work on its node; an apply moves it if it fits elsewhere"
	}
	q.full[s.Name] = "waits for room on its node"
	for _, m := range schedule.Measures {
		if m.Of(after) > m.Of(limit) {
			q.full[s.Name] += schedule.HeldBy(q.view.RoomHolders(s, m, nil))
			break
		}
	}
	return q.full[s.Name]
}
