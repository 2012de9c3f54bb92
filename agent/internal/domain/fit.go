package domain

import (
	"fmt"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

const notAdmitted = "has joined but has no rh_node"

// misfit is why a claim cannot be placed.
type misfit struct {
	api.Problem
	// crowded is set if what others hold stands in the way.
	crowded bool
}

// subject is something to place. The parts named in pins go to those nodes.
type subject struct {
	api.Proposal
	pins api.Placement
}

// problem turns the placing of subjects in v into the solver's terms.
func (v *view) problem(subjects ...subject) (placement.Problem, *misfit) {
	var claims []claim
	held, placedHere := ledgers{}, map[string]bool{}
	for _, s := range subjects {
		claims = append(claims, v.d.proposed(s.Proposal, nil))
		if old, ok := v.d.replaced(s.Proposal); ok {
			held.merge(v.charges(old), gpp.Ledger.Plus)
		}
		if s.Reservation != nil {
			placedHere[s.Name] = true
		}
	}

	var p placement.Problem
	others := v.chargesWithout(claims...)
	for _, name := range v.nodeNames(claims) {
		p.Nodes = append(p.Nodes, v.solverNode(name, others[name], held[name]))
	}
	for i, s := range subjects {
		for _, unit := range v.units(claims[i]) {
			unit.Pin = s.pins[unit.Members[0].Name]
			if unit.IsReservation {
				v.root(&unit)
			} else if unit.Reservation != "" {
				if m := v.bind(&unit, s, placedHere[unit.Reservation], subjects); m != nil {
					return p, m
				}
			}
			if m := v.findPeers(&unit, s.Spec); m != nil {
				return p, m
			}
			p.Units = append(p.Units, unit)
		}
	}
	return p, nil
}

// nodeNames returns every node that an explanation might have to mention.
func (v *view) nodeNames(claims []claim) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(v.nodes)), maps.Keys(v.d.agents.rows))
	for _, c := range claims {
		if c.Reservation != nil {
			names = append(names, c.Reservation.Nodes...)
		} else {
			names = append(names, c.Waveform.Nodes...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (v *view) solverNode(name string, others, held gpp.Ledger) placement.Node {
	n, admitted := v.nodes[name]
	node := placement.Node{
		Name: name, Platform: v.platform(name), CORBA: n.spec.CORBAAddress != nil, Requires: n.spec.DeployerRequires,
		Facts: v.facts(name), Blacklist: api.Value(n.spec.BlacklistCPUs, ""),
		GPP: v.capacity(name), Others: others, Held: held,
	}
	switch {
	case v.d.agents.rows[name] == nil:
		node.Closed = "has not joined"
	case !admitted:
		node.Closed = notAdmitted
	case n.retired:
		node.Closed = "takes no new work, as its rh_node is destroyed"
	case v.undecided(name) != "":
		node.Closed = "is not known until apply"
	case !v.calm && !v.connected(name):
		node.Closed = "is not connected"
	}
	return node
}

// root keeps a reservation on its node for as long as it may be there, so that
// it changes size in place.
func (v *view) root(unit *placement.Unit) {
	if home := unit.Members[0].Home; home != "" && unit.Pin == "" {
		if unit.Mismatch(new(v.solverNode(home, gpp.Ledger{}, gpp.Ledger{}))).Cause == placement.CauseNone {
			unit.Pin = home
		}
	}
}

// bind gives a collocation the node and the device_requires of its reservation.
func (v *view) bind(unit *placement.Unit, s subject, placedHere bool, subjects []subject) *misfit {
	refuse := func(format string, args ...any) *misfit {
		collocation := *s.Waveform.Components[unit.Members[0].Name].Collocation
		return &misfit{Problem: api.Problem{
			Path:    api.Path{"collocations", collocation, "reservation"},
			Message: fmt.Sprintf("%s needs reservation %s, ", unit.Label, unit.Reservation) + fmt.Sprintf(format, args...),
		}}
	}
	r, exists := v.reservation(unit.Reservation)
	if placedHere {
		i := slices.IndexFunc(subjects, func(s subject) bool { return s.Reservation != nil && s.Name == unit.Reservation })
		r, exists = claim{Spec: subjects[i].Spec}, true
	}
	old, _ := v.d.replaced(s.Proposal)
	node := r.Placement[unit.Reservation]
	switch {
	case !exists:
		return refuse("which does not exist. If it is in this configuration, refer to it as rh_hostcollocation_reservation.NAME.name, so that it is planned first")
	case r.Retired && (old.Waveform == nil || !old.Waveform.Uses(unit.Reservation)):
		return refuse("which is destroyed and takes no new users")
	case len(unit.Requires) > 0 && len(r.Reservation.DeviceRequires) > 0 && !maps.Equal(unit.Requires, r.Reservation.DeviceRequires):
		return refuse("which requires %s, while the collocation requires %s", api.FormatPairs(r.Reservation.DeviceRequires), api.FormatPairs(unit.Requires))
	case placedHere:
	case unit.Candidates != nil && !slices.Contains(unit.Candidates, node):
		return refuse("which is on %s, and that is not among the waveform's nodes", node)
	case unit.Pin != "" && unit.Pin != node:
		return refuse("which is on %s and not on %s", node, unit.Pin)
	default:
		unit.Pin = node
	}
	if len(unit.Requires) == 0 {
		unit.Requires = r.Reservation.DeviceRequires
	}
	return nil
}

// solve places subjects together, and returns their placements by claim key.
// A misfit is worded for the first of them.
func (v *view) solve(subjects ...subject) (map[string]api.Placement, *misfit) {
	p, m := v.problem(subjects...)
	if m != nil {
		return nil, m
	}
	solution, refusal := placement.Solve(p)
	if refusal != nil {
		m := &misfit{Problem: api.Problem{Message: refusal.String()}, crowded: refusal.Cause >= placement.CauseBusy && !refusal.OutOfBudget}
		if first := v.d.proposed(subjects[0].Proposal, nil); refusal.Unit.Owner == first.key() {
			m.Path = first.faultPath(refusal)
		}
		return nil, m
	}
	placements := map[string]api.Placement{}
	for i, unit := range p.Units {
		if placements[unit.Owner] == nil {
			placements[unit.Owner] = api.Placement{}
		}
		for _, member := range unit.Members {
			placements[unit.Owner][member.Name] = solution.Nodes[i]
		}
	}
	return placements, nil
}

// place finds the best placement of one proposal.
func (v *view) place(p api.Proposal) (api.Placement, *misfit) {
	placements, m := v.solve(subject{Proposal: p})
	return placements[claimKey(p.Kind, p.Name)], m
}

// check tests one placement, by the same rules that would have chosen it.
func (v *view) check(p api.Proposal, at api.Placement) *misfit {
	placements, m := v.solve(subject{p, at})
	if m == nil && !maps.Equal(placements[claimKey(p.Kind, p.Name)], at) {
		return &misfit{Problem: api.Problem{Message: "the placement does not give each component one node, and each collocation the same"}}
	}
	return m
}

// unadmittedThatWouldDo returns the joined agents without an rh_node, if p
// could be placed with them.
func (v *view) unadmittedThatWouldDo(p api.Proposal) []string {
	problem, m := v.problem(subject{Proposal: p})
	if m != nil {
		return nil
	}
	// Their deployer_requires are yet to be written, so each is tried with every set.
	sets := map[string]map[string]string{}
	for _, unit := range problem.Units {
		sets[api.FormatPairs(unit.Requires)] = unit.Requires
	}
	for _, node := range problem.Nodes {
		if node.Closed == notAdmitted {
			for _, set := range api.Sorted(sets) {
				node.Closed, node.Requires = "", set
				problem.Nodes = append(problem.Nodes, node)
				node.Closed = notAdmitted
			}
		}
	}
	if len(problem.Nodes) == len(v.nodeNames([]claim{{Spec: p.Spec}})) {
		return nil
	}
	solution, _ := placement.Solve(problem)
	names := slices.DeleteFunc(solution.Nodes, func(name string) bool { _, admitted := v.nodes[name]; return admitted })
	slices.Sort(names)
	return slices.Compact(names)
}
