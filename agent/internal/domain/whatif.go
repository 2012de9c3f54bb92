package domain

import (
	"maps"

	"terraform-provider-rh/internal/api"
)

// whatIf places the waveforms of a valid question together, as a plan would. It leaves no memo.
func (d *Core) whatIf(q api.Question, attempt *Attempt) (api.Verdict, error) {
	attempt.problems = 0
	asked := map[string]subject{}
	for i, spec := range q.Waveforms {
		p := api.Proposal{Kind: api.KindWaveform, Name: spec.Name, Spec: api.Spec{Waveform: &q.Waveforms[i]}}
		asked[claimKey(p.Kind, p.Name)] = subject{Proposal: p}
	}
	v := d.viewAhead()
	v.attempt, v.without = attempt, map[string]bool{}
	for _, name := range q.Without {
		if !v.knows(name) {
			return api.Verdict{}, api.Errorf(api.CodeInvalid, "there is no node %.80q to take out.%s Joined agents: %s.", name, v.suggestNode(name), joinKeys(d.agents.rows)).At("without_nodes")
		}
		v.without[name] = true
	}
	for key, s := range asked {
		s.Prior = d.ref(s.Kind, s.Name)
		s.pins = v.finishedJobs(s.Proposal)
		asked[key] = s
	}
	for node := range v.without {
		for key, stakes := range v.on(node) {
			if _, replaced := asked[key]; !replaced {
				asked[key] = v.displaced(stakes[0], func(_, node string) bool { return v.without[node] })
			}
		}
	}
	// Nothing is said to fit on a node that is down, though what runs there is not moved unasked.
	for _, s := range d.allSites() {
		v.without[s.name] = v.without[s.name] || s.down()
	}
	var subjects []subject
	for _, s := range api.Sorted(asked) {
		subjects = append(subjects, s)
	}
	verdict := v.verdict(subjects)
	if attempt.NeedsSolve() {
		return api.Verdict{}, ErrUnfinished
	}
	for _, spec := range q.Waveforms {
		if unknown := v.describeUnknownNodes(spec.Nodes); unknown != "" {
			verdict.Warnings = append(verdict.Warnings, unknownNodeWarning(claimKey(api.KindWaveform, spec.Name), unknown, api.Path{"waveforms", spec.Name, "nodes"}))
		}
	}
	return verdict, nil
}

// displaced lets only those parts of a claim move that are to.
func (v *view) displaced(st *stake, moves func(part, node string) bool) subject {
	s := subject{Proposal: api.Proposal{Kind: st.kind(), Name: st.name(), Prior: v.d.ref(st.kind(), st.name()), Spec: st.Spec}, pins: layout{maps.Clone(st.Placement), st.Holdings}, excused: true}
	maps.DeleteFunc(s.pins.Placement, moves)
	maps.Copy(s.pins.Placement, v.finishedJobs(s.Proposal).Placement)
	return s
}

func (v *view) verdict(subjects []subject) api.Verdict {
	verdict := api.Verdict{Fits: true, Placements: map[string]api.Placement{}, Reservations: api.Placement{}}
	if len(subjects) == 0 {
		return verdict
	}
	placements, m := v.solve(subjects...)
	if m != nil {
		if verdict.Fits, verdict.Reason = false, m.Message; m.unit != nil {
			verdict.Reason = "in " + m.unit.Owner.Name + ", " + m.Message
		}
		return verdict
	}
	for _, s := range subjects {
		at := placements[claimKey(s.Kind, s.Name)].Placement
		if verdict.Moves += v.d.proposed(s.Proposal, layout{}).moves(at); s.Waveform != nil {
			verdict.Placements[s.Name] = at
		} else {
			maps.Copy(verdict.Reservations, at)
		}
	}
	return verdict
}
