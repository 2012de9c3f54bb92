package schedule

import (
	"strings"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// A waveform in a roll-out is charged the larger of its two versions. That is too little while parts of
// both run at once: one component may have grown before another has shrunk, and with start_first a part
// runs twice. It is then charged its peak, which covers any order of batches, and so a rollback too.

// peakCharge returns the most that a waveform can take up on a node on its way from old to next.
func (v *View) peakCharge(old, next *state.Allocation, t state.Transition, s *state.NodeInfo) gpp.Ledger {
	// A group is a collocation, or a component with its replicas. shared has, by name, its units
	// that both versions have on some node, each at the larger of its sizes on this one.
	type group struct {
		old, next gpp.Ledger
		shared    map[string]gpp.Ledger
		inBoth    bool
	}
	groups := map[string]*group{}
	for _, alloc := range []*state.Allocation{old, next} {
		for _, unit := range alloc.ByNode[s.Name] {
			part, charge := unit.Members[0].Name, v.chargeUnit(alloc, unit, s)
			name, shared := api.ComponentName(part), old.Placement[part] != "" && next.Placement[part] != ""
			inBoth := inBothMaps(old.Waveform.Components, next.Waveform.Components, name)
			if collocation := alloc.Waveform.Component(part).Collocation; collocation != nil {
				name, inBoth = "collocation "+*collocation, inBothMaps(old.Waveform.Collocations, next.Waveform.Collocations, *collocation)
				part, shared = name, inBoth
			}
			if groups[name] == nil {
				groups[name] = &group{shared: map[string]gpp.Ledger{}, inBoth: inBoth}
			}
			g := groups[name]
			if alloc == old {
				g.old = g.old.Plus(charge)
			} else {
				g.next = g.next.Plus(charge)
			}
			if shared {
				g.shared[part] = g.shared[part].Max(charge)
			}
		}
	}
	// A group that only one version has is stopped before any that only the other has is started.
	var kept, removed, added gpp.Ledger
	for _, g := range groups {
		if !g.inBoth {
			removed, added = removed.Plus(g.old), added.Plus(g.next)
			continue
		}
		var mixed gpp.Ledger
		for _, charge := range g.shared {
			mixed = mixed.Plus(charge)
		}
		kept = kept.Plus(g.old.Max(g.next).Max(mixed))
	}
	return kept.Plus(removed.Max(added)).Plus(v.secondCopies(old, next, t, s))
}

func inBothMaps[V any](a, b map[string]V, key string) bool {
	_, inA := a[key]
	_, inB := b[key]
	return inA && inB
}

// secondCopies returns the charge of the parts that run twice on a node: the smaller copy of each, for a batch.
func (v *View) secondCopies(old, next *state.Allocation, t state.Transition, s *state.NodeInfo) (sum gpp.Ledger) {
	if len(t.StartFirst) == 0 {
		return sum
	}
	before, after := v.memberCharges(old, s), v.memberCharges(next, s)
	largest, copies := map[string]gpp.Ledger{}, map[string]int{}
	for part := range t.StartFirst {
		if old.Placement[part] != s.Name || next.Placement[part] != s.Name {
			continue
		}
		name, smaller := api.ComponentName(part), before[part]
		if was, is := smaller.Total(), after[part].Total(); was.Covers(&is) {
			smaller = after[part]
		}
		largest[name] = largest[name].Max(smaller)
		copies[name]++
	}
	for name, charge := range largest {
		replicas := min(len(old.Waveform.PartsOf(name)), len(next.Waveform.PartsOf(name)))
		for range min(copies[name], next.Waveform.BatchSize(replicas)) {
			sum = sum.Plus(charge)
		}
	}
	return sum
}

// memberCharges returns what each part on a node would cost apart from its collocation.
func (v *View) memberCharges(alloc *state.Allocation, s *state.NodeInfo) map[string]gpp.Ledger {
	charges := map[string]gpp.Ledger{}
	for _, unit := range alloc.ByNode[s.Name] {
		for _, member := range unit.Members {
			charges[member.Name] = v.chargeUnit(alloc, placement.Unit{Members: []placement.Member{member}, Reservation: unit.Reservation}, s)
		}
	}
	return charges
}

// heldCharge returns what a workload holds on a node. It has two allocations during a roll-out.
func (v *View) heldCharge(allocations []*state.Allocation, s *state.NodeInfo) (held gpp.Ledger) {
	if len(allocations) == 2 {
		if t := v.sch.Waveforms.Rows[allocations[0].Name()].Rollout.Transition; t.Overlaps() {
			return v.peakCharge(allocations[0], allocations[1], t, s)
		}
	}
	for _, alloc := range allocations {
		held = held.Max(v.charge(alloc, s))
	}
	return held
}

// peak is all that is charged to a node during a transition, and what would be if nothing overlapped.
type peak struct {
	node              *state.NodeInfo
	during, otherwise gpp.Amount
}

// peaks returns one for each node of next, in the order of their names.
func (v *View) peaks(w *state.Waveform, next *state.Version, t state.Transition) []peak {
	if !t.Overlaps() {
		return nil
	}
	var peaks []peak
	before, after := state.NewAllocation(w.Workload(w.Current)), state.NewAllocation(w.Workload(next))
	for node := range api.Sorted(after.ByNode) {
		s := v.NodeInfo(node)
		others := v.ChargedBeside(s, []state.Workload{after.Workload}, true)
		peaks = append(peaks, peak{s, others.Plus(v.peakCharge(before, after, t, s)).Total(), others.Plus(v.charge(before, s).Max(v.charge(after, s))).Total()})
	}
	return peaks
}

// checkPeaks refuses a transition for which a node lacks the room.
func (v *View) checkPeaks(w *state.Waveform, next *state.Version, t state.Transition) *api.Error {
	for _, p := range v.peaks(w, next, t) {
		capacity := p.node.Capacity(v.ignoreLoad)
		limit := capacity.Limit(p.otherwise)
		if limit.Covers(&p.during) {
			continue
		}
		lack := "lacks " + describeAmount(p.during.Minus(limit))
		if busy := capacity.BusyReason(p.otherwise); busy != "" {
			lack = "is BUSY, as " + busy
		}
		if len(t.StartFirst) > 0 {
			return api.Errorf(api.CodeNoFit, "With start_first, old and new copies run side by side, and for that %s %s. "+
				"Make room, lower max_parallel, or make this change without start_first.", p.node.Name, lack).At("update", "start_first")
		}
		return api.Errorf(api.CodeNoFit, "While replicas are replaced in batches, some parts may have grown or arrived before others have shrunk or left, and for that %s %s. "+
			"Make this change in two applies, or set update.max_parallel to the number of replicas, which replaces them all at once.", p.node.Name, lack).At("update")
	}
	return nil
}

// describeAmount lists the quantities that are above zero.
func describeAmount(a gpp.Amount) string {
	var quantities []string
	for _, m := range Measures {
		if m.Of(a) > 0 {
			quantities = append(quantities, m.show(m.Of(a)))
		}
	}
	return strings.Join(quantities, " and ")
}
