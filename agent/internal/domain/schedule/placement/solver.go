package placement

import (
	"sync"

	"terraform-provider-rh/agent/internal/gpp"
)

// solver is the state of one call of Solve.
type solver struct {
	fleet
	perUnit
	pause  func()
	units  []Unit
	owners map[*Owner]*owner
	// lastOwner saves a look-up, as the units of an owner are listed in a row.
	lastOwner *owner
	// resourceRequests has those of each unit, by member. It is nil if there are none.
	resourceRequests [][]*resourceRequest
	// links has the edges of each unit. It is nil if none count.
	links       [][]link
	occupancy   occupancy
	tournaments []tournament
	scale       scale
	// replicaSets are by the Key of their component.
	replicaSets map[string]*replicaSet
	// smallest is a cost that every item's kind reaches.
	smallest gpp.Amount
	budget   budget
}

// perUnit has an entry for each unit in each slice.
type perUnit struct {
	// at is the unit's node.
	at []int
	// The rest is memory for the items, which are too many to allocate one by one.
	items   []item
	order   []*item
	indexes []int
	homes   []option
	kinds   []kind
	costs   []gpp.Amount
}

// idleSolvers lend their memory to the next call. For a large fleet, allocating
// it takes longer than solving.
var idleSolvers = sync.Pool{New: func() any { return &solver{tournaments: make([]tournament, 0, mostTournaments)} }}

func newSolver(p Problem) *solver {
	s, count := idleSolvers.Get().(*solver), len(p.Units)
	s.perUnit = perUnit{
		resized(s.at, count), resized(s.items, count), resized(s.order, count), resized(s.indexes, count), resized(s.homes, count),
		resized(s.kinds, count), resized(s.costs, count),
	}
	s.units, s.budget, s.occupancy.fleet = p.Units, budgetOf(p), &s.fleet

	needsFullKey, needsResources, needsTuners := false, false, false
	var last *Needs
	for u := range p.Units {
		for i := range p.Units[u].Members {
			m := &p.Units[u].Members[i]
			if m.Needs != last {
				last, needsFullKey, needsResources = m.Needs, needsFullKey || m.needsFullKey(), needsResources || m.asks()
				needsTuners = needsTuners || len(m.Tuners) > 0
				s.occupancy.markExcluded(m.Excludes)
			}
			needsResources = needsResources || m.Fixed && m.holds()
		}
	}
	s.load(p.Nodes, needsFullKey)
	if needsResources {
		s.resourceRequests = s.makeResourceRequests()
		s.occupancy.allocator = newAllocator(s.nodes, s.resourceRequests)
	}
	s.occupancy.addResidents(p.Residents)
	if needsTuners {
		s.occupancy.radios = s.newRadios(p)
	}
	s.link(p.Edges)
	s.pause = p.Pause
	return s
}

func (s *solver) release() {
	*s = solver{fleet: fleet{capacities: s.capacities}, perUnit: s.perUnit, tournaments: s.tournaments[:0]}
	idleSolvers.Put(s)
}

// sumDemand works out what ranking the nodes needs to know of all the items.
func (s *solver) sumDemand(items []*item) {
	var total gpp.Amount
	for i, it := range items {
		total.Add(&it.least)
		if i == 0 {
			s.smallest = it.least
		} else if it.kind != items[i-1].kind {
			s.smallest.Lower(&it.least)
		}
	}
	s.scale = scaleOf(total)
}
