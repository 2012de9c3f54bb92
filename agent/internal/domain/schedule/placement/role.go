package placement

import (
	"cmp"
	"fmt"
	"slices"
)

// zones numbers the sets of nodes that share a value of one label. Without a
// label, each node is a zone.
type zones struct {
	label   string
	of      []int32
	byValue map[string]int32
}

func (z *zones) per() string { return cmp.Or(z.label, "node") }

func (o *occupancy) zonesBy(label string) *zones {
	if i := slices.IndexFunc(o.zonings, func(z *zones) bool { return z.label == label }); i >= 0 {
		return o.zonings[i]
	}
	z := &zones{label: label, of: make([]int32, len(o.fleet.nodes)), byValue: map[string]int32{}}
	for n := range z.of {
		value, has := o.fleet.nodes[n].Labels[label]
		zone, known := z.byValue[value]
		switch {
		case label == "":
			zone = int32(n)
		case !has:
			zone = nowhere
		case !known:
			zone, z.byValue[value] = int32(n), int32(n)
		}
		z.of[n] = zone
	}
	o.zonings = append(o.zonings, z)
	return z
}

// group is the components whose roles have one Group and Label.
type group struct {
	name  string
	zones *zones
	// limits has the AtMost of each component in a zone, the lowest first.
	limits map[int32][]int
}

func (o *occupancy) groupOf(r *Role) *group {
	key := Role{Group: r.Group, Label: r.Label}
	if o.groups[key] == nil {
		put(&o.groups, key, &group{r.Group, o.zonesBy(r.Label), map[int32][]int{}})
	}
	return o.groups[key]
}

// addResident counts a resident, whose node n may be nowhere in the problem.
func (g *group) addResident(r Resident, n int) {
	zone, counts := int32(n), n != nowhere
	if g.zones.label != "" {
		value, has := r.Machine.Labels[g.zones.label]
		zone, counts = g.zones.byValue[value]
		counts = counts && has
	}
	if counts {
		roleUsage{g, 1, r.Role.AtMost}.take(zone)
	}
}

// roleUsage is an item's members in one group, and the lowest of their limits.
type roleUsage struct {
	group         *group
	count, atMost int
}

// occupied returns how many of the group are in a node's zone, and how many may be.
func (s roleUsage) occupied(n int) (count, atMost int) {
	limits := s.group.limits[s.group.zones.of[n]]
	if len(limits) == 0 {
		return 0, s.atMost
	}
	return len(limits), min(s.atMost, limits[0])
}

func (s roleUsage) hasRoom(n int) bool {
	count, atMost := s.occupied(n)
	return count+s.count <= atMost
}

func (s roleUsage) take(zone int32) {
	limits := s.group.limits[zone]
	for range s.count {
		after, _ := slices.BinarySearch(limits, s.atMost+1)
		limits = slices.Insert(limits, after, s.atMost)
	}
	s.group.limits[zone] = limits
}

func (s roleUsage) giveBack(zone int32) {
	limits := s.group.limits[zone]
	after, _ := slices.BinarySearch(limits, s.atMost+1)
	s.group.limits[zone] = slices.Delete(limits, after-s.count, after)
}

func (s roleUsage) violation(n int, m *Machine) Mismatch {
	count, atMost := s.occupied(n)
	offer := fmt.Sprintf("has %d", count)
	if label := s.group.zones.label; label != "" {
		offer = fmt.Sprintf("is in %s=%s, which has %d", label, m.Labels[label], count)
	}
	if atMost < s.atMost {
		offer += fmt.Sprintf(", one of which allows only %d", atMost)
	}
	need := fmt.Sprintf("a place in role %s (at most %d per %s)", s.group.name, s.atMost, s.group.zones.per())
	return Mismatch{Cause: CauseRole, need: need, offer: offer}
}
