package domain

import (
	"fmt"
	"slices"

	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

// misfit is why a claim cannot be placed.
type misfit struct {
	api.Problem
	// unit is the one at fault, if one is.
	unit *placement.Unit
	// crowded is set if what others hold stands in the way.
	crowded bool
}

// solve places subjects together, and returns their layouts by claim key.
// A misfit is worded for the first of them.
func (v *view) solve(subjects ...subject) (map[string]layout, *misfit) {
	p, m := v.problem(subjects...)
	if m != nil {
		return nil, m
	}
	solution, refusal, ok := v.runSolver(p)
	if !ok {
		return nil, &misfit{}
	}
	if refusal != nil {
		m := &misfit{Problem: api.Problem{Message: refusal.String()}, unit: &refusal.Unit, crowded: refusal.Cause >= placement.CauseBusy && !refusal.OutOfBudget}
		if refusal.Cause == placement.CauseResources && len(v.held(nil)) == 0 {
			m.crowded = false
		}
		if holders := v.describeHolders(refusal, subjects); holders != "" {
			m.Message += "\n\n" + holders
		}
		if first := v.d.proposed(subjects[0].Proposal, layout{}); refusal.Unit.Owner.Name == first.key() {
			m.Path = first.faultPath(refusal)
		}
		return nil, m
	}
	layouts := map[string]layout{}
	for i, unit := range p.Units {
		at, begun := layouts[unit.Owner.Name]
		if !begun {
			at = layout{api.Placement{}, api.Holdings{}}
			layouts[unit.Owner.Name] = at
		}
		for m, member := range unit.Members {
			if at.Placement[member.Name] = solution.Nodes[i]; len(member.Request.Resources) > 0 {
				at.Holdings[member.Name] = solution.Holdings[i][m]
			}
		}
	}
	for key, at := range api.Sorted(layouts) {
		if !holdingsFit(at.Holdings) {
			return nil, &misfit{Problem: api.Problem{Path: api.Path{"components"}, Message: fmt.Sprintf(
				"the list of the resources and devices that %s would hold is longer than the limit of %d MiB on a request", key, api.MaxRequestBytes>>20)}}
		}
	}
	return layouts, nil
}

// place finds the best layout of one proposal.
func (v *view) place(p api.Proposal) (layout, *misfit) {
	s := subject{Proposal: p, pins: v.finishedJobs(p)}
	if at, found := v.placeWithUsers(p); found {
		return at, nil
	}
	key := claimKey(p.Kind, p.Name)
	layouts, m := v.solve(s)
	if hasThrottled(p.Waveform) {
		stays := func(at layout) bool { return v.d.proposed(p, layout{}).moves(at.Placement) == 0 }
		hopeful := *v
		hopeful.allRun = true
		// A queued job that has been crowded out is to move, though it could hope to stay.
		if all, misfit := hopeful.solve(s); misfit == nil && stays(all[key]) && (m != nil || stays(layouts[key])) {
			return all[key], nil
		}
	}
	return layouts[key], m
}

// check tests one layout, by the same rules that would have chosen it.
func (v *view) check(p api.Proposal, at layout) *misfit {
	layouts, m := v.solve(subject{Proposal: p, pins: at})
	if m == nil && !layouts[claimKey(p.Kind, p.Name)].equal(at) {
		return &misfit{Problem: api.Problem{Message: "the placement does not give each component one node and what it asks for there, and each collocation the same node"}}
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
	unadmitted := 0
	for _, node := range problem.Nodes {
		if node.Closed == notAdmitted {
			unadmitted++
		}
	}
	if unadmitted == 0 {
		return nil
	}
	specs := imaginedSpecs(problem.Units, unadmitted)
	admitted := len(problem.Nodes)
	for _, node := range problem.Nodes[:admitted] {
		if node.Closed == notAdmitted {
			for _, spec := range api.Sorted(specs) {
				spec.Name = node.Name
				imagined := node
				imagined.Closed, imagined.Machine = "", placement.NewMachine(spec, v.site(node.Name).facts())
				problem.Nodes = append(problem.Nodes, imagined)
			}
		}
	}
	if len(problem.Nodes) == admitted {
		return nil
	}
	problem.Nodes = slices.DeleteFunc(problem.Nodes, func(n placement.Node) bool { return n.Closed == notAdmitted })
	solution, _, _ := v.runSolver(problem)
	names := slices.DeleteFunc(slices.Clone(solution.Nodes), func(name string) bool { return v.site(name).node != nil })
	slices.Sort(names)
	return slices.Compact(names)
}

// imaginedSpecs returns each rh_node that one of the units would want. Every agent
// without one is tried with each, so it returns none if that would cost too much:
// the result only adds advice to a refusal.
func imaginedSpecs(units []placement.Unit, agents int) map[string]api.NodeSpec {
	const nodeBytes, budget = 1 << 10, 8 << 20
	specs, bytes := map[string]api.NodeSpec{}, 0
	for i, unit := range units {
		if i > 0 && unit.Members[0].Needs == units[i-1].Members[0].Needs {
			continue // it is a replica of the one before
		}
		labels := unit.Members[0].Labels
		key := api.FormatPairs(unit.Requires) + ";" + api.FormatPairs(labels)
		bytes += len(key)
		_, known := specs[key]
		if !known {
			specs[key] = api.NodeSpec{DeployerRequires: unit.Requires, Labels: labels}
			bytes += agents * (nodeBytes + len(key))
		}
		if bytes > budget {
			return nil
		}
	}
	return specs
}
