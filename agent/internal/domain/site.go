package domain

import (
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/inventory"
	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

// site is all that goes by one node's name, in the forms that placement asks for.
type site struct {
	name string
	// agent is nil until one has joined, and node without an rh_node.
	agent *agent
	node  *node
	link  *link
	// planned is set if the rh_node is only in a plan so far, with these values unknown.
	planned bool
	unknown api.Paths

	machine *placement.Machine
	// loaded is its capacity under the load that was reported at loadedAt.
	loaded   *gpp.Node
	loadedAt int
	// rank is its place in the roster.
	rank   int
	tree   *inventory.Tree
	unused *inventory.State
	env    *layer
}

func (d *Core) newSite(name string, n *node) *site {
	s := &site{name: name, agent: d.agents.rows[name], node: n, link: d.links[name]}
	if s.agent != nil || s.link == nil && d.nodes.rows[name] != nil {
		s.link = d.link(name)
	} else if s.link == nil {
		s.link = &link{} // any name can be asked about, and must leave nothing behind
	}
	s.machine = placement.NewMachine(s.spec(), s.facts())
	return s
}

func (d *Core) site(name string) *site {
	s := d.sites[name]
	if s == nil {
		if s = d.newSite(name, d.nodes.rows[name]); s.agent != nil || s.node != nil {
			d.sites[name] = s
		}
	}
	return s
}

// forgetSite is for when a node's rh_node or its facts have changed.
func (d *Core) forgetSite(name string) {
	delete(d.sites, name)
	d.roster = nil
	d.generation++
	d.unsettle(name)
}

// allSites returns the joined and the admitted, in the order of their names.
func (d *Core) allSites() []*site {
	if d.roster == nil {
		names := slices.AppendSeq(slices.Collect(maps.Keys(d.agents.rows)), maps.Keys(d.nodes.rows))
		slices.Sort(names)
		for rank, name := range slices.Compact(names) {
			d.roster = append(d.roster, d.site(name))
			d.roster[rank].rank = rank
		}
		d.offers = make([]offer, len(d.roster))
	}
	return d.roster
}

func (s *site) spec() api.NodeSpec {
	if s.node == nil {
		return api.NodeSpec{Name: s.name}
	}
	return s.node.Spec
}

func (s *site) facts() api.Facts {
	if s.agent == nil {
		return api.Facts{}
	}
	return s.agent.Facts
}

func (s *site) admitted() bool { return s.node != nil && !s.node.Retired }
func (s *site) draining() bool { return s.node != nil && api.Value(s.node.Spec.Drain, false) }
func (s *site) fenced() bool   { return s.node != nil && api.Value(s.node.Spec.Fenced, false) }

// down is also true of an agent that was forgotten.
func (s *site) down() bool { return s.agent == nil || s.agent.Down }

// off is for a node that is down, of which a person has said that it runs nothing.
func (s *site) off() bool { return s.agent == nil || s.agent.Down && s.fenced() }

// lost reports whether the node is down and the fault is not taken to be the domain's.
func (s *site) lost() bool { return s.agent == nil || s.agent.Down && (!s.agent.Doubted || s.fenced()) }

// undecided says why nothing can be said yet of what the node could take, or is empty.
func (s *site) undecided() string {
	switch {
	case !s.planned:
	case s.agent == nil && !s.fenced():
		return "node " + s.name + " has not joined yet"
	case len(s.unknown) > 0 && slices.ContainsFunc(api.NodeDecidingPaths, s.unknown.Touch):
		return "node " + s.name + " has attributes that are not known until apply"
	}
	return ""
}

// capacity leaves out the measured load if calm.
func (s *site) capacity(calm bool) *gpp.Node {
	if calm {
		return gpp.NewNode(s.spec(), s.facts().Hardware, api.Load{})
	}
	if s.loaded == nil || s.loadedAt != s.link.changes {
		s.loaded, s.loadedAt = gpp.NewNode(s.spec(), s.facts().Hardware, s.link.load), s.link.changes
	}
	return s.loaded
}
