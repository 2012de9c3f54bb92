package placement

import (
	"math"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/inventory"
	"terraform-provider-rh/agent/internal/gpp"
)

// Strategy chooses among the nodes that move equally few members, take equally
// narrow radios and change equally few holdings.
// A better inventory.Score comes before Together and Pack,
// and breaks the ties of Spread. Of nodes that are equal, the first by name wins.
type Strategy int

const (
	// Together puts an owner whole on the node with the most free cores that holds
	// it, and otherwise cuts as few of its edges as it can.
	Together Strategy = iota
	// Spread is worst fit: each unit, the largest first, takes the node with the
	// most left of what it asks for. A replica chooses only among the nodes that
	// have the fewest of its component.
	Spread
	// Pack is best fit: as Spread, but the node with the least left.
	Pack
	// FirstFit gives each unit in turn the first node that fits, in the order of
	// the candidates or else by name.
	FirstFit
)

// resources is a set of the things that a unit can ask for.
type resources uint8

const (
	cores resources = 1 << iota
	memory
	disk
	network
	// headroom replaces cores for components without a floor. An idle one is charged almost nothing, so by
	// free cores alone all would go to the same node.
	headroom
)

// ranking is an order of the nodes, which like items share.
type ranking struct {
	strategy Strategy
	by       resources
	// candidates is set for FirstFit, if they give the order.
	candidates *owner
	// replicas is set for the replicas of a Spread owner.
	replicas *replicaSet
}

func (s *solver) rankingOf(k *kind, units []int) ranking {
	switch r := (ranking{strategy: k.owner.strategy}); {
	case r.strategy == Together && k.least.CPU > 0 && !s.haveFloor(units):
		return ranking{strategy: Spread, by: headroom}
	case r.strategy == Together:
		return ranking{strategy: Spread, by: cores}
	case r.strategy == Spread:
		return ranking{strategy: Spread, by: s.askedBy(k, units), replicas: s.replicaSetOf(units)}
	case r.strategy == Pack:
		return ranking{strategy: r.strategy, by: s.askedBy(k, units)}
	case k.owner.position != nil:
		return ranking{strategy: FirstFit, candidates: k.owner}
	default:
		return r
	}
}

// askedBy returns what units ask for. A node's forecast is not asked for, so it
// counts only if nothing else is.
func (s *solver) askedBy(k *kind, units []int) (asked resources) {
	if k.least.MemoryMB > 0 {
		asked |= memory
	}
	if k.least.DiskMB > 0 {
		asked |= disk
	}
	if k.least.NetworkMbps > 0 {
		asked |= network
	}
	switch {
	case k.least.CPU == 0:
	case s.haveFloor(units):
		asked |= cores
	case asked == 0:
		asked = headroom
	}
	return asked
}

func (s *solver) haveFloor(units []int) bool {
	return slices.ContainsFunc(units, func(u int) bool { return s.units[u].hasFloor() })
}

func (u *Unit) hasFloor() bool {
	for i := range u.Members {
		m := u.Members[i].Needs
		if m.Demand.Floor != nil {
			return true
		}
		for i := range m.Implementations {
			if m.Implementations[i].Cores != nil {
				return true
			}
		}
	}
	return u.Floor != nil
}

// scale makes resources comparable, as shares of what the whole problem asks for.
type scale struct{ cores, memory, disk, network float64 }

func scaleOf(total gpp.Amount) scale {
	per := func(sum int64) float64 { return 1 / float64(max(sum, 1)) }
	return scale{per(int64(total.CPU)), per(total.MemoryMB), per(total.DiskMB), per(total.NetworkMbps)}
}

// score is greater for the node that r puts first.
func (s *solver) score(r ranking, n int) int64 {
	switch {
	case r.replicas != nil:
		return r.replicas.score(n, s.capacities[n].emptiness(r.by, &s.scale))
	case r.strategy == Spread:
		return s.capacities[n].emptiness(r.by, &s.scale)
	case r.strategy == Pack:
		return -s.capacities[n].emptiness(r.by, &s.scale)
	case r.candidates != nil:
		return -int64(r.candidates.position[n])
	}
	return 0
}

// headroomPerComponent is the millicores that each component takes off a node's headroom.
const headroomPerComponent = 100

// emptiness grows with what is left of the scarcest of some resources. Without
// any, it falls with the number of components.
func (h *capacity) emptiness(of resources, per *scale) int64 {
	switch of {
	case 0:
		return h.left.Components
	case cores:
		return int64(h.cores)
	case headroom:
		// left.Components falls by one with each, from a number that is the same on all nodes with room.
		return int64(h.cores) + headroomPerComponent*h.left.Components
	case memory:
		return h.left.MemoryMB
	}
	// The bits of floats that are not negative are in the order of their values.
	scarcest := int64(math.MaxInt64)
	weigh := func(r resources, left int64, per float64) {
		if of&r != 0 {
			scarcest = min(scarcest, int64(math.Float64bits(float64(left)*per)))
		}
	}
	weigh(cores, max(int64(h.cores), 0), per.cores)
	weigh(memory, h.left.MemoryMB, per.memory)
	weigh(disk, h.left.DiskMB, per.disk)
	weigh(network, h.left.NetworkMbps, per.network)
	// Dropping the last bits of precision leaves room for a replicaSet's count.
	return scarcest >> (64 - emptinessBits)
}

// preference is how good a node is for an item. The fields decide in their order.
type preference struct {
	moves int
	// tunerCost is lower where it would take less versatile radios.
	tunerCost int
	// cost is nil if its resource requests cost nothing. How much it counts is up to strategy.
	cost     *inventory.Score
	strategy Strategy
	// pull is the weight of its edges to the node, and present its owner's items there.
	pull, present int32
	score         int64
	node          int
}

func (s *solver) preference(it *item, n, moves int) preference {
	m := preference{moves: moves, strategy: it.owner.strategy, score: s.score(it.ranking, n), node: n}
	if present := it.owner.present; present != nil && present[n] > 0 {
		pull, _ := s.weigh(it, n)
		m.pull, m.present = int32(pull), present[n]
	}
	if it.needsTuners() {
		m.tunerCost = s.occupancy.radios.Cost(it.constraints.requesters, n)
	}
	return m
}

func (m preference) beats(other preference) bool {
	if m.cost != other.cost && m.moves == other.moves && m.tunerCost == other.tunerCost {
		if order := m.compareCost(other); order != 0 {
			return order < 0
		}
	}
	switch {
	case m.moves != other.moves:
		return m.moves < other.moves
	case m.tunerCost != other.tunerCost:
		return m.tunerCost < other.tunerCost
	case m.pull != other.pull:
		return m.pull > other.pull
	case m.present != other.present:
		return m.present > other.present
	case m.score != other.score:
		return m.score > other.score
	}
	return m.node < other.node
}
