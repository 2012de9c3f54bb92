package placement

import (
	"cmp"
	"math"
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
)

const anyMoves = math.MaxInt

// search is one depth-first search for a node for each item.
type search struct {
	*solver
	items       []item
	bounds      bounds
	budget      int
	firstOfMesh map[string]int

	chosen []option
	used   []gpp.Amount
	// present counts, by owner and node, the items placed so far.
	present map[ownerOnNode]int

	found, exhausted bool
}

type ownerOnNode struct {
	owner string
	node  int
}

func (s *solver) newSearch(items []item, budget int) *search {
	items = hardestFirst(items)
	return &search{
		solver: s, items: items, firstOfMesh: firstOfEachMesh(items), budget: budget,
		chosen: make([]option, len(items)), used: make([]gpp.Amount, len(s.Nodes)), present: map[ownerOnNode]int{},
	}
}

func (s *solver) search(items []item, maxMoves, budget int) *search {
	search := s.newSearch(items, budget)
	search.bounds = newBounds(search.items, len(s.Nodes), maxMoves != anyMoves)
	if len(search.firstOfMesh) > 0 {
		search.bounds.tellAllApart()
	}
	search.found = search.place(0, maxMoves, nil)
	return search
}

// place places the items from i on. The nodes in hopeless are those where a
// twin of item i has failed already; to try i there would only swap the two.
func (s *search) place(i, movesLeft int, hopeless []int) bool {
	if i == len(s.items) {
		return true
	}
	if !s.mightFit(i, movesLeft) {
		return false
	}
	var failed []nodeState
	for _, o := range s.fitting(i) {
		if o.moves > movesLeft || slices.Contains(hopeless, o.node) {
			continue
		}
		if state := (nodeState{s.bounds.class[o.node], s.left(o.node)}); !slices.Contains(failed, state) {
			var inherited []int
			if s.bounds.twinsAfter[i] > 0 {
				inherited = slices.Clip(hopeless)
			}
			s.take(i, o)
			if s.place(i+1, movesLeft-o.moves, inherited) {
				return true
			}
			s.giveBack(i, o)
			// Only dead ends cost budget, so a problem is never refused for its size.
			if s.budget -= len(s.bounds.nodes) + len(failed); s.budget < 0 {
				s.exhausted = true
				return false
			}
			failed = append(failed, state)
		}
		hopeless = append(hopeless, o.node)
	}
	return false
}

// nodeState is equal for nodes that the rest of the search cannot tell apart.
type nodeState struct {
	class int
	left  gpp.Amount
}

func (s *search) left(node int) gpp.Amount { return s.room[node].Minus(s.used[node]) }

// fitting returns the options that item i still has, the best first.
func (s *search) fitting(i int) []option {
	it := s.items[i]
	options := slices.DeleteFunc(slices.Clone(it.options), func(o option) bool {
		return !o.cost.Within(s.left(o.node)) || s.unreachablePeer(i, o.node) != nil
	})
	slices.SortStableFunc(options, func(a, b option) int {
		return cmp.Or(
			cmp.Compare(a.moves, b.moves),
			cmp.Compare(s.present[ownerOnNode{it.owner, b.node}], s.present[ownerOnNode{it.owner, a.node}]),
			cmp.Compare(s.free[b.node]-s.used[b.node].CPU, s.free[a.node]-s.used[a.node].CPU),
		)
	})
	return options
}

func (s *search) take(i int, o option) {
	s.chosen[i] = o
	s.used[o.node] = s.used[o.node].Plus(o.cost)
	s.present[ownerOnNode{s.items[i].owner, o.node}]++
}

func (s *search) giveBack(i int, o option) {
	s.used[o.node] = s.used[o.node].Minus(o.cost)
	s.present[ownerOnNode{s.items[i].owner, o.node}]--
}

func (s *search) moves() int {
	moves := 0
	for _, o := range s.chosen {
		moves += o.moves
	}
	return moves
}
