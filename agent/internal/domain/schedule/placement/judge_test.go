package placement

import (
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// What follows judges whole assignments, with none of the solver's own code.

type neighbour struct {
	on *Machine
	AntiAffinity
	mesh     string
	resident bool
}

func valid(p Problem, chosen []string) bool {
	var all []neighbour
	reservationOn, judged := map[string]string{}, 0
	for _, node := range p.Nodes {
		after := node.Others
		for i, unit := range p.Units {
			if chosen[i] != node.Name {
				continue
			}
			if on, placed := reservationOn[unit.Reservation]; placed && unit.Reservation != "" && on != node.Name || !allowed(unit, node) {
				return false
			}
			reservationOn[unit.Reservation], after, judged = node.Name, after.Plus(chargeOf(unit, node)), judged+1
			for _, m := range unit.Members {
				all = append(all, neighbour{node.Machine, m.AntiAffinity, m.Mesh, false})
			}
		}
		if limit := node.GPP.Limit(node.Others.Plus(node.Held).Total()); limit.Max(after.Total()) != limit {
			return false
		}
	}
	for _, r := range p.Residents {
		all = append(all, neighbour{on: r.Machine, AntiAffinity: r.AntiAffinity, resident: true})
	}
	return judged == len(p.Units) && getAlong(all)
}

func allowed(unit Unit, node Node) bool {
	pinned := unit.Pin == node.Name
	if !maps.Equal(unit.Requires, node.requires) || unit.Pin != "" && !pinned || node.Leaving != "" && !pinned ||
		unit.Owner.Candidates != nil && !slices.Contains(unit.Owner.Candidates, node.Name) {
		return false
	}
	for _, m := range unit.Members {
		if m.Processors != nil && m.Processors[0] != node.Platform.Hardware.ProcessorName || node.Closed+node.Leaving != "" && m.Home != node.Name {
			return false
		}
		for label, value := range m.Labels {
			if node.Labels[label] != value {
				return false
			}
		}
	}
	return true
}

func chargeOf(unit Unit, node Node) gpp.Ledger {
	group := gpp.Group{Floor: unit.Floor, Reservation: unit.Reservation}
	for _, m := range unit.Members {
		demand := m.Demand
		if m.Home == node.Name {
			demand.Measured = m.Measured
		}
		for _, build := range m.Implementations {
			if build.Processors == nil || build.Processors[0] == node.Platform.Hardware.ProcessorName {
				if demand.Floor == nil {
					demand.Floor = gpp.Optional(build.Cores)
				}
				if demand.MemoryMB == 0 {
					demand.MemoryMB = build.MemoryMB
				}
				break
			}
		}
		group.Members = append(group.Members, demand)
	}
	return node.GPP.Charge(group)
}

func zoneOf(n neighbour) string {
	if n.Role.Label == "" {
		return n.on.Name
	}
	return n.on.Labels[n.Role.Label]
}

func getAlong(all []neighbour) bool {
	for i, a := range all {
		if a.resident {
			continue
		}
		count, atMost := 0, len(all)
		for j, b := range all {
			if a.on == b.on && i != j && (slices.Contains(a.Excludes, b.Key) || slices.Contains(b.Excludes, a.Key)) {
				return false
			}
			if a.on == b.on && i != j && slices.ContainsFunc(a.Ports, func(port api.SocketPort) bool { return slices.Contains(b.Ports, port) }) {
				return false
			}
			if a.on != b.on && a.mesh != "" && a.mesh == b.mesh && !a.on.corba {
				return false
			}
			if a.Role != nil && b.Role != nil && a.Role.Group == b.Role.Group && a.Role.Label == b.Role.Label && zoneOf(a) == zoneOf(b) {
				count, atMost = count+1, min(atMost, b.Role.AtMost)
			}
		}
		if count > atMost || a.Role != nil && zoneOf(a) == "" {
			return false
		}
	}
	return true
}

// grade is what the solver promises to minimise, moves first.
type grade struct{ moves, cut int }

func gradeOf(p Problem, chosen []string) (g grade) {
	for i, unit := range p.Units {
		for _, m := range unit.Members {
			if m.Home != "" && m.Home != chosen[i] {
				g.moves++
			}
		}
	}
	for _, e := range p.Edges {
		if owner := p.Units[e.A].Owner; owner == p.Units[e.B].Owner && owner.Strategy == Together && chosen[e.A] != chosen[e.B] {
			g.cut += e.Weight
		}
	}
	return g
}

// bruteForce returns the best grade of any valid assignment, or nil.
func bruteForce(p Problem) *grade { return bruteForceWhere(p, func([]string) bool { return true }) }

func bruteForceWhere(p Problem, also func(chosen []string) bool) (best *grade) {
	var try func(chosen []string)
	try = func(chosen []string) {
		if len(chosen) < len(p.Units) {
			for _, node := range p.Nodes {
				try(append(chosen, node.Name))
			}
		} else if g := gradeOf(p, chosen); (best == nil || g.moves < best.moves || g.moves == best.moves && g.cut < best.cut) && valid(p, chosen) && also(chosen) {
			best = &g
		}
	}
	try(make([]string, 0, len(p.Units)))
	return best
}
