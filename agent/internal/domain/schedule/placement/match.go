package placement

import (
	"maps"
	"reflect"
	"slices"
)

// match is the nodes that suit some units, whatever their state and load.
type match struct {
	// sample is a unit that it was worked out for.
	sample  *Unit
	classes []bool
	// nodes is nil if all the nodes of those classes suit.
	nodes []bool
	size  int
}

func (m *match) suits(n int, class int32) bool {
	return m.classes[class] && (m.nodes == nil || m.nodes[n])
}

// matchOf works out each match once, for all the units that ask the same of a node.
func (s *solver) matchOf(u *Unit, o *owner) *match {
	for i := len(o.matches) - 1; i >= 0; i-- {
		if m := o.matches[i]; u.asksTheSameAs(m.sample) {
			return m
		}
	}
	m := &match{sample: u, classes: make([]bool, len(s.classes))}
	for c, class := range s.classes {
		m.classes[c] = u.classMismatch(class.sample.Machine).Cause == CauseNone
	}
	if dependsOnLocation := slices.ContainsFunc(u.Members, func(m Member) bool { return m.dependsOnLocation() }); dependsOnLocation || o.position != nil {
		m.nodes = make([]bool, len(s.nodes))
		for n := range m.nodes {
			m.nodes[n] = o.mayUse(n) && m.classes[s.capacities[n].class] && (!dependsOnLocation || u.suitsLocation(s.nodes[n].Machine))
		}
	}
	s.measure(m)
	o.matches = append(o.matches, m)
	return m
}

func (u *Unit) suitsLocation(machine *Machine) bool {
	for _, m := range u.Members {
		if _, cause := m.missingLabel(machine); cause != CauseNone || m.unreachablePeer(machine) != nil {
			return false
		}
	}
	return true
}

func (u *Unit) asksTheSameAs(other *Unit) bool {
	if len(u.Members) != len(other.Members) || !sameEntries(u.Requires, other.Requires) {
		return false
	}
	for i := range u.Members {
		if a, b := u.Members[i].Needs, other.Members[i].Needs; a != b && !askTheSame(a, b) {
			return false
		}
	}
	return true
}

// sameEntries is maps.Equal, which takes long even for empty maps.
func sameEntries(a, b map[string]string) bool { return len(a)+len(b) == 0 || maps.Equal(a, b) }

func askTheSame(a, b *Needs) bool {
	return a.OS == b.OS && slices.Equal(a.Processors, b.Processors) && a.roleLabel() == b.roleLabel() &&
		slices.Equal(a.Peers, b.Peers) && sameEntries(a.Labels, b.Labels) &&
		(!a.needsFullKey() && !b.needsFullKey() ||
			a.SecretsOf == b.SecretsOf && slices.Equal(a.Mounts, b.Mounts) && reflect.DeepEqual(&a.Setup, &b.Setup) && reflect.DeepEqual(a.Implementations, b.Implementations))
}

// intersect returns the nodes that are in all of the matches.
func (s *solver) intersect(matches []*match) *match {
	if len(matches) == 1 {
		return matches[0]
	}
	all := &match{}
	for _, m := range matches {
		all.classes, all.nodes = both(all.classes, m.classes), both(all.nodes, m.nodes)
	}
	s.measure(all)
	return all
}

// both narrows set in place. A nil set has everything.
func both(set, other []bool) []bool {
	if set == nil {
		return slices.Clone(other)
	}
	for i, in := range other {
		set[i] = set[i] && in
	}
	return set
}

func (s *solver) measure(m *match) {
	for c, class := range s.classes {
		if m.nodes == nil && m.classes[c] {
			m.size += class.size
		}
	}
	for n, in := range m.nodes {
		if in && m.classes[s.capacities[n].class] {
			m.size++
		}
	}
}
