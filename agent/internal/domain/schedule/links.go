package schedule

import (
	"cmp"
	"fmt"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// undecidedPeer returns a linked waveform whose placement is not known yet, or "".
func (v *View) undecidedPeer(a api.Assembly) string {
	for _, l := range a.Links {
		if _, other, crosses := state.Crossing(l); crosses && v.plan.deferred[other.Waveform] {
			return other.Waveform
		}
		for _, end := range []api.End{l.Uses, l.Provides} {
			if name, _ := v.FindService(end); v.plan.deferred[name] {
				return name
			}
		}
	}
	return ""
}

// outerLink is a link to another waveform or to a service, seen from the component that has it.
type outerLink struct {
	key  string
	peer api.End
}

// outerLinksOf returns those of a waveform, by component. spec may be nil.
func outerLinksOf(spec *api.WaveformSpec) map[string][]outerLink {
	links := map[string][]outerLink{}
	for _, l := range api.Value(spec, api.WaveformSpec{}).Links() {
		own, other, crosses := state.Crossing(l)
		if l.Uses.IsService() {
			own, other, crosses = l.Provides, l.Uses, true
		} else if l.Provides.IsService() {
			own, other, crosses = l.Uses, l.Provides, true
		}
		if crosses {
			links[own.Component] = append(links[own.Component], outerLink{l.Key, other})
		}
	}
	return links
}

// findPeers tells the unit's members where their peers in other waveforms are. A peer
// that is among the subjects has no node yet, and is left to joinMeshes.
func (v *View) findPeers(unit *placement.Unit, links map[string][]outerLink, subjects []Subject) *Misfit {
	for i := range unit.Members {
		member := &unit.Members[i]
		for _, l := range links[member.Name] {
			if componentAmong(subjects, l.peer) != "" {
				continue
			}
			find := v.nodeOfExternal
			if l.peer.IsService() {
				find = v.nodeOfService
			}
			node, err := find(l.peer)
			if err != nil {
				return &Misfit{Problem: api.Problem{Path: api.Path{"connections"}, Message: fmt.Sprintf("connection %s of %s: %v", l.key, member.Name, err)}}
			}
			member.Peers = append(member.Peers, v.NodeInfo(node).Machine)
		}
	}
	return nil
}

// componentAmong returns "WAVEFORM/COMPONENT" for an external port of one of the subjects, and otherwise "".
func componentAmong(subjects []Subject, end api.End) string {
	for _, s := range subjects {
		if s.Waveform != nil && s.Name == end.Waveform && externalComponent(*s.Waveform, end.Port) != "" {
			return s.Waveform.Qualified(externalComponent(*s.Waveform, end.Port))
		}
	}
	return ""
}

// externalComponent returns the REDHAWK component that has an external port, or "".
func externalComponent(spec api.WaveformSpec, port string) string {
	return api.Value(spec.Assembly, api.Assembly{}).Ports[port].Component
}

// joinMeshes has the solver keep in reach of each other the linked components of waveforms that are placed together.
func joinMeshes(units []placement.Unit, subjects []Subject) {
	if len(subjects) < 2 {
		return
	}
	needs, pinned := map[string]*placement.Needs{}, map[string]bool{}
	for _, unit := range units {
		for _, m := range unit.Members {
			needs[m.Key], pinned[m.Key] = m.Needs, unit.Pin != ""
		}
	}
	for _, s := range subjects {
		for _, l := range api.Value(s.Waveform, api.WaveformSpec{}).Links() {
			own, other, _ := state.Crossing(l)
			a, b := s.Waveform.Qualified(own.Component), componentAmong(subjects, other)
			if needs[a] == nil || needs[b] == nil || pinned[a] && pinned[b] {
				continue
			}
			joined, absorbed := cmp.Or(needs[a].Mesh, a), cmp.Or(needs[b].Mesh, b)
			needs[a].Mesh, needs[b].Mesh = joined, joined
			for _, n := range needs {
				if n.Mesh == absorbed {
					n.Mesh = joined
				}
			}
		}
	}
}

// NearNeighbours improves on the layout that a subject would get alone, if that is out of reach of waveforms
// which are linked to it. It looks for one that they reach, or have room to follow to, and that moves no more.
//
// They cannot hold the subject back. Terraform plans them later, and they may be about to move as well.
func (v *View) NearNeighbours(s Subject, alone state.Layout) state.Layout {
	if s.Waveform == nil || !slices.ContainsFunc(v.linksTo(s.Name), func(l inboundLink) bool { return !v.reaches(l, *s.Waveform, alone.Placement) }) {
		return alone
	}
	layouts, m := v.Solve(v.withNeighbours(s)...)
	workload := v.sch.proposedWorkload(s.Proposal, state.Layout{})
	joint := layouts[workload.Key()]
	if m != nil || workload.Moves(joint.Placement) > workload.Moves(alone.Placement) || v.leavers(s.Proposal, joint.Placement) > v.leavers(s.Proposal, alone.Placement) {
		return alone
	}
	return joint
}

// withNeighbours returns s and all that would move with it: the waveforms that are linked to it, however
// indirectly, and those which they are linked to and which have to leave their node in any case.
func (v *View) withNeighbours(s Subject) []Subject {
	subjects, seen := []Subject{s}, map[string]bool{s.Name: true}
	add := func(alloc *state.Allocation) {
		if !seen[alloc.Name()] {
			_, planned := v.plan.ByKey[alloc.Key()]
			seen[alloc.Name()], subjects = true, append(subjects, v.displaced(alloc, func(string, string) bool { return !planned }))
		}
	}
	for i := 0; i < len(subjects); i++ {
		for _, l := range v.linksTo(subjects[i].Name) {
			add(l.from)
		}
		for _, l := range subjects[i].Waveform.Links() {
			_, other, _ := state.Crossing(l)
			if peer := v.latest(api.KindWaveform, other.Waveform); peer != nil && v.leavers(api.Proposal{Spec: peer.Spec}, peer.Placement) > 0 {
				add(peer)
			}
		}
	}
	return subjects
}

// inboundLink is a CORBA connection that a component of another waveform has to an external port.
type inboundLink struct {
	from                 *state.Allocation
	key, component, port string
}

func (v *View) linksTo(waveform string) (links []inboundLink) {
	for _, alloc := range v.neighbours(waveform) {
		for _, l := range alloc.Waveform.Links() {
			if own, other, _ := state.Crossing(l); other.Waveform == waveform {
				links = append(links, inboundLink{alloc, l.Key, own.Component, other.Port})
			}
		}
	}
	return links
}

// reaches reports whether a link's own end, where it is, can reach a waveform with that placement.
func (v *View) reaches(l inboundLink, spec api.WaveformSpec, at api.Placement) bool {
	node := at[externalComponent(spec, l.port)]
	return node == "" || v.nodesReach(node, l.from.Placement[l.component])
}

func (v *View) nodesReach(a, b string) bool {
	return placement.Reaches(v.NodeInfo(a).Machine, v.NodeInfo(b).Machine)
}

// checkConnectionIDs refuses an id that a running waveform, which the view keeps,
// has on the same outside port. The two would take the connection from each other.
func (v *View) checkConnectionIDs(spec api.WaveformSpec) *api.Error {
	for _, l := range spec.Links() {
		if l.Uses.Component != "" || l.Uses.Request != "" {
			continue
		}
		holders := v.sch.waveformsWith(func(other *state.Version) bool {
			return other.Spec.Name != spec.Name && slices.ContainsFunc(other.Spec.Links(), func(theirs api.Link) bool {
				return theirs.Uses == l.Uses && theirs.ID == l.ID
			})
		})
		if i := slices.IndexFunc(holders, func(key string) bool { return len(v.allocations(key)) > 0 }); i >= 0 {
			return api.Errorf(api.CodeExists, "The %s has a connection with the id %q on the same port. Give one of them another id, "+
				"or if this one is to take its place, destroy that first.", holders[i], l.ID).At("connections")
		}
	}
	return nil
}

func (v *View) nodeOfExternal(end api.End) (string, error) {
	peer := v.latest(api.KindWaveform, end.Waveform)
	if peer == nil {
		return "", noWaveform(end.Waveform)
	}
	if _, plain := peer.Waveform.ExternalPorts[end.Port]; plain {
		return "", fmt.Errorf("%s is no CORBA port, so only a component with a command can be connected to it", end.Label())
	}
	ports := api.Value(peer.Waveform.Assembly, api.Assembly{}).Ports
	if _, exists := ports[end.Port]; !exists {
		return "", fmt.Errorf("waveform %s has no external port %.80q; it has [%s]", end.Waveform, end.Port, state.JoinKeys(ports))
	}
	return peer.Placement[ports[end.Port].Component], nil
}

func noWaveform(name string) error {
	return fmt.Errorf("there is no waveform %.80q. If it is in this configuration, refer to it as rh_waveform.NAME.name, so that it is planned first", name)
}

func (sch *Scheduler) waveformsWith(match func(*state.Version) bool) []string {
	var keys []string
	for name, w := range api.Sorted(sch.Waveforms.Rows) {
		if slices.ContainsFunc(w.Versions(), match) {
			keys = append(keys, state.ResourceKey(api.KindWaveform, name))
		}
	}
	return keys
}
