package placement

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
)

// constraints are the rules of an item that depend on which other components are on a node or near it:
// anti-affinity, fixed ports, roles, CORBA links, resource requests and tuners. A new rule of that sort adds a field here,
// and its state to occupancy.
type constraints struct {
	// keys are those of the members that someone excludes, in the order of their names.
	keys []excludedKey
	// excludes has a bit for each key that the members must not share a node with.
	excludes big.Int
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

// excludedKey is the key of a component that another excludes. Comparing bits is much faster than comparing names.
type excludedKey struct {
	name string
	bit  int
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
			isExcluded := s.occupancy.isExcluded(m.Key)
			asks := s.resourceRequests != nil && s.resourceRequests[u][i] != nil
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
			reason := s.addConstraints(t, m)
			if reason != "" && t.conflict == nil {
				t.conflict = &conflict{u, m.Name, reason}
			}
		}
	}
	return t
}

// addConstraints adds those of a member to t, and says why it cannot be with those added before.
func (s *solver) addConstraints(t *constraints, m *Member) (reason string) {
	own := s.occupancy.apartFrom(m.AntiAffinity)
	if key, found := own.firstExcluded(t); found {
		reason = m.Key + " excludes " + key
	} else if _, found := t.firstExcluded(&own); found {
		reason = t.excluderOf(m.Key) + " excludes " + m.Key
	}
	if port, other, found := firstSharedPort(own.ports, t.ports); found {
		reason = fmt.Sprintf("%s and %s both listen on %s", other.holder, port.holder, port.SocketPort)
	}
	for _, key := range own.keys {
		i, known := slices.BinarySearchFunc(t.keys, key, func(a, b excludedKey) int { return strings.Compare(a.name, b.name) })
		if !known {
			t.keys = slices.Insert(t.keys, i, key)
		}
	}
	t.excludes.Or(&t.excludes, &own.excludes)
	t.excluders, t.ports = append(t.excluders, own.excluders...), append(t.ports, own.ports...)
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
	return slices.Equal(t.keys, other.keys) && t.excludes.Cmp(&other.excludes) == 0 && slices.Equal(t.ports, other.ports) &&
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

// keepsApart reports whether there could be another item that this one clashes with. t may be nil.
func (t *constraints) keepsApart() bool {
	return t != nil && len(t.keys)+len(t.excluders)+len(t.ports) > 0
}

// clashes reports whether an exclusion or a fixed port keeps two items off the same node.
func (t *constraints) clashes(other *constraints) bool {
	_, excludes := t.firstExcluded(other)
	_, excluded := other.firstExcluded(t)
	if excludes || excluded || len(t.ports) == 0 {
		return excludes || excluded
	}
	_, _, sharesPort := firstSharedPort(t.ports, other.ports)
	return sharesPort
}

// firstExcluded returns the first of the other's keys that t excludes.
func (t *constraints) firstExcluded(other *constraints) (string, bool) {
	for _, key := range other.keys {
		if t.excludes.Bit(key.bit) == 1 {
			return key.name, true
		}
	}
	return "", false
}

// shares reports whether the item takes part in something that others may use up: a mesh, a role,
// resource providers or radios. t may be nil.
func (t *constraints) shares() bool {
	return t != nil && len(t.meshes)+len(t.roles)+len(t.resourceRequests)+len(t.requesters) > 0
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
