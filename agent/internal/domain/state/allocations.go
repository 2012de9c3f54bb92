package state

import (
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// Allocation is a claim that has been placed, sorted by node.
type Allocation struct {
	Workload
	ByNode map[string][]placement.Unit
	// topics are those under which others must be able to find it.
	topics    []string
	Throttled bool
}

// The kinds of topic. Each is followed by a name.
const (
	TopicExcludes = "excludes "
	TopicRole     = "role "
	TopicLinks    = "links "
	// TopicResources is a topic by itself.
	TopicResources = "holds"
)

// TopicUses is the topic of the users of a reservation, a filer or a licence pool.
func TopicUses(kind api.Kind, name string) string { return "uses " + ResourceKey(kind, name) }

func NewAllocation(c Workload) *Allocation {
	s := &Allocation{Workload: c, ByNode: map[string][]placement.Unit{}}
	var last *placement.Needs
	for _, unit := range c.Units() {
		if node, placed := c.Placement[unit.Members[0].Name]; placed {
			s.ByNode[node] = append(s.ByNode[node], unit)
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
		}
		for _, l := range c.Waveform.Links() {
			if _, other, crosses := Crossing(l); crosses {
				s.topics = append(s.topics, TopicLinks+other.Waveform)
			}
		}
	}
	if len(c.Holdings) > 0 {
		s.topics = append(s.topics, TopicResources)
	}
	slices.Sort(s.topics)
	s.topics = slices.Compact(s.topics)
	return s
}

// AllocationIndex holds stakes by their claims' keys, with two where a roll-out holds two versions.
type AllocationIndex struct {
	ByKey map[string][]*Allocation
	// The keys are grouped by node, and by topic.
	ByNode, ByTopic Groups
	Charges         map[string]CachedCharge
}

// CachedCharge is what was charged on a node as of so many of its link's changes.
type CachedCharge struct {
	gpp.Ledger
	Changes int
}

func NewAllocationIndex() *AllocationIndex {
	return &AllocationIndex{ByKey: map[string][]*Allocation{}, ByNode: Groups{}, ByTopic: Groups{}, Charges: map[string]CachedCharge{}}
}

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

func (db *DB) UsersOf(kind api.Kind, name string) []string {
	db.RefreshAllocations()
	if kind == api.KindNode {
		return slices.Sorted(maps.Keys(db.Held.ByNode[name]))
	}
	return slices.Sorted(maps.Keys(db.Held.ByTopic[TopicUses(kind, name)]))
}

// RefreshAllocations brings the books up to date with the records.
func (db *DB) RefreshAllocations() {
	for key, changed := range db.staleAllocations {
		var now, ahead []*Allocation
		if r := db.Reservations.Rows[changed.Name]; changed.Kind == api.KindReservation && r != nil {
			now = []*Allocation{NewAllocation(r.Workload())}
			ahead = now
		} else if w := db.Waveforms.Rows[changed.Name]; changed.Kind == api.KindWaveform && w != nil {
			now, ahead = w.allocations()
		}
		if !slices.Equal(now, db.Held.ByKey[key]) || !slices.Equal(ahead, db.Projected.ByKey[key]) {
			for _, alloc := range slices.Concat(db.Held.ByKey[key], now) {
				for node := range alloc.ByNode {
					db.invalidateNode(node)
				}
			}
			db.Held.Set(key, now)
			db.Projected.Set(key, ahead)
			db.Generation++
		}
	}
	clear(db.staleAllocations)
}

// allocations returns the same ones for as long as the versions are the same.
func (w *Waveform) allocations() (now, ahead []*Allocation) {
	target := w.Target()
	if r := w.Rollout; r != nil && target != nil && target == r.Found {
		target = r.Next
	}
	for _, v := range w.Versions() {
		if v.allocation == nil || v.allocatedBeside != w.Current {
			v.allocation, v.allocatedBeside = NewAllocation(w.Workload(v)), w.Current
		}
		now = append(now, v.allocation)
		if v == target {
			ahead = []*Allocation{v.allocation}
		}
	}
	return now, ahead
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
