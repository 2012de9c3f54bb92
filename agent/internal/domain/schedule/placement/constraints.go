package placement

import (
	"fmt"
	"slices"

	"terraform-provider-rh/internal/api"
)

// constraints are the rules of an item that depend on which other components are on a node or near it:
// anti-affinity, fixed ports, roles, CORBA links, resource requests and tuners. A new rule of that sort adds a field here,
// and its state to occupancy.
type constraints struct {
	// keys name the members, and excludes the components that they must not share a node with. Both are
	// sorted, and keys has only those that someone excludes.
	keys, excludes []string
	// excluders are the members that excludes comes from.
	excluders        []AntiAffinity
	ports            []heldPort
	roles            []roleUsage
	meshes           []*mesh
	resourceRequests []*resourceRequest
	// requesters are the members that ask for tuners, as radios knows them.
	requesters []int
	radios     *radios
	// conflict is set if the item's own members cannot share a node.
	conflict *conflict
}

type conflict struct {
	unit           int
	member, reason string
}

// constraintsOf sums up the constraints of units that share a node. It is nil if they have none.
func (s *solver) constraintsOf(units []int) *constraints {
	var t *constraints
	for _, u := range units {
		for i := range s.units[u].Members {
			m := &s.units[u].Members[i]
			isExcluded, asks := s.occupancy.excludedKeys[m.Key], s.resourceRequests != nil && s.resourceRequests[u][i] != nil
			if !isExcluded && !asks && len(m.Excludes)+len(m.Ports)+len(m.Tuners) == 0 && m.Role == nil && m.Mesh == "" {
				continue
			}
			if t == nil {
				t = &constraints{}
			}
			if asks {
				t.resourceRequests = append(t.resourceRequests, s.resourceRequests[u][i])
			}
			if len(m.Tuners) > 0 {
				t.radios, t.requesters = s.occupancy.radios, append(t.requesters, s.occupancy.radios.requesterOf[[2]int{u, i}])
			}
			reason := s.addConstraints(t, m, isExcluded)
			if reason != "" && t.conflict == nil {
				t.conflict = &conflict{u, m.Name, reason}
			}
		}
	}
	return t
}

// addConstraints adds those of a member to t, and says why it cannot be with those added before.
func (s *solver) addConstraints(t *constraints, m *Member, isExcluded bool) (reason string) {
	excludes := sorted(m.Excludes)
	if key, found := firstShared(excludes, t.keys); found {
		reason = m.Key + " excludes " + key
	} else if _, found := slices.BinarySearch(t.excludes, m.Key); found {
		reason = t.excluderOf(m.Key) + " excludes " + m.Key
	}
	if len(m.Excludes) > 0 {
		t.excluders = append(t.excluders, m.AntiAffinity)
	}
	if isExcluded {
		t.keys = union(t.keys, []string{m.Key})
	}
	t.excludes = union(t.excludes, excludes)
	ports := portsOf(m.AntiAffinity)
	if own, other, found := firstSharedPort(ports, t.ports); found {
		reason = fmt.Sprintf("%s and %s both listen on %s", other.holder, own.holder, own.SocketPort)
	}
	t.ports = append(t.ports, ports...)
	if m.Mesh != "" {
		t.meshes = including(t.meshes, s.occupancy.meshNamed(m.Mesh))
	}
	if m.Role != nil {
		role := t.addRole(s.occupancy.groupOf(m.Role), m.Role.AtMost)
		if role.count > role.atMost {
			reason = fmt.Sprintf("%d of them have role %s, which allows %d per %s", role.count, m.Role.Group, role.atMost, role.group.zones.per())
		}
	}
	return reason
}

func (t *constraints) excluderOf(key string) string {
	return t.excluders[slices.IndexFunc(t.excluders, func(c AntiAffinity) bool { return slices.Contains(c.Excludes, key) })].Key
}

func (t *constraints) addRole(g *group, atMost int) roleUsage {
	i := slices.IndexFunc(t.roles, func(s roleUsage) bool { return s.group == g })
	if i < 0 {
		i, t.roles = len(t.roles), append(t.roles, roleUsage{group: g, atMost: atMost})
	}
	t.roles[i] = roleUsage{g, t.roles[i].count + 1, min(t.roles[i].atMost, atMost)}
	return t.roles[i]
}

func (t *constraints) equal(other *constraints) bool {
	if t == nil || other == nil {
		return t == other
	}
	return slices.Equal(t.keys, other.keys) && slices.Equal(t.excludes, other.excludes) && slices.Equal(t.ports, other.ports) &&
		slices.Equal(t.roles, other.roles) && slices.Equal(t.meshes, other.meshes) &&
		slices.EqualFunc(t.resourceRequests, other.resourceRequests, (*resourceRequest).fitsAs) &&
		slices.EqualFunc(t.requesters, other.requesters, func(a, b int) bool { return t.radios.Interchangeable(a, b) })
}

// countable reports whether filling the nodes one by one places as many items
// with these constraints as any other way would. Resource requests do not change that, as they bear
// on one node only.
func (t *constraints) countable() bool {
	return len(t.meshes)+len(t.requesters) == 0 && len(t.roles) <= 1
}

// sorted returns the keys themselves if they are in order, and otherwise a sorted copy.
func sorted(keys []string) []string {
	if slices.IsSorted(keys) {
		return keys
	}
	return slices.Sorted(slices.Values(keys))
}

// union takes two sorted lists, and may change the first.
func union(set, more []string) []string {
	before := len(set)
	for _, key := range more {
		_, found := slices.BinarySearch(set[:before], key)
		if !found {
			set = append(set, key)
		}
	}
	if len(set) > before {
		slices.Sort(set)
	}
	return set
}

// firstShared takes two sorted lists, and reads the whole of only the shorter.
func firstShared(a, b []string) (string, bool) {
	if len(b) < len(a) {
		a, b = b, a
	}
	for _, key := range a {
		_, found := slices.BinarySearch(b, key)
		if found {
			return key, true
		}
	}
	return "", false
}

// heldPort is a fixed port, with the key of the component that listens on it.
type heldPort struct {
	api.SocketPort
	holder string
}

func portsOf(c AntiAffinity) (ports []heldPort) {
	for _, port := range c.Ports {
		ports = append(ports, heldPort{port, c.Key})
	}
	return ports
}

func firstSharedPort(a, b []heldPort) (ofA, ofB heldPort, found bool) {
	for _, port := range a {
		if i := slices.IndexFunc(b, func(other heldPort) bool { return other.SocketPort == port.SocketPort }); i >= 0 {
			return port, b[i], true
		}
	}
	return ofA, ofB, false
}
