package sim

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// judge remembers what users have ordered and been told, and holds the processes to that.
type judge struct {
	w *world
	// stored has the last acknowledged version of each resource, or the zero Ref after a
	// destroy. It lacks a resource whose create or destroy has an unknown outcome.
	stored map[resource]api.Ref
	// promised has the revision of each part that no plan has since offered to stop, by waveform.
	promised map[string]map[string]string
	// changing holds the waveforms whose latest change has not succeeded.
	changing map[string]bool
	// destroyed is the serial number of each waveform's last destroy.
	destroyed map[string]int
	// owners are by instance, as is the time when each was first seen among its node's assignments.
	owners   map[string]*owner
	assigned map[string]time.Duration
	// heard is when each node's report was last taken, and lost when it was last silent for long enough to be down.
	heard, lost map[string]time.Duration
	// fenced is until when each node was last fenced.
	fenced map[string]time.Duration
	// tombstoned holds the instances whose end the domain has ever ordered.
	tombstoned map[string]bool
	// startsFirst holds the waveforms whose latest change has start_first, and the instances that it has made.
	startsFirst map[string]bool
	// leastServing is how many replicas must serve during a drill, and otherwise 0.
	leastServing int
	// clockJumped is when the domain's clock last jumped.
	clockJumped time.Duration
	// restoredAt is the last serial number before a restore, or 0, and restoreTime is when that was.
	restoredAt  int
	restoreTime time.Duration
	// inState has each waveform's placement in Terraform's state at the restore. blind has, by waveform,
	// the nodes that had not reported when a change from that state was accepted.
	inState map[string]api.Placement
	blind   map[string][]string
	// reprogrammed is when each waveform was last part of a reprogramming.
	reprogrammed map[string]time.Duration
	// usageChanged is set if capacity has to be checked after this step.
	usageChanged bool
}

type resource struct {
	kind api.Kind
	name string
}

// owner is an instance that has had a process.
type owner struct {
	id, waveform, part, revision string
	job, oneShot                 bool
	// rolledOut is set once an apply that has it has succeeded.
	rolledOut  bool
	first      *process
	launchedAt time.Duration
}

func newJudge(w *world) *judge {
	return &judge{
		w: w, stored: map[resource]api.Ref{}, promised: map[string]map[string]string{}, changing: map[string]bool{}, destroyed: map[string]int{}, owners: map[string]*owner{},
		assigned: map[string]time.Duration{}, heard: map[string]time.Duration{}, lost: map[string]time.Duration{}, fenced: map[string]time.Duration{},
		tombstoned: map[string]bool{}, startsFirst: map[string]bool{}, inState: map[string]api.Placement{}, blind: map[string][]string{}, reprogrammed: map[string]time.Duration{},
	}
}

// afterStep checks capacity, and that the domain has all that it has acknowledged.
func (j *judge) afterStep() {
	if j.usageChanged {
		j.usageChanged = false
		j.checkCapacity()
	}
	if j.w.leader == nil {
		return
	}
	j.noteReprogrammings()
	for _, u := range j.w.users {
		want, known := j.stored[resource{u.kind, u.name}]
		have := j.w.leader.core.State.Ref(u.kind, u.name)
		if known && (have.ID != want.ID || have.Revision < want.Revision) {
			j.w.fail("%s %s was acknowledged as %v, and the domain has %v", u.kind, u.name, want, have)
		}
	}
}

// ordered is told of a change as it is sent. From then on, what its plan does not keep may be stopped.
func (j *judge) ordered(a *apply) {
	if a.Empty() || a.Prior.ID == "" {
		delete(j.stored, resource{a.Kind, a.Name})
	}
	if a.Kind != api.KindWaveform {
		return
	}
	j.changing[a.Name] = true
	if a.Empty() {
		j.destroyed[a.Name] = j.w.nextSerial()
	}
	keepsAny := !a.Empty() && a.Waveform.IsStarted()
	maps.DeleteFunc(j.promised[a.Name], func(part, revision string) bool {
		return !keepsAny || a.Revisions[part] != revision || slices.Contains(a.Repair, part)
	})
}

// accepted is told of a create or an update of a waveform as the domain begins it.
func (j *judge) accepted(a *apply) {
	j.checkNothingAbsentIsGiven(a)
	j.startsFirst[a.Name] = a.Waveform.StartsFirst()
	if !a.IsImported() {
		j.blind[a.Name] = slices.AppendSeq(j.blind[a.Name], maps.Keys(a.unheard))
	}
}

// acknowledged is told of a change that has succeeded.
func (j *judge) acknowledged(a *apply, ref api.Ref) {
	if a.Empty() {
		ref = api.Ref{}
	}
	j.stored[resource{a.Kind, a.Name}] = ref
	if a.Kind != api.KindWaveform {
		return
	}
	j.usageChanged, j.changing[a.Name] = true, false
	if !a.Empty() && a.Waveform.IsStarted() {
		j.promised[a.Name] = maps.Clone(a.Revisions)
		j.checkNoBadVersion(a)
	}
	movedSince := isRoving(a.Name) && slices.ContainsFunc(nodeNames, func(node string) bool { return j.lost[node] > a.began })
	if !movedSince && j.reprogrammed[a.Name] <= a.began {
		j.checkAgainstPlan(a)
	}
}

// checkAgainstPlan holds an apply to what its plan showed.
func (j *judge) checkAgainstPlan(a *apply) {
	planned := func(p *process) bool { return !j.writtenOff(p) && !j.isLeftUnmanaged(a, p) }
	running := map[string]*process{}
	for _, p := range j.w.owned() {
		if p.owner.waveform != a.Name || !planned(p) {
			continue
		}
		if other := running[p.owner.part]; other != nil {
			j.w.fail("%s has succeeded, and both %s and %s run", a.key(), p, other)
		}
		running[p.owner.part], p.owner.rolledOut = p, true
		if !a.plans(p) {
			j.w.fail("%s has succeeded, and %s runs, which its plan does not show", a.key(), p)
		}
		// One that has been restarted may not have been set up yet, and one may still get orders from before a
		// node's loss or a restore. Those are checked when the faults have stopped.
		undisturbed := p == p.owner.first && !j.wasLost(p.machine, p.owner.id) && p.written > j.restoredAt && !a.warnedDegraded
		if wrong := p.disobedience(a.Waveform); wrong != "" && undisturbed {
			j.w.fail("%s has succeeded, and %s", a.key(), wrong)
		}
	}
	if wrong := j.w.misdirected(a.Name, planned); wrong != "" {
		j.w.fail("%s has succeeded, and %s", a.key(), wrong)
	}
	// A takeover starts nothing, and is not to blame if a fault has ended the process.
	if a.Empty() || !a.Waveform.IsStarted() || a.stray != nil && !a.stray.alive() {
		return
	}
	started := map[string]bool{}
	for _, o := range j.owners {
		if o.waveform == a.Name && a.plans(o.first) {
			started[o.part] = true
		}
	}
	// A job may be queued, and one that has run once is not started again. A component that was failing
	// and is only moved or repaired may fail again, with a warning. A new version may not.
	for part, c := range a.Waveform.Placed(a.Placement).Parts() {
		excused := a.warnedDegraded && parseProgram(j.w, commandOf(c)).written != a.serial
		if !started[part] && !c.IsJob() && api.Value(c.Restart, "") != api.RestartNever && !excused {
			j.w.fail("%s has succeeded, and %s/%s was never started as planned", a.key(), a.Name, part)
		}
	}
}

// plans reports whether the plan has a process like p.
func (a *apply) plans(p *process) bool {
	if p.owner == nil || a.Placement[p.owner.part] != p.machine.name {
		return false
	}
	c, hashes := a.Waveform.Component(p.owner.part), a.Waveform.SourceHashes
	bundle := cmp.Or(hashes[api.ComponentName(p.owner.part)], hashes[api.SourceKey(p.owner.part, buildKey)])
	launched := a.Waveform.IsStarted() || c.Program != nil
	return launched && slices.Equal(commandOf(c), p.command()) && p.bundle == bundle && p.units.are(a.Holdings[p.owner.part]) && p.radios.are(a.Holdings[p.owner.part])
}

// adopted is told of each process that an instance takes on, by a launch or by a takeover.
func (j *judge) adopted(p *process, r supervise.Record) {
	if j.owners[r.ID] == nil {
		var recovery state.RecoveryInfo
		j.w.must(json.Unmarshal(r.Recovery, &recovery))
		j.owners[r.ID] = &owner{id: r.ID, waveform: r.Waveform, part: r.Component, revision: recovery.Revision, first: p,
			job: r.Policy.Job || r.Policy.Restart == api.RestartNever, oneShot: r.Policy.Restart == api.RestartNever}
	}
	p.owner, j.usageChanged = j.owners[r.ID], true
}

// launched checks that nothing runs twice.
func (j *judge) launched(p *process, r supervise.Record) {
	w, others := j.w, j.w.owned()
	j.adopted(p, r)
	p.owner.launchedAt = w.now
	w.Work["processes launched"]++
	w.log("%s is launched as %v", p, p.command())
	if p.owner.first != p && p.owner.oneShot {
		w.fail("%s is the second run of a job that must never restart", p)
	}
	j.checkOneBitstream(p, others)
	for _, other := range others {
		samePart := other.owner.waveform == r.Waveform && other.owner.part == r.Component
		if other.owner == p.owner || samePart && !j.mayRunTwice(p) && !j.mayRunTwice(other) {
			w.fail("%s is launched while %s runs", p, other)
		}
	}
}

// mayRunTwice reports whether users have allowed for another process of p's part beside it.
func (j *judge) mayRunTwice(p *process) bool {
	return j.mayBeReplaced(p) || j.startsFirst[p.owner.id] || j.isUnknownToAll(p)
}

// isUnknownToAll reports whether p stems from an apply that a restore has lost and Terraform never recorded, on a node that was then silent.
func (j *judge) isUnknownToAll(p *process) bool {
	o, node := p.owner, p.machine.name
	return j.assigned[o.id] <= j.restoreTime && slices.Contains(j.blind[o.waveform], node) && j.inState[o.waveform][o.part] != node
}

// stopping checks that there is an order to end a process.
func (j *judge) stopping(p *process) {
	switch o := p.owner; {
	case j.promised[o.waveform][o.part] != o.revision, j.writtenOff(p), p.setUpFailed, p.hasLostParent(), p.isUnhealthy(), j.mayFollow(p), j.mayBeReprogrammed(p):
	// A replacement restarts those that dial what it has moved.
	case p.dials != nil && isRoving(o.waveform) && slices.ContainsFunc(j.w.machines, func(m *machine) bool { return j.wasLost(m, o.id) }):
	// A rollback replaces a REDHAWK component that was configured in place and has crashed.
	case isREDHAWK(o.waveform) && (j.changing[o.waveform] || j.reprogrammed[o.waveform] >= j.assigned[o.id]) && p != o.first:
	default:
		j.w.fail("%s is ended, and no plan has shown that", p)
	}
}

func (j *judge) noteAssigned(work nodeapi.Assignments) {
	for _, a := range work.Instances {
		if j.assigned[a.ID] == 0 {
			j.assigned[a.ID], j.startsFirst[a.ID] = j.w.now, j.startsFirst[a.Waveform]
		}
	}
}

// noteSilence is called whenever the domain could find a node down.
func (j *judge) noteSilence() {
	for _, node := range nodeNames {
		if j.w.now-j.heard[node] >= downAfter {
			j.lost[node] = j.w.now
			// The domain may also replace an instance that the node has yet to fetch.
			work, err := j.w.leader.core.Assignments(node)
			if err == nil {
				j.noteAssigned(work)
			}
		}
	}
}

// wasLost reports whether a machine has been down while it had an instance.
func (j *judge) wasLost(m *machine, id string) bool { return j.lost[m.name] >= j.assigned[id] }

// writtenOff reports whether the domain may have gone on without a confirmation of p's end.
// Users allow that with on_node_loss = "replace", with a fence, and with a destroy.
func (j *judge) writtenOff(p *process) bool {
	return j.mayBeReplaced(p) || j.wasLost(p.machine, p.owner.id) && j.destroyed[p.owner.waveform] > p.written
}

// mayBeReplaced includes what a machine launches again after its fence, before it has reached the domain.
func (j *judge) mayBeReplaced(p *process) bool {
	id := p.owner.id
	givenUp := isRoving(p.owner.waveform) && (j.tombstoned[id] || j.assigned[id] <= j.restoreTime)
	return j.wasLost(p.machine, id) && (givenUp || j.fenced[p.machine.name] >= j.assigned[id])
}

// restored takes back what was acknowledged after the backup.
func (j *judge) restored(b backup) {
	j.stored, j.restoredAt, j.restoreTime = b.stored, j.w.serial, j.w.now
	for _, u := range j.w.users {
		j.inState[u.name] = u.state.placement
	}
}

// isLeftUnmanaged reports whether an apply may leave a process as it is, because a restore has lost it. That is so
// for a destroy, which goes by the waveform's ID, and for a node that the domain had yet to hear from.
func (j *judge) isLeftUnmanaged(a *apply, p *process) bool {
	return p.written <= j.restoredAt && (a.Empty() || a.unheard[p.machine.name])
}
