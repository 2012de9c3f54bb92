package placement

import "slices"

// replicaSet counts the placed replicas of one component on each node. Spread puts
// the next replica on a node with the fewest, so that losing a node loses as few as possible.
type replicaSet struct{ on []int16 }

// replicaSetOf returns the set of a unit that is one of several replicas, and otherwise
// nil. The replicas of a component have the same Key, and are listed in a row.
func (s *solver) replicaSetOf(units []int) *replicaSet {
	if len(units) > 1 {
		return nil
	}
	u := units[0]
	key := s.replicaKey(u)
	if key == "" || key != s.replicaKey(u-1) && key != s.replicaKey(u+1) {
		return nil
	}
	if s.replicaSets[key] == nil {
		put(&s.replicaSets, key, &replicaSet{on: make([]int16, len(s.nodes))})
	}
	return s.replicaSets[key]
}

// replicaKey returns the Key of unit u if that exists and has one member, and otherwise "".
func (s *solver) replicaKey(u int) string {
	if u < 0 || u >= len(s.units) || len(s.units[u].Members) != 1 {
		return ""
	}
	return s.units[u].Members[0].Key
}

// A replica's score of a node has two parts, so that one comparison ranks by both. The
// number of replicas there is in the high bits, and what the node has left is in the low ones.
const (
	emptinessBits      = 52
	maxCountedReplicas = 1<<(63-emptinessBits) - 2
)

// score ranks node n, given its emptiness: fewer replicas first, and then the emptier.
func (r *replicaSet) score(n int, emptiness int64) int64 {
	return emptiness - int64(min(r.on[n], maxCountedReplicas))<<emptinessBits
}

// rebalance moves placed replicas that are Movable, until none could go to a node that has
// at least two fewer of its component than its own. Each move goes from the fullest node
// that can give one to the emptiest that can take it, so no fewer moves would do.
func (s *solver) rebalance(items []*item) {
	var sets []*replicaSet
	movable := map[*replicaSet][]*item{}
	for _, it := range items {
		set := it.ranking.replicas
		if set != nil && s.units[it.units[0]].Movable && s.capacities[it.placed.node].open {
			sets, movable[set] = including(sets, set), append(movable[set], it)
		}
	}
	// A move of one component may make room for a move of another.
	for moved := len(sets) > 0; moved; {
		moved = false
		for _, set := range sets {
			moved = s.evenOut(set, movable[set]) || moved
		}
	}
}

// evenOut makes the moves of one component, and reports whether there were any.
func (s *solver) evenOut(set *replicaSet, replicas []*item) (moved bool) {
	// Of equals the last moves first, as it is also the first to go when the component shrinks.
	left := slices.Clone(replicas)
	slices.Reverse(left)
	for len(left) > 0 {
		it := slices.MaxFunc(left, func(a, b *item) int { return int(set.on[a.placed.node] - set.on[b.placed.node]) })
		was := it.placed
		s.giveBack(it)
		o := s.bestAnywhere(it)
		if o.cost != nil && set.on[o.node] < set.on[was.node] {
			s.take(it, o)
			moved = true
			continue
		}
		s.take(it, was)
		// The other replicas on that node would find no better place either.
		left = slices.DeleteFunc(left, func(other *item) bool { return other.placed.node == was.node })
	}
	return moved
}

// bestAnywhere returns the first node in a Spread item's ranking that can take it, wherever it runs now.
func (s *solver) bestAnywhere(it *item) option {
	if it.needsResources() {
		return s.cheapestNode(it)
	}
	return s.topRanked(it)
}
