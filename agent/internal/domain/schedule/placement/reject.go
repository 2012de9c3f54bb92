package placement

import (
	"fmt"
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
)

// rejection is why one node does not take an item.
type rejection struct {
	Mismatch
	node, unit int
	// spare is how much the node has of what it has too little of.
	spare int64
	// cpu is what the item would cost there, where that is too much.
	cpu gpp.Millicores
}

// isShortage reports whether the node has too little left of something that others hold.
func (r *rejection) isShortage() bool { return r.Cause == CauseBusy || r.Cause >= CauseResources }

func (s *solver) reject(it *item, n int) rejection {
	node := &s.nodes[n]
	r := rejection{node: n}
	for _, r.unit = range it.units {
		unit := &s.units[r.unit]
		if unit.Pin != "" && unit.Pin != node.Name || !s.ownerOf(unit).mayUse(n) {
			r.Cause = CauseNotCandidate
			return r
		}
		r.Mismatch = unit.candidateMismatch(node)
		if r.Cause != CauseNone {
			return r
		}
	}
	if it.needsResources() {
		if class, _ := s.lacking(it, n); class != "" {
			r.Cause = causeNoProvider
			return r
		}
	}
	if it.constraints != nil {
		r.Mismatch = s.occupancy.violation(it.constraints, n)
		if r.Cause != CauseNone {
			s.blame(&r, it, n)
			return r
		}
	}
	if it.needsResources() {
		s.rejectForResources(&r, it)
		if r.Cause != CauseNone {
			return r
		}
	}
	if busy := node.GPP.BusyReason(node.Others.Plus(node.Held).Total()); busy != "" {
		r.Mismatch = Mismatch{Cause: CauseBusy, offer: "is BUSY, as " + busy}
		return r
	}
	r.describeShortage(&s.units[r.unit], s.charge(it, n), s.capacities[n].left, node.GPP)
	return r
}

// blame finds the first member whose exclusions, ports or role the node objects to.
func (s *solver) blame(r *rejection, it *item, n int) {
	atFault := func(m Member) bool {
		if r.Cause == CausePort {
			return slices.ContainsFunc(s.occupancy.on(n), (&constraints{ports: portsOf(m.AntiAffinity)}).clashes)
		}
		if r.Cause == CauseExclusion {
			return slices.ContainsFunc(s.occupancy.on(n), new(s.occupancy.apartFrom(AntiAffinity{Key: m.Key, Excludes: m.Excludes})).clashes)
		}
		return r.Cause == CauseRole && m.Role != nil &&
			slices.ContainsFunc(it.constraints.roles, func(t roleUsage) bool { return t.group == s.occupancy.groupOf(m.Role) && !t.hasRoom(n) })
	}
	for _, u := range it.units {
		if i := slices.IndexFunc(s.units[u].Members, atFault); i >= 0 {
			r.unit, r.Member = u, s.units[u].Members[i].Name
			return
		}
	}
}

func (r *rejection) describeShortage(unit *Unit, cost, left gpp.Amount, node *gpp.Node) {
	short := func(cause Cause, measure string, cost, left, size int64) {
		r.spare = left
		r.Mismatch = Mismatch{Cause: cause, need: fmt.Sprint(cost, " ", measure), offer: fmt.Sprintf("has %d %s free of %d", left, measure, size)}
	}
	switch {
	case cost.CPU > left.CPU:
		need := " cores"
		if unit.IsReservation && cost.CPU < *unit.Floor {
			// What its users draw is charged already, but the user asked for the whole.
			cost.CPU, left.CPU = *unit.Floor, left.CPU+*unit.Floor-cost.CPU
		} else if unit.Reservation != "" && !unit.IsReservation {
			need = " cores more than reservation " + unit.Reservation + " has left"
		}
		r.spare, r.cpu = int64(left.CPU), cost.CPU
		r.Mismatch = Mismatch{Cause: CauseCPU, need: cost.CPU.String() + need, offer: fmt.Sprintf("has %s free of %s", left.CPU, node.Maximum())}
	case cost.MemoryMB > left.MemoryMB:
		short(CauseMemory, "MB", cost.MemoryMB, left.MemoryMB, node.MemoryMB)
	case cost.DiskMB > left.DiskMB:
		short(CauseDisk, "MB of disk", cost.DiskMB, left.DiskMB, node.DiskMB)
	default:
		short(CauseNetwork, "Mbit/s", cost.NetworkMbps, left.NetworkMbps, node.NetworkMbps)
	}
}
