package placement

import (
	"math"
	"slices"
)

// offer returns the item's option on a node, if the node can take it now.
func (s *solver) offer(it *item, n int) (option, bool) {
	if len(it.listed) > 0 {
		if i, listed := slices.BinarySearchFunc(it.listed, n, func(o option, n int) int { return o.node - n }); listed {
			return it.listed[i], s.admits(it, it.listed[i])
		}
	}
	h := &s.stocks[n]
	if it.confined || !h.open || !it.match.suits(n, h.class) {
		return option{}, false
	}
	o := option{n, it.movers, it.cost(h.class)}
	return o, s.admits(it, o)
}

// admits tests what depends on the items placed so far.
func (s *solver) admits(it *item, o option) bool {
	return s.stocks[o.node].left.Covers(o.cost) && (it.ties == nil || s.occupancy.admits(it.ties, o.node))
}

// roams reports whether the item may use unlisted nodes, given slack for that
// many moves more than its fewest.
func (it *item) roams(slack int) bool { return !it.confined && it.movers-it.fewest <= slack }

// survey finds the fewest moves with which the item could be placed alone. It
// reports whether it could be at all.
func (s *solver) survey(it *item) bool {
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
	if it.roams(0) {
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
	for n := 0; n < len(s.stocks) && places < 2; n++ {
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
	h := &s.stocks[o.node]
	h.left.Subtract(o.cost)
	h.cores -= o.cost.CPU
	it.placed = o
	if it.ties != nil {
		s.occupancy.enter(it.ties, o.node)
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
	o, h := it.placed, &s.stocks[it.placed.node]
	h.left.Add(o.cost)
	h.cores += o.cost.CPU
	it.placed = option{}
	if it.ties != nil {
		s.occupancy.leave(it.ties, o.node)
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

// lift gives back those of the items that are placed.
func (s *solver) lift(items []*item) {
	for _, it := range slices.Backward(items) {
		if it.isPlaced() {
			s.giveBack(it)
		}
	}
}

// restore puts items back where they were when at was copied from s.at.
func (s *solver) restore(items []*item, at []int) {
	s.lift(items)
	for _, it := range items {
		o, _ := s.offer(it, at[it.units[0]])
		s.take(it, o)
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
