package schedule

import (
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

const notAdmitted = "has joined but has no rh_node"

// solverNode describes a node to the solver, without its charges.
func (v *View) solverNode(s *state.NodeInfo, replacing bool) placement.Node {
	return placement.Node{Machine: s.Machine, GPP: s.Capacity(v.ignoreLoad), Closed: v.closed(s), Leaving: v.leaving(s, replacing)}
}

// closed says why a node takes no new work, or is empty.
func (v *View) closed(s *state.NodeInfo) string {
	switch {
	case s.Agent == nil:
		return "has not joined"
	case s.Node == nil:
		return notAdmitted
	case s.Node.Retired:
		return "takes no new work, as its rh_node is destroyed"
	case s.Undecided() != "":
		return "is not known until apply"
	case api.Value(s.Node.Spec.Cordon, false):
		return "is cordoned"
	case s.Draining():
		return "is being drained"
	case v.ignoreLoad && !v.heedsContact:
	case s.Agent.Down:
		return "is down"
	case !v.Connected(s):
		return "is not connected"
	case v.sch.AbandonedOn[s.Name] != nil:
		return "is still ending its stale copies"
	}
	return ""
}

// leaving says why a node is being vacated, as for a drain or a fence, or returns "". replacing is set for waveforms
// with on_node_loss = "replace", which also leave a node that is lost.
func (v *View) leaving(s *state.NodeInfo, replacing bool) string {
	switch {
	case v.without[s.Name]:
		return "is taken out"
	case s.Fenced():
		return "is fenced"
	case s.Agent == nil && v.base.ByNode[s.Name] != nil:
		return "has been forgotten"
	case s.Agent == nil: // It has yet to join.
	case replacing && s.Lost():
		return "is down"
	// A node that is down could not confirm the stop that has to come first.
	case s.Draining() && !s.Down():
		return "is being drained"
	}
	return ""
}

// allReplace reports whether the subjects are waveforms with on_node_loss = "replace",
// and perhaps their reservations.
func allReplace(subjects []Subject) bool {
	return slices.ContainsFunc(subjects, func(s Subject) bool { return s.Waveform != nil }) &&
		!slices.ContainsFunc(subjects, func(s Subject) bool { return s.Waveform != nil && !s.Waveform.Replaces() })
}

// leavers counts the parts that a placement puts on nodes which are being vacated.
func (v *View) leavers(p api.Proposal, at api.Placement) int {
	count, replacing := 0, allReplace([]Subject{{Proposal: p}})
	for _, node := range at {
		if v.leaving(v.NodeInfo(node), replacing) != "" {
			count++
		}
	}
	return count
}

// finishedJobs pins the parts on a node which is being left that have finished, or that have restart =
// "never" and have been launched, since they cannot go on elsewhere. One that is to be changed would run
// again anyway. A collocation is pinned if all its members are such, or if one of them still runs.
func (v *View) finishedJobs(p api.Proposal) state.Layout {
	pins, w := state.Layout{Placement: api.Placement{}, Holdings: api.Holdings{}}, v.sch.Waveforms.Rows[p.Name]
	if p.Waveform == nil || w == nil || w.Current == nil || w.Ref.ID != p.Prior.ID || v.leavers(p, w.Current.Placement) == 0 {
		return pins
	}
	stays := func(m placement.Member) bool {
		in, name := w.InstanceOf(w.Current, m.Name), api.ComponentName(m.Name)
		return in != nil && in.Status.State != api.StateNodeDown && (in.Status.State == api.StateFinished || in.Policy.Restart == api.RestartNever && in.WasLaunched()) &&
			v.leaving(v.NodeInfo(in.Node), p.Waveform.Replaces()) != "" && (p.Waveform.Nodes == nil || slices.Contains(p.Waveform.Nodes, in.Node)) &&
			sameComponent(&w.Current.Spec, p.Waveform, name)
	}
	for _, unit := range w.Workload(w.Current).Units() {
		allStay := !slices.ContainsFunc(unit.Members, func(m placement.Member) bool { return !stays(m) })
		if allStay || slices.ContainsFunc(unit.Members, func(m placement.Member) bool { return stays(m) && w.InstanceOf(w.Current, m.Name).MayRun() }) {
			for _, m := range unit.Members {
				pins.Placement[m.Name], pins.Holdings[m.Name] = m.Home, w.Current.Holdings[m.Name]
			}
		}
	}
	return pins
}

// placeWithUsers takes a reservation that has to leave to where its users can follow.
func (v *View) placeWithUsers(p api.Proposal) (state.Layout, bool) {
	if old, exists := v.sch.replacedWorkload(p); p.Reservation == nil || !exists || v.leavers(p, old.Placement) == 0 {
		return state.Layout{}, false
	}
	subjects := []Subject{{Proposal: p}}
	for _, allocations := range api.Sorted(maps.Collect(v.About(state.TopicUses(p.Kind, p.Name)))) {
		subjects = append(subjects, v.displaced(allocations[0], func(part, _ string) bool {
			return allocations[0].Waveform.Reservation(api.ComponentName(part)) == p.Name
		}))
	}
	layouts, m := v.Solve(subjects...)
	return layouts[state.ResourceKey(p.Kind, p.Name)], m == nil
}

// PlaceLeaving is Solve for one subject, but a unit that should leave its node and
// can run nowhere else stays there. It also returns why, for each of those.
//
// Each such unit takes a solve of its own, so a call that is repeated resumes where it was interrupted.
func (v *View) PlaceLeaving(s Subject) (at state.Layout, stranded []*Misfit, m *Misfit) {
	a, replacing, homes := v.attempt, allReplace([]Subject{s}), v.sch.proposedWorkload(s.Proposal, state.Layout{}).Homes
	keepAtHome := func(m *Misfit) bool {
		part := m.unit.Members[0].Name
		stays := homes[part] != "" && s.Pins.Placement[part] == "" && v.leaving(v.NodeInfo(homes[part]), replacing) != ""
		if stays {
			s.Pins.Placement[part], stranded = homes[part], append(stranded, m)
		}
		return stays
	}
	for _, known := range a.stranded {
		keepAtHome(known)
	}
	for first := a.problems; ; {
		a.stranded, a.problems = stranded, first+len(stranded)
		layouts, m := v.Solve(s)
		if m == nil {
			return layouts[state.ResourceKey(s.Kind, s.Name)], stranded, nil
		}
		kept := m.unit != nil && keepAtHome(m)
		if !kept {
			return state.Layout{}, nil, m
		}
	}
}
