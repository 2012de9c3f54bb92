package schedule

import (
	"iter"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// View is the fleet as it is, or as it will be. It is valid for one step of the core.
type View struct {
	sch  *Scheduler
	base *state.AllocationIndex
	// plan has the changes that a run has planned, which hide those in base. It may be empty.
	plan *overlay
	// attempt takes the problems that need a search out of the step.
	attempt *Attempt
	// ignoreLoad leaves out what is temporary: measured load and lost contact.
	ignoreLoad bool
	// heedsContact makes a node that is not connected unusable even though ignoreLoad is set.
	heedsContact bool
	// allRun charges the jobs that wait as if they ran.
	allRun bool
	// noneRun charges no job that the queue could hold back.
	noneRun bool
	// costless has, for the needs of each job that is not charged, a copy without its demand.
	costless map[*placement.Needs]*placement.Needs
	// without holds the nodes that a what-if takes out.
	without map[string]bool
}

// CurrentView returns the fleet with all that is held at this moment.
func (sch *Scheduler) CurrentView() *View {
	sch.RefreshAllocations()
	return &View{sch: sch, base: sch.Held, plan: &overlay{}, costless: map[*placement.Needs]*placement.Needs{}}
}

// ProjectedView returns the fleet as it will be when the roll-outs under way have ended.
func (sch *Scheduler) ProjectedView() *View {
	v := sch.CurrentView()
	v.base = sch.Projected
	return v
}

// NodeInfo describes a node as it is in the view.
func (v *View) NodeInfo(name string) *state.NodeInfo {
	if s := v.plan.nodeInfos[name]; s != nil {
		return s
	}
	return v.sch.NodeInfo(name)
}

func (v *View) allocations(key string) []*state.Allocation {
	if allocations, planned := v.plan.ByKey[key]; planned {
		return allocations
	}
	return v.base.ByKey[key]
}

// latest returns the allocation that a waveform or a reservation is heading for, or nil.
func (v *View) latest(kind api.Kind, name string) *state.Allocation {
	if allocations := v.allocations(state.ResourceKey(kind, name)); len(allocations) > 0 {
		return allocations[len(allocations)-1]
	}
	return nil
}

// on ranges over the allocations on a node, by their workloads' keys.
func (v *View) on(node string) iter.Seq2[string, []*state.Allocation] {
	return v.among(v.base.ByNode[node], v.plan.ByNode[node])
}

// About ranges over the allocations with a topic, by their workloads' keys.
func (v *View) About(topic string) iter.Seq2[string, []*state.Allocation] {
	return v.among(v.base.ByTopic[topic], v.plan.ByTopic[topic])
}

func (v *View) among(booked, planned map[string]bool) iter.Seq2[string, []*state.Allocation] {
	return func(yield func(string, []*state.Allocation) bool) {
		for key := range booked {
			if _, hidden := v.plan.ByKey[key]; !hidden && !yield(key, v.base.ByKey[key]) {
				return
			}
		}
		for key := range planned {
			if !yield(key, v.plan.ByKey[key]) {
				return
			}
		}
	}
}

// Connected reports whether a node has been heard within DownAfter.
func (v *View) Connected(s *state.NodeInfo) bool {
	return v.sch.Now.Sub(s.Session.Heard) < v.sch.DownAfter
}

// measure gives each member of a unit the load and the memory that were measured on the node where it runs now.
func (v *View) measure(unit *placement.Unit, waveform string) {
	for i := range unit.Members {
		m := &unit.Members[i]
		m.Measured, m.MeasuredMB = nil, 0
		if m.Home != "" && !v.ignoreLoad && !unit.IsReservation {
			if l := v.sch.Sessions[m.Home]; l != nil {
				key := state.ComponentKey{Waveform: waveform, Component: m.Name}
				m.Measured, m.MeasuredMB = l.Cores[key], l.MemoryMB[key]
			}
		}
	}
}

// charge returns what one allocation costs on a node.
func (v *View) charge(alloc *state.Allocation, s *state.NodeInfo) (ledger gpp.Ledger) {
	for _, unit := range alloc.ByNode[s.Name] {
		ledger = ledger.Plus(v.chargeUnit(alloc, unit, s))
	}
	return ledger
}

func (v *View) chargeUnit(alloc *state.Allocation, unit placement.Unit, s *state.NodeInfo) gpp.Ledger {
	v.measure(&unit, alloc.Name())
	if alloc.Throttled && !v.allRun {
		unit, _ = v.withoutQueuedCharges(unit, alloc.Waveform)
	}
	return unit.Charge(&placement.Node{Machine: s.Machine, GPP: s.Capacity(v.ignoreLoad)})
}

// Charged sums all that is on a node.
func (v *View) Charged(s *state.NodeInfo) gpp.Ledger { return v.ChargedBeside(s, nil, false) }

// ChargedBeside sums the charges on a node, leaving out the workloads that are being placed. The argument there says
// whether any of those is on the node. If none is, the cached sum can be used.
func (v *View) ChargedBeside(s *state.NodeInfo, subjects []state.Workload, there bool) gpp.Ledger {
	sums := v.base.Charges
	if v.plan.touched[s.Name] {
		sums = v.plan.Charges
	}
	keep := !there && len(s.Session.Orphans) == 0 && !v.ignoreLoad && !v.allRun
	if kept, ok := sums[s.Name]; keep && ok && kept.Changes == s.Session.Version {
		return kept.Ledger
	}
	var total gpp.Ledger
	for key, allocations := range v.on(s.Name) {
		if there && slices.ContainsFunc(subjects, func(c state.Workload) bool { return c.Key() == key }) {
			continue
		}
		// A retired reservation goes with its last user.
		if allocations[0].Retired {
			keep = false
			if !v.inUse(allocations[0].Name(), subjects) {
				continue
			}
		}
		total = total.Plus(v.heldCharge(allocations, s))
	}
	total = total.Plus(v.chargeOrphans(v.orphansBeside(s, subjects)...))
	if keep && (s.Agent != nil || s.Node != nil) {
		sums[s.Name] = state.CachedCharge{Ledger: total, Changes: s.Session.Version}
	}
	return total
}

func (v *View) inUse(reservation string, subjects []state.Workload) bool {
	for key := range v.About(state.TopicUses(api.KindReservation, reservation)) {
		if !slices.ContainsFunc(subjects, func(c state.Workload) bool { return c.Key() == key }) {
			return true
		}
	}
	return slices.ContainsFunc(subjects, func(c state.Workload) bool { return c.Waveform != nil && c.Waveform.Uses(reservation) })
}
