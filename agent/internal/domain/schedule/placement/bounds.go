package placement

import (
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
)

// bounds is what a search works out beforehand in order to skip branches that
// cannot succeed. None of it changes the answer.
type bounds struct {
	// runEnd has, for each item, the index past the last of the twins that follow it. Twins are items that
	// could trade places in any solution.
	runEnd []int
	// rest sums up the items from each on.
	rest []rest
	// specialUntil has, for each node, the index past the last item that has an option of its own there,
	// such as its home. Until then the node is not interchangeable with another.
	specialUntil []int
	// selective are the matches that tell nodes of one class apart.
	selective []*match
}

type rest struct{ sum, smallest gpp.Amount }

func (s *search) prepareBounds() {
	s.bounds = bounds{runEnd: make([]int, len(s.items)), rest: make([]rest, len(s.items)), specialUntil: make([]int, len(s.capacities))}
	for i, it := range slices.Backward(s.items) {
		least := it.cheapest()
		s.rest[i], s.runEnd[i] = rest{least, least}, i+1
		if i+1 < len(s.items) {
			s.rest[i] = rest{s.rest[i+1].sum.Plus(least), s.rest[i+1].smallest.Min(least)}
			if s.twins(it, s.items[i+1]) {
				s.runEnd[i] = s.runEnd[i+1]
			}
		}
		if it.match.nodes != nil {
			s.selective = including(s.selective, it.match)
		}
		if !s.typical(it) {
			for _, o := range it.listed {
				s.specialUntil[o.node] = max(s.specialUntil[o.node], i+1)
			}
		}
	}
}

// typical reports whether an item's kind says all that this search needs of it.
func (s *search) typical(it *item) bool {
	return !it.confined && !slices.ContainsFunc(it.listed, func(o option) bool {
		h := &s.capacities[o.node]
		return s.slack != unbounded || !h.open || *o.cost != *it.cost(h.class)
	})
}

func (s *search) twins(a, b *item) bool {
	if s.cutMatters && (s.isLinked(a) || s.isLinked(b)) || !a.sameAs(b.kind) {
		return false
	}
	return s.typical(a) && s.typical(b) || a.confined == b.confined && a.movers == b.movers &&
		slices.EqualFunc(a.listed, b.listed, func(a, b option) bool { return a.node == b.node && a.moves == b.moves && *a.cost == *b.cost })
}

// alike reports whether the items from i on cannot tell two nodes apart.
func (s *search) alike(i, a, b int) bool {
	x, y := &s.capacities[a], &s.capacities[b]
	return x.left == y.left && x.class == y.class && x.open == y.open && max(s.specialUntil[a], s.specialUntil[b]) <= i &&
		s.occupancy.alike(a, b) && !slices.ContainsFunc(s.selective, func(m *match) bool { return m.nodes[a] != m.nodes[b] }) &&
		(!s.cutMatters || !slices.Contains(s.at, a) && !slices.Contains(s.at, b))
}

// mightFit is false if the items from i on surely cannot all be placed.
func (s *search) mightFit(i, slack int) bool {
	rest, remaining := &s.rest[i], int64(len(s.items)-i)
	var usable gpp.Amount
	var slots int64
	for _, n := range s.scope {
		if left := &s.capacities[n].left; left.Covers(&rest.smallest) {
			usable.Add(left)
			if slots < remaining {
				slots += left.Copies(&rest.smallest, remaining)
			}
			if slots >= remaining && usable.Covers(&rest.sum) {
				return s.twinsFit(i, slack)
			}
		}
	}
	return false
}

// twinsFit is false if the twins from i on would not fit even without the rest.
func (s *search) twinsFit(i, slack int) bool {
	it, twins := s.items[i], s.runEnd[i]-i
	return twins == 1 || s.hasRoomFor(it.constraints, twins, func(n int) int {
		if o, ok := s.offer(it, n); ok && o.moves-it.fewest <= slack {
			return int(s.capacities[n].left.Copies(o.cost, int64(twins)))
		}
		return 0
	})
}

// hasRoomFor is false if count items with the same constraints surely cannot be placed. room says how
// many of them a node has the capacity for.
func (s *search) hasRoomFor(t *constraints, count int, room func(n int) int) bool {
	var entered []int
	for _, n := range s.scope {
		if t == nil || !t.countable() {
			count -= room(n)
		} else {
			for left := room(n); left > 0 && count > 0 && s.occupancy.admits(t, n); left, count = left-1, count-1 {
				s.occupancy.enter(t, n)
				entered = append(entered, n)
			}
		}
		if count <= 0 {
			break
		}
	}
	for _, n := range slices.Backward(entered) {
		s.occupancy.leave(t, n)
	}
	return count <= 0
}

// mightFitAtAll tests each run of twins, each role and each resource request by itself before the
// search begins. Otherwise the search would find that one cannot fit only after trying every
// arrangement of the items before it.
func (s *search) mightFitAtAll() bool {
	for i := 0; i < len(s.items); i = s.runEnd[i] {
		if !s.twinsFit(i, s.slack) {
			return false
		}
	}
	loosest := map[*group]roleUsage{}
	for _, it := range s.items {
		if it.constraints != nil {
			for _, one := range it.constraints.roles {
				all := loosest[one.group]
				loosest[one.group] = roleUsage{one.group, all.count + one.count, max(all.atMost, one.atMost)}
			}
		}
	}
	for g, all := range loosest {
		room := func(n int) int {
			if g.zones.of[n] == nowhere {
				return 0
			}
			return all.count
		}
		if !s.hasRoomFor(&constraints{roles: []roleUsage{{g, 1, all.atMost}}}, all.count, room) {
			return false
		}
	}
	return s.resourcesMightFit()
}

// resourcesMightFit counts equal requests, of items that may differ in all else.
func (s *search) resourcesMightFit() bool {
	var requests []*resourceRequest
	counts := map[*resourceRequest]int{}
	for _, it := range s.items {
		if it.constraints != nil {
			for _, c := range it.constraints.resourceRequests {
				counts[c.plain]++
				if counts[c.plain] == 2 && len(c.request.Resources) > 0 {
					requests = append(requests, c.plain)
				}
			}
		}
	}
	return !slices.ContainsFunc(requests, func(c *resourceRequest) bool {
		return !s.hasRoomFor(&constraints{resourceRequests: []*resourceRequest{c}}, counts[c], func(int) int { return counts[c] })
	})
}
