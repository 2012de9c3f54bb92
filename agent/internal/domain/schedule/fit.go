package schedule

import (
	"fmt"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// Misfit is why a workload cannot be placed.
type Misfit struct {
	api.Problem
	// unit is the one at fault, if one is.
	unit *placement.Unit
	// crowded is set if what others hold stands in the way.
	crowded bool
	// forTuner is set if what it lacks is a tuner or a device.
	forTuner bool
}

// Solve places subjects together, and returns their layouts by workload key.
// A misfit is worded for the first of them.
func (v *View) Solve(subjects ...Subject) (map[string]state.Layout, *Misfit) {
	p, m := v.Problem(subjects...)
	if m != nil {
		return nil, m
	}
	for {
		layouts, m := v.solve(p, subjects)
		if m != nil || !p.AsksForRadios() || !v.ruleOutOverdrawn(p, layouts) {
			return layouts, m
		}
	}
}

func (v *View) solve(p placement.Problem, subjects []Subject) (map[string]state.Layout, *Misfit) {
	solution, refusal, ok := v.runSolver(p)
	if !ok {
		return nil, &Misfit{}
	}
	if refusal != nil {
		return nil, v.misfitOf(refusal, subjects)
	}
	m := v.checkReservedRoom(subjects, p.Units, solution.Nodes)
	if m != nil {
		return nil, m
	}
	layouts := map[string]state.Layout{}
	for i, unit := range p.Units {
		at, begun := layouts[unit.Owner.Name]
		if !begun {
			at = state.Layout{Placement: api.Placement{}, Holdings: api.Holdings{}}
			layouts[unit.Owner.Name] = at
		}
		for m, member := range unit.Members {
			at.Placement[member.Name] = solution.Nodes[i]
			if len(member.Request.Resources) > 0 {
				at.Holdings[member.Name] = solution.Holdings[i][m]
			}
			if member.KeepsTuners {
				at.Holdings[member.Name] = at.Holdings[member.Name].WithTuners(member.HadTuners)
			} else if len(member.Tuners) > 0 {
				at.Holdings[member.Name] = at.Holdings[member.Name].WithTuners(solution.Tuners[i][m])
			}
		}
	}
	for key, at := range api.Sorted(layouts) {
		if !holdingsFit(at.Holdings) {
			return nil, &Misfit{Problem: api.Problem{Path: api.Path{"components"}, Message: fmt.Sprintf(
				"the list of the resources and devices that %s would hold is longer than the limit of %d MiB on a request", key, api.MaxRequestBytes>>20)}}
		}
	}
	return layouts, nil
}

// misfitOf words a refusal of the solver for the first of the subjects.
func (v *View) misfitOf(refusal *placement.Refusal, subjects []Subject) *Misfit {
	m := &Misfit{Problem: api.Problem{Message: refusal.String()}, unit: &refusal.Unit, crowded: refusal.Cause >= placement.CauseBusy && !refusal.OutOfBudget}
	m.forTuner = refusal.Cause == placement.CauseTuner
	if refusal.Cause == placement.CauseResources && len(v.Held(nil)) == 0 {
		m.crowded = false
	}
	if holders := v.describeHolders(refusal, subjects); holders != "" {
		m.Message += "\n\n" + holders
	}
	if first := v.sch.proposedWorkload(subjects[0].Proposal, state.Layout{}); refusal.Unit.Owner.Name == first.Key() {
		m.Path = faultPath(first, refusal)
	}
	return m
}

// place finds the best layout of one proposal.
func (v *View) place(p api.Proposal) (state.Layout, *Misfit) {
	s := Subject{Proposal: p, Pins: v.finishedJobs(p)}
	if at, found := v.placeWithUsers(p); found {
		return at, nil
	}
	key := state.ResourceKey(p.Kind, p.Name)
	layouts, m := v.Solve(s)
	if state.HasThrottled(p.Waveform) {
		stays := func(at state.Layout) bool { return v.sch.proposedWorkload(p, state.Layout{}).Moves(at.Placement) == 0 }
		hopeful := *v
		hopeful.allRun = true
		// Prefer a layout with room for all jobs at once, unless that moves something or keeps a queued job that has to move.
		if all, misfit := hopeful.Solve(s); misfit == nil && stays(all[key]) && (m != nil || stays(layouts[key])) {
			return all[key], nil
		}
	}
	if m != nil {
		return state.Layout{}, m
	}
	return v.NearNeighbours(s, layouts[key]), nil
}

// check is Check for one proposal.
func (v *View) check(p api.Proposal, at state.Layout) *Misfit {
	return v.Check(Subject{Proposal: p, Pins: at})
}

// Check tests subjects whose Pins are whole layouts, by the same rules that would have
// chosen them. It leaves the solver no choice, and so needs no search.
func (v *View) Check(subjects ...Subject) *Misfit {
	incomplete := &Misfit{Problem: api.Problem{Message: "the placement does not give each component one node and what it asks for there, and each collocation the same node"}}
	subjects = slices.Clone(subjects)
	for i := range subjects {
		subjects[i].pinsAllReplicas = true
	}
	p, m := v.Problem(subjects...)
	if m != nil {
		return m
	}
	if leavesAChoice(p) {
		return incomplete
	}
	layouts, m := v.solve(p, subjects)
	if m == nil && slices.ContainsFunc(subjects, func(s Subject) bool { return !layouts[state.ResourceKey(s.Kind, s.Name)].Equal(s.Pins) }) {
		return incomplete
	}
	return m
}

// unadmittedThatWouldDo returns the agents that have joined but have no rh_node, if giving them one would make p fit.
func (v *View) unadmittedThatWouldDo(p api.Proposal) []string {
	problem, m := v.Problem(Subject{Proposal: p})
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
				imagined.Closed, imagined.Machine = "", placement.NewMachine(spec, v.NodeInfo(node.Name).Facts())
				problem.Nodes = append(problem.Nodes, imagined)
			}
		}
	}
	if len(problem.Nodes) == admitted {
		return nil
	}
	problem.Nodes = slices.DeleteFunc(problem.Nodes, func(n placement.Node) bool { return n.Closed == notAdmitted })
	problem.Budget = placement.ShortBudget
	solution, _, _ := v.runSolver(problem)
	names := slices.DeleteFunc(slices.Clone(solution.Nodes), func(name string) bool { return v.NodeInfo(name).Node != nil })
	slices.Sort(names)
	return slices.Compact(names)
}

// imaginedSpecs makes up an rh_node that suits each of the units, to try on the agents that have none. It returns
// nothing if there would be too many combinations to try, since the result only adds advice to a refusal.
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
