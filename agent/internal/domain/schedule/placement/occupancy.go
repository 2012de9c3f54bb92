package placement

import "slices"

// occupancy is the state that constraints are tested against: the residents, and the
// items placed so far. Items may leave in any order.
type occupancy struct {
	fleet *fleet
	// excludedKeys numbers every key that a member or a resident excludes.
	excludedKeys map[string]int
	// occupants has the constraints of what is on each node. It is nil until there are any.
	occupants [][]*constraints
	groups    map[Role]*group
	zonings   []*zones
	meshes    map[string]*mesh
	// allocator is nil if no member has a resource request.
	allocator *allocator
	// radios is nil if no member asks for a tuner or a device.
	radios *radios
}

// mesh is REDHAWK components that are linked, directly or through others. It is
// either whole on one node, or wholly on nodes that have a corba_address, so the
// first node that it is put on decides where the rest may go.
type mesh struct {
	placed int
	first  *Machine
}

func (o *occupancy) meshNamed(name string) *mesh {
	if o.meshes[name] == nil {
		put(&o.meshes, name, &mesh{})
	}
	return o.meshes[name]
}

func (m *mesh) admits(machine *Machine) bool { return m.placed == 0 || Reaches(m.first, machine) }

func (o *occupancy) markExcluded(keys []string) {
	for _, key := range keys {
		_, known := o.excludedKeys[key]
		if !known {
			put(&o.excludedKeys, key, len(o.excludedKeys))
		}
	}
}

func (o *occupancy) isExcluded(key string) bool {
	if o.excludedKeys == nil {
		return false
	}
	_, is := o.excludedKeys[key]
	return is
}

// apartFrom returns the exclusions and the fixed ports of one component as constraints.
func (o *occupancy) apartFrom(c AntiAffinity) constraints {
	t := constraints{ports: portsOf(c)}
	if bit, isExcluded := o.excludedKeys[c.Key]; isExcluded {
		t.keys = []excludedKey{{c.Key, bit}}
	}
	for _, key := range c.Excludes {
		t.excludes.SetBit(&t.excludes, o.excludedKeys[key], 1)
	}
	if len(c.Excludes) > 0 {
		t.excluders = []AntiAffinity{c}
	}
	return t
}

// addResidents adds the residents.
func (o *occupancy) addResidents(residents []Resident) {
	for _, r := range residents {
		o.markExcluded(r.Excludes)
		n := o.fleet.find(r.Machine.Name)
		if n != nowhere {
			o.occupy(new(o.apartFrom(r.AntiAffinity)), n)
		}
		if r.Role != nil {
			o.groupOf(r.Role).addResident(r, n)
		}
	}
}

func (o *occupancy) occupy(t *constraints, n int) {
	if o.occupants == nil {
		o.occupants = make([][]*constraints, len(o.fleet.nodes))
	}
	o.occupants[n] = append(o.occupants[n], t)
}

func (o *occupancy) on(n int) []*constraints {
	if o.occupants == nil {
		return nil
	}
	return o.occupants[n]
}

// admits reports whether a node can take an item, given what is placed.
func (o *occupancy) admits(t *constraints, n int) bool {
	return t.conflict == nil && (!t.keepsApart() || !slices.ContainsFunc(o.on(n), t.clashes)) && o.hasShareFor(t, n)
}

// hasShareFor is the part of admits that tests meshes, roles, resource providers and radios.
func (o *occupancy) hasShareFor(t *constraints, n int) bool {
	for _, m := range t.meshes {
		if !m.admits(o.fleet.nodes[n].Machine) {
			return false
		}
	}
	for _, role := range t.roles {
		if !role.hasRoom(n) {
			return false
		}
	}
	return (len(t.resourceRequests) == 0 || o.allocator.admits(t, n)) &&
		(len(t.requesters) == 0 || !o.radios.started || o.radios.Admits(t.requesters, n))
}

// competes reports whether an item on node at may be why hasShareFor refuses t on node n.
func (t *constraints) competes(n int, other *constraints, at int) bool {
	inSameZone := func(role roleUsage) bool {
		zones := role.group.zones.of
		return zones[n] == zones[at] && slices.ContainsFunc(other.roles, func(r roleUsage) bool { return r.group == role.group })
	}
	if slices.ContainsFunc(t.roles, inSameZone) {
		return true
	}
	if at != n {
		return slices.ContainsFunc(t.meshes, func(m *mesh) bool { return slices.Contains(other.meshes, m) })
	}
	return len(t.resourceRequests) > 0 && len(other.resourceRequests) > 0 || len(t.requesters) > 0 && len(other.requesters) > 0
}

// violation words why a node does not admit an item, resource requests and tuners aside. It is zero if it does.
func (o *occupancy) violation(t *constraints, n int) Mismatch {
	machine := o.fleet.nodes[n].Machine
	for _, m := range t.meshes {
		if !m.admits(machine) {
			return unreachable("", machine, m.first)
		}
	}
	for _, other := range o.on(n) {
		if own, held, found := firstSharedPort(t.ports, other.ports); found {
			return Mismatch{Cause: CausePort, need: own.String(), offer: "has " + held.holder + " on that port"}
		}
		if key, found := t.firstExcluded(other); found {
			return Mismatch{Cause: CauseExclusion, need: "a node without " + key, offer: "has " + key}
		}
		if key, found := other.firstExcluded(t); found {
			offer := "has " + other.excluderOf(key) + ", which excludes it"
			return Mismatch{Cause: CauseExclusion, need: "a node where nothing excludes " + key, offer: offer}
		}
	}
	for _, role := range t.roles {
		if !role.hasRoom(n) {
			return role.violation(n, machine)
		}
	}
	return Mismatch{}
}

func (o *occupancy) enter(t *constraints, n int) {
	o.occupy(t, n)
	if len(t.resourceRequests) > 0 {
		o.allocator.enter(t, n)
	}
	if len(t.requesters) > 0 {
		o.radios.Enter(t.requesters, n)
	}
	for _, role := range t.roles {
		role.take(role.group.zones.of[n])
	}
	for _, m := range t.meshes {
		m.placed++
		if m.placed == 1 {
			m.first = o.fleet.nodes[n].Machine
		}
	}
}

func (o *occupancy) leave(t *constraints, n int) {
	o.occupants[n] = without(o.occupants[n], t)
	if len(t.resourceRequests) > 0 {
		o.allocator.leave(t, n)
	}
	if len(t.requesters) > 0 {
		o.radios.Leave(t.requesters)
	}
	for _, role := range t.roles {
		role.giveBack(role.group.zones.of[n])
	}
	for _, m := range t.meshes {
		m.placed--
	}
}

// alike reports whether two nodes of one class answer all constraints the same, and
// would go on to if they traded what is yet to be placed on them.
func (o *occupancy) alike(a, b int) bool {
	return len(o.on(a))+len(o.on(b)) == 0 && (o.radios == nil || !o.radios.HasRadios(a) && !o.radios.HasRadios(b)) &&
		(o.allocator == nil || o.fleet.nodes[a].providers().Likeness() == o.fleet.nodes[b].providers().Likeness()) &&
		!slices.ContainsFunc(o.zonings, func(z *zones) bool { return z.label != "" && z.of[a] != z.of[b] })
}

// spent returns the work that testing resource requests and tuners has taken since it was last called.
func (o *occupancy) spent() int { return o.allocator.spent() + o.radios.spent() }

// gaveUp reports whether such a test has run out of steps. It may then have refused what is possible, so no refusal is proven.
func (o *occupancy) gaveUp() bool {
	return o.allocator != nil && o.allocator.gaveUp || o.radios != nil && o.radios.GaveUp()
}
