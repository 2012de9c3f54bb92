package placement

import (
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
)

// bounds is what a search works out beforehand in order to skip branches that
// cannot succeed. None of it changes the answer.
type bounds struct {
	// nodes are those that some item can use.
	nodes []int
	// class is equal for nodes that are the same option to every item.
	class []int
	// twinsAfter counts the items right after each that have the same options.
	twinsAfter []int
	// rest sums up the items from each on.
	rest []rest
}

type rest struct {
	sum, smallest gpp.Amount
	moves         int
}

func newBounds(items []item, nodes int, movesMatter bool) bounds {
	essence := func(o option) option {
		if !movesMatter {
			o.moves = 0
		}
		return o
	}
	b := bounds{class: make([]int, nodes), twinsAfter: make([]int, len(items)), rest: make([]rest, len(items))}
	classes := 0
	for i, it := range slices.Backward(items) {
		least := it.least()
		b.rest[i] = rest{least.cost, least.cost, least.moves}
		if i+1 < len(items) {
			next := b.rest[i+1]
			b.rest[i] = rest{next.sum.Plus(least.cost), next.smallest.Min(least.cost), next.moves + least.moves}
			if slices.EqualFunc(it.options, items[i+1].options, func(a, b option) bool { return essence(a) == essence(b) }) {
				b.twinsAfter[i] = b.twinsAfter[i+1] + 1
			}
		}

		// Each item splits the classes by what it would cost on their nodes.
		split := map[option]int{}
		for _, o := range it.options {
			key := essence(o)
			key.node = b.class[o.node]
			if split[key] == 0 {
				classes++
				split[key] = classes
			}
			b.class[o.node] = split[key]
		}
	}
	for node, class := range b.class {
		if class != 0 {
			b.nodes = append(b.nodes, node)
		}
	}
	return b
}

// tellAllApart is for meshes, which make items and nodes differ in ways that
// their options do not show.
func (b bounds) tellAllApart() {
	clear(b.twinsAfter)
	for node := range b.class {
		b.class[node] = node
	}
}

// mightFit is false if the items from i on surely cannot all be placed.
func (s *search) mightFit(i, movesLeft int) bool {
	rest := s.bounds.rest[i]
	remaining, twins := int64(len(s.items)-i), int64(s.bounds.twinsAfter[i]+1)

	var usable gpp.Amount
	var slots, twinSlots int64
	for _, node := range s.bounds.nodes {
		if left := s.left(node); rest.smallest.Within(left) {
			usable = usable.Plus(left)
			slots += copies(rest.smallest, left, remaining)
		}
	}
	for _, o := range s.items[i].options {
		twinSlots += copies(o.cost, s.left(o.node), twins)
	}
	return rest.moves <= movesLeft && rest.sum.Within(usable) && slots >= remaining && twinSlots >= twins
}

// copies is how many times cost goes into room, up to most.
func copies(cost, room gpp.Amount, most int64) int64 {
	if cost.CPU > 0 {
		most = min(most, int64(room.CPU/cost.CPU))
	}
	if cost.MemoryMB > 0 {
		most = min(most, room.MemoryMB/cost.MemoryMB)
	}
	return most
}
