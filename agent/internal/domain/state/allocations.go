package state

import (
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// Allocation is what a placed workload takes up, node by node.
type Allocation struct {
	Workload
	ByNode map[string][]placement.Unit
	// topics are the keys under which the index lists it. A topic names something that other workloads look up, such as a
	// role or a licence pool.
	topics    []string
	Throttled bool
}

// The kinds of topic. Each is followed by a name.
const (
	TopicExcludes = "excludes "
	TopicRole     = "role "
	TopicPort     = "listens on "
	TopicLinks    = "links "
	// TopicResources is a topic by itself.
	TopicResources = "holds"
)

// TopicUses is the topic of the users of a reservation, a filer, a licence pool or a secret.
func TopicUses(kind api.Kind, name string) string { return "uses " + ResourceKey(kind, name) }

// NewAllocation groups a placed workload's units by node, and lists its topics.
func NewAllocation(c Workload) *Allocation {
	s := &Allocation{Workload: c, ByNode: map[string][]placement.Unit{}}
	var last *placement.Needs
	for _, unit := range c.Units() {
		if node, placed := c.Placement[unit.Members[0].Name]; placed {
			s.ByNode[node] = append(s.ByNode[node], c.withoutLost(unit)...)
		}
		if unit.Reservation != "" && !unit.IsReservation {
			s.topics = append(s.topics, TopicUses(api.KindReservation, unit.Reservation))
		}
		for _, m := range unit.Members {
			if m.Needs == last {
				continue
			}
			for _, key := range m.Excludes {
				waveform, _ := api.SplitQualified(key)
				s.topics = append(s.topics, TopicExcludes+waveform)
			}
			last = m.Needs
			for _, port := range m.Ports {
				s.topics = append(s.topics, TopicPort+port.String())
			}
			if m.Role != nil {
				s.topics = append(s.topics, TopicRole+m.Role.Group)
			}
		}
	}
	if c.Waveform != nil {
		s.Throttled = HasThrottled(c.Waveform)
		for _, component := range c.Waveform.Components {
			for _, pool := range PoolsOf(component.Job) {
				s.topics = append(s.topics, TopicUses(pool.Kind, pool.Name))
			}
			for _, use := range component.SecretUses() {
				s.topics = append(s.topics, TopicUses(api.KindSecret, use.Ref.Spec().Name), TopicUsesVersion(use.Ref))
			}
		}
		s.topics = append(s.topics, deviceTopics(*c.Waveform)...)
		for _, connection := range c.Waveform.Connections {
			if peer, crosses := connection.Peer(); crosses {
				s.topics = append(s.topics, TopicLinks+peer.Waveform)
			}
		}
		for _, l := range c.Waveform.Links() {
			if _, other, crosses := Crossing(l); crosses {
				s.topics = append(s.topics, TopicLinks+other.Waveform)
			}
		}
	}
	if len(c.Holdings) > 0 {
		s.topics = append(append(s.topics, TopicResources), radioTopics(c.Holdings)...)
	}
	slices.Sort(s.topics)
	s.topics = slices.Compact(s.topics)
	return s
}

// withoutLost returns the unit with only its members that are not lost, or nothing if all are.
func (c Workload) withoutLost(unit placement.Unit) []placement.Unit {
	if c.Lost != nil {
		unit.Members = slices.DeleteFunc(slices.Clone(unit.Members), func(m placement.Member) bool { return c.Lost[m.Name] })
	}
	if len(unit.Members) == 0 {
		return nil
	}
	return []placement.Unit{unit}
}

// AllocationIndex holds allocations by their workloads' keys. A waveform in a roll-out has two, one for
// each version.
type AllocationIndex struct {
	ByKey map[string][]*Allocation
	// The keys are grouped by node, and by topic.
	ByNode, ByTopic Groups
	Charges         map[string]CachedCharge
}

// CachedCharge is the sum of the charges on a node. It is valid while the node's Session has the same
// Version.
type CachedCharge struct {
	gpp.Ledger
	Changes int
}

// NewAllocationIndex returns an empty index.
func NewAllocationIndex() *AllocationIndex {
	return &AllocationIndex{ByKey: map[string][]*Allocation{}, ByNode: Groups{}, ByTopic: Groups{}, Charges: map[string]CachedCharge{}}
}

// Set replaces the allocations under a key, or with nil removes them.
func (b *AllocationIndex) Set(key string, allocations []*Allocation) {
	b.index(key, Groups.remove)
	b.ByKey[key] = allocations
	if allocations == nil {
		delete(b.ByKey, key)
	}
	b.index(key, Groups.add)
}

func (b *AllocationIndex) index(key string, change func(g Groups, group, key string)) {
	for _, s := range b.ByKey[key] {
		for node := range s.ByNode {
			change(b.ByNode, node, key)
			delete(b.Charges, node)
		}
		for _, topic := range s.topics {
			change(b.ByTopic, topic, key)
		}
	}
}

// UsersOf returns the keys of the workloads that use a node, a reservation, a filer, a licence pool or a secret.
func (db *DB) UsersOf(kind api.Kind, name string) []string {
	db.RefreshAllocations()
	if kind == api.KindNode {
		return slices.Sorted(maps.Keys(db.Held.ByNode[name]))
	}
	return slices.Sorted(maps.Keys(db.Held.ByTopic[TopicUses(kind, name)]))
}

// RefreshAllocations brings Held and Projected up to date with the records that have changed.
func (db *DB) RefreshAllocations() {
	for key, changed := range db.staleAllocations {
		var held, projected []*Allocation
		if r := db.Reservations.Rows[changed.Name]; changed.Kind == api.KindReservation && r != nil {
			held = []*Allocation{NewAllocation(r.Workload())}
			projected = held
		} else if w := db.Waveforms.Rows[changed.Name]; changed.Kind == api.KindWaveform && w != nil {
			held, projected = w.allocations()
		}
		if !slices.Equal(held, db.Held.ByKey[key]) || !slices.Equal(projected, db.Projected.ByKey[key]) {
			for _, alloc := range slices.Concat(db.Held.ByKey[key], held) {
				for node := range alloc.ByNode {
					db.invalidateNode(node)
				}
			}
			db.Held.Set(key, held)
			db.Projected.Set(key, projected)
			db.Generation++
		}
	}
	clear(db.staleAllocations)
}

// allocations returns what w holds now, and what it will hold after its roll-out. The pointers stay the
// same for as long as its versions do.
func (w *Waveform) allocations() (held, projected []*Allocation) {
	target := w.Target()
	if r := w.Rollout; r != nil && target != nil && target == r.Found {
		target = r.Next
	}
	for _, v := range w.Versions() {
		if v.allocation == nil || v.allocatedBeside != w.Current {
			v.allocation, v.allocatedBeside = NewAllocation(w.Workload(v)), w.Current
		}
		held = append(held, v.allocation)
		if v == target {
			projected = []*Allocation{v.allocation}
		}
	}
	return held, projected
}

// WaveformsOn returns those with a version, and so perhaps instances, on a node.
func (db *DB) WaveformsOn(node string) []*Waveform {
	db.RefreshAllocations()
	var waveforms []*Waveform
	for key := range api.Sorted(db.Held.ByNode[node]) {
		if spec := db.Held.ByKey[key][0].Waveform; spec != nil {
			waveforms = append(waveforms, db.Waveforms.Rows[spec.Name])
		}
	}
	return waveforms
}
