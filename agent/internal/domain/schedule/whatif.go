package schedule

import (
	"maps"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// WhatIf places the waveforms of a valid question together, as a plan would. It leaves no memo.
func (sch *Scheduler) WhatIf(q api.Question, attempt *Attempt) (api.Verdict, error) {
	asked := map[string]Subject{}
	for i, spec := range q.Waveforms {
		p := api.Proposal{Kind: api.KindWaveform, Name: spec.Name, Spec: api.Spec{Waveform: &q.Waveforms[i]}}
		asked[state.ResourceKey(p.Kind, p.Name)] = Subject{Proposal: p}
	}
	v := sch.ProjectedView().For(attempt)
	v.without = map[string]bool{}
	for _, name := range q.Without {
		if !v.knows(name) {
			return api.Verdict{}, api.Errorf(api.CodeInvalid, "there is no node %.80q to take out.%s Joined agents: %s.", name, v.suggestNode(name), state.JoinKeys(sch.Agents.Rows)).At("without_nodes")
		}
		v.without[name] = true
	}
	for key, s := range asked {
		s.Prior = sch.Ref(s.Kind, s.Name)
		s.Pins = v.finishedJobs(s.Proposal)
		asked[key] = s
	}
	for node := range v.without {
		for key, allocations := range v.on(node) {
			if _, replaced := asked[key]; !replaced {
				asked[key] = v.displaced(allocations[0], func(_, node string) bool { return v.without[node] })
			}
		}
	}
	// Nothing may be placed on a node that is down. What runs there already is moved only if the question asks for that.
	for _, s := range sch.AllNodes() {
		v.without[s.Name] = v.without[s.Name] || s.Down()
	}
	var subjects []Subject
	for _, s := range api.Sorted(asked) {
		subjects = append(subjects, s)
	}
	verdict := v.verdict(subjects)
	if attempt.NeedsSolve() {
		return api.Verdict{}, ErrUnfinished
	}
	for _, spec := range q.Waveforms {
		if unknown := v.describeUnknownNodes(spec.Nodes); unknown != "" {
			verdict.Warnings = append(verdict.Warnings, unknownNodeWarning(state.ResourceKey(api.KindWaveform, spec.Name), unknown, api.Path{"waveforms", spec.Name, "nodes"}))
		}
	}
	return verdict, nil
}

// displaced returns a subject in which only the parts that moves picks are free to move.
func (v *View) displaced(alloc *state.Allocation, moves func(part, node string) bool) Subject {
	s := Subject{Proposal: api.Proposal{Kind: alloc.Kind(), Name: alloc.Name(), Prior: v.sch.Ref(alloc.Kind(), alloc.Name()), Spec: alloc.Spec}, Pins: state.Layout{Placement: maps.Clone(alloc.Placement), Holdings: alloc.Holdings}, MayStayAsIs: true}
	maps.DeleteFunc(s.Pins.Placement, moves)
	maps.Copy(s.Pins.Placement, v.finishedJobs(s.Proposal).Placement)
	return s
}

func (v *View) verdict(subjects []Subject) api.Verdict {
	verdict := api.Verdict{Fits: true, Placements: map[string]api.Placement{}, Reservations: api.Placement{}, TunerPlacements: map[string]map[string]string{}}
	if len(subjects) == 0 {
		return verdict
	}
	placements, m := v.Solve(subjects...)
	if m != nil {
		verdict.Fits, verdict.Reason = false, m.Message
		if m.unit != nil {
			verdict.Reason = "in " + m.unit.Owner.Name + ", " + m.Message
		}
		return verdict
	}
	for _, s := range subjects {
		at := placements[state.ResourceKey(s.Kind, s.Name)].Placement
		verdict.Moves += v.sch.proposedWorkload(s.Proposal, state.Layout{}).Moves(at)
		if s.Waveform != nil {
			verdict.Placements[s.Name] = at
			if s.Waveform.AsksForRadios() {
				verdict.TunerPlacements[s.Name] = placements[state.ResourceKey(s.Kind, s.Name)].Holdings.TunerPlacement()
			}
		} else {
			maps.Copy(verdict.Reservations, at)
		}
	}
	return verdict
}
