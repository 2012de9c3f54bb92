package domain

import (
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

const notAdmitted = "has joined but has no rh_node"

// solverNode has no charges yet.
func (v *view) solverNode(s *site, replacing bool) placement.Node {
	return placement.Node{Machine: s.machine, GPP: s.capacity(v.calm), Closed: v.closed(s), Leaving: v.leaving(s, replacing)}
}

// closed says why a node takes no new work, or is empty.
func (v *view) closed(s *site) string {
	switch {
	case s.agent == nil:
		return "has not joined"
	case s.node == nil:
		return notAdmitted
	case s.node.Retired:
		return "takes no new work, as its rh_node is destroyed"
	case s.undecided() != "":
		return "is not known until apply"
	case api.Value(s.node.Spec.Cordon, false):
		return "is cordoned"
	case s.draining():
		return "is being drained"
	case v.calm:
	case s.agent.Down:
		return "is down"
	case !v.connected(s):
		return "is not connected"
	case v.d.abandonedOn[s.name] != nil:
		return "is still ending its stale copies"
	}
	return ""
}

// leaving says why what is on a node should go elsewhere, or is empty. replacing is
// set for waveforms that do not wait for a node that is down.
func (v *view) leaving(s *site, replacing bool) string {
	switch {
	case v.without[s.name]:
		return "is taken out"
	case s.fenced():
		return "is fenced"
	case s.agent == nil && v.books.on[s.name] != nil:
		return "has been forgotten"
	case s.agent == nil: // it is yet to join
	case replacing && s.lost():
		return "is down"
	// A node that is down could not confirm the stop that has to come first.
	case s.draining() && !s.down():
		return "is being drained"
	}
	return ""
}

// allReplace reports whether the subjects are waveforms with on_node_loss = "replace",
// and perhaps their reservations.
func allReplace(subjects []subject) bool {
	return slices.ContainsFunc(subjects, func(s subject) bool { return s.Waveform != nil }) &&
		!slices.ContainsFunc(subjects, func(s subject) bool { return s.Waveform != nil && !s.Waveform.Replaces() })
}

// leavers counts the parts that at has on nodes which they should leave.
func (v *view) leavers(p api.Proposal, at api.Placement) int {
	count, replacing := 0, allReplace([]subject{{Proposal: p}})
	for _, node := range at {
		if v.leaving(v.site(node), replacing) != "" {
			count++
		}
	}
	return count
}

// finishedJobs pins the parts that have finished on a node which is being left, since
// a move would run them again. One that is to be changed would run again anyway.
func (v *view) finishedJobs(p api.Proposal) layout {
	pins, w := layout{api.Placement{}, api.Holdings{}}, v.d.waveforms.rows[p.Name]
	if p.Waveform == nil || w == nil || w.Current == nil || w.Ref.ID != p.Prior.ID || v.leavers(p, w.Current.Placement) == 0 {
		return pins
	}
	finished := func(part string) bool {
		in, name := w.Instances[w.Current.Instances[part]], api.ComponentName(part)
		return in != nil && in.Status.State == api.StateFinished && v.leaving(v.site(in.Node), p.Waveform.Replaces()) != "" &&
			sameJSON(w.Current.Spec.Components[name], p.Waveform.Components[name]) && w.Current.Spec.SourceHashes[name] == p.Waveform.SourceHashes[name]
	}
	for _, unit := range w.claim(w.Current).units() {
		if !slices.ContainsFunc(unit.Members, func(m placement.Member) bool { return !finished(m.Name) }) {
			for _, m := range unit.Members {
				pins.Placement[m.Name], pins.Holdings[m.Name] = m.Home, m.Holding
			}
		}
	}
	return pins
}

// placeWithUsers takes a reservation that has to leave to where its users can follow.
func (v *view) placeWithUsers(p api.Proposal) (layout, bool) {
	if old, exists := v.d.replaced(p); p.Reservation == nil || !exists || v.leavers(p, old.Placement) == 0 {
		return layout{}, false
	}
	subjects := []subject{{Proposal: p}}
	for _, stakes := range api.Sorted(maps.Collect(v.about(uses(p.Kind, p.Name)))) {
		subjects = append(subjects, v.displaced(stakes[0], func(part, _ string) bool { return stakes[0].Waveform.Reservation(api.ComponentName(part)) == p.Name }))
	}
	layouts, m := v.solve(subjects...)
	return layouts[claimKey(p.Kind, p.Name)], m == nil
}

// placeLeaving is solve for one subject, but a unit that should leave its node and
// can run nowhere else stays there. It also returns why, for each of those.
func (v *view) placeLeaving(s subject) (at layout, stranded []*misfit, m *misfit) {
	replacing := allReplace([]subject{s})
	for {
		var placements map[string]layout
		if placements, m = v.solve(s); m == nil {
			return placements[claimKey(s.Kind, s.Name)], stranded, nil
		}
		if m.unit == nil || m.unit.Members[0].Home == "" || s.pins.Placement[m.unit.Members[0].Name] != "" || v.leaving(v.site(m.unit.Members[0].Home), replacing) == "" {
			return layout{}, nil, m
		}
		s.pins.Placement[m.unit.Members[0].Name], stranded = m.unit.Members[0].Home, append(stranded, m)
	}
}
