package placement

import (
	"math"
	"slices"
)

// offer returns the item's option on a node, if the node can take it now.
func (s *solver) offer(it *item, n int) (option, bool) {
	o := s.optionOn(it, n)
	return o, o.cost != nil && s.admits(it, o)
}

// optionOn returns the item's option on a node, whatever is placed there. It has no cost if the node does not suit.
func (s *solver) optionOn(it *item, n int) option {
	if len(it.listed) > 0 {
		i, listed := slices.BinarySearchFunc(it.listed, n, func(o option, n int) int { return o.node - n })
		if listed {
			return it.listed[i]
		}
	}
	h := &s.capacities[n]
	if it.confined || !h.open || !it.match.suits(n, h.class) {
		return option{}
	}
	return option{n, it.movers, it.cost(h.class)}
}

// admits tests what depends on the items placed so far.
func (s *solver) admits(it *item, o option) bool {
	return s.capacities[o.node].left.Covers(o.cost) && (it.constraints == nil || s.occupancy.admits(it.constraints, o.node))
}

// mayUseUnlisted reports whether the item may go to a node that is not in its list. slack is how many
// moves it may make beyond its fewest.
func (it *item) mayUseUnlisted(slack int) bool { return !it.confined && it.movers-it.fewest <= slack }

// findFewestMoves finds the fewest moves with which the item could be placed alone. It
// reports whether it could be at all.
func (s *solver) findFewestMoves(it *item) bool {
	places := 0
	it.fewest = it.movers
	for _, o := range it.listed {
		if o.moves <= it.fewest && s.admits(it, o) {
			if o.moves < it.fewest {
				it.fewest, places = o.moves, 0
			}
			places++
		}
	}
	if it.mayUseUnlisted(0) {
		places = s.countPlaces(it)
	}
	it.forced = places == 1
	return places > 0
}

// countPlaces counts, up to 2, the nodes that could take the item alone.
func (s *solver) countPlaces(it *item) int {
	typical := len(it.listed) == 0 && !it.confined
	if typical && it.counted {
		return it.places
	}
	places := 0
	for n := 0; n < len(s.capacities) && places < 2; n++ {
		if _, ok := s.offer(it, n); ok {
			places++
		}
	}
	if typical {
		it.places, it.counted = places, true
	}
	return places
}

func (s *solver) take(it *item, o option) {
	if s.pause != nil {
		s.pause()
	}
	h := &s.capacities[o.node]
	h.left.Subtract(o.cost)
	h.cores -= o.cost.CPU
	it.placed = o
	if set := it.ranking.replicas; set != nil {
		set.on[o.node]++
	}
	if it.constraints != nil {
		s.occupancy.enter(it.constraints, o.node)
	}
	if it.owner.present != nil {
		it.owner.enter(o.node)
	}
	for _, u := range it.units {
		s.at[u] = o.node
	}
	s.rerank(o.node)
}

func (s *solver) giveBack(it *item) {
	o, h := it.placed, &s.capacities[it.placed.node]
	h.left.Add(o.cost)
	h.cores += o.cost.CPU
	it.placed = option{}
	if set := it.ranking.replicas; set != nil {
		set.on[o.node]--
	}
	if it.constraints != nil {
		s.occupancy.leave(it.constraints, o.node)
	}
	if it.owner.present != nil {
		it.owner.leave(o.node)
	}
	for _, u := range it.units {
		s.at[u] = nowhere
	}
	s.rerank(o.node)
}

func (it *item) isPlaced() bool { return it.placed.cost != nil }

// unplace takes those of the items that are placed off their nodes.
func (s *solver) unplace(items []*item) {
	for _, it := range slices.Backward(items) {
		if it.isPlaced() {
			s.giveBack(it)
		}
	}
}

// restore puts items back where they were when at was copied from s.at.
func (s *solver) restore(items []*item, at []int) {
	s.unplace(items)
	for _, it := range items {
		s.take(it, s.optionOn(it, at[it.units[0]]))
	}
}

// unbounded is a slack or a cut that nothing reaches.
const unbounded = math.MaxInt / 2

// extraMoves counts the moves beyond those that each item would make alone.
func extraMoves(items []*item) (extra int) {
	for _, it := range items {
		extra += it.placed.moves - it.fewest
	}
	return extra
}
