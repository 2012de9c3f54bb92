package placement

import (
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
)

// bounds is what a search works out beforehand in order to skip branches that
// cannot succeed. None of it changes the answer.
type bounds struct {
	// runEnd is, for each item, the index past the last of the twins that follow
	// it. Twins can trade places.
	runEnd []int
	// rest sums up the items from each on.
	rest []rest
	// specialUntil is, for each node, the index past the last item to which it is
	// not what its class and the matches say.
	specialUntil []int
	// choosy are the matches that tell nodes of one class apart.
	choosy []*match
}

type rest struct{ sum, smallest gpp.Amount }

func (s *search) prepareBounds() {
	s.bounds = bounds{runEnd: make([]int, len(s.items)), rest: make([]rest, len(s.items)), specialUntil: make([]int, len(s.stocks))}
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
			s.choosy = including(s.choosy, it.match)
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
		h := &s.stocks[o.node]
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
	x, y := &s.stocks[a], &s.stocks[b]
	return x.left == y.left && x.class == y.class && x.open == y.open && max(s.specialUntil[a], s.specialUntil[b]) <= i &&
		s.occupancy.alike(a, b) && !slices.ContainsFunc(s.choosy, func(m *match) bool { return m.nodes[a] != m.nodes[b] }) &&
		(!s.cutMatters || !slices.Contains(s.at, a) && !slices.Contains(s.at, b))
}

// mightFit is false if the items from i on surely cannot all be placed.
func (s *search) mightFit(i, slack int) bool {
	rest, remaining := &s.rest[i], int64(len(s.items)-i)
	var usable gpp.Amount
	var slots int64
	for _, n := range s.scope {
		if left := &s.stocks[n].left; left.Covers(&rest.smallest) {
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
	return twins == 1 || s.seatsAll(it.ties, twins, func(n int) int {
		if o, ok := s.offer(it, n); ok && o.moves-it.fewest <= slack {
			return int(s.stocks[n].left.Copies(o.cost, int64(twins)))
		}
		return 0
	})
}

// seatsAll is false if that many items with the same ties surely cannot be placed,
// where room says how many each node has the capacity for.
func (s *search) seatsAll(t *ties, count int, room func(n int) int) bool {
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

// mightFitAtAll tests each run of twins, each role and each request at the start,
// where the search would meet their dead end only under every arrangement of what precedes them.
func (s *search) mightFitAtAll() bool {
	for i := 0; i < len(s.items); i = s.runEnd[i] {
		if !s.twinsFit(i, s.slack) {
			return false
		}
	}
	loosest := map[*group]seat{}
	for _, it := range s.items {
		if it.ties != nil {
			for _, one := range it.ties.seats {
				all := loosest[one.group]
				loosest[one.group] = seat{one.group, all.count + one.count, max(all.atMost, one.atMost)}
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
		if !s.seatsAll(&ties{seats: []seat{{g, 1, all.atMost}}}, all.count, room) {
			return false
		}
	}
	return s.claimsMightFit()
}

// claimsMightFit counts equal requests, of items that may differ in all else.
func (s *search) claimsMightFit() bool {
	var requests []*claim
	counts := map[*claim]int{}
	for _, it := range s.items {
		if it.ties != nil {
			for _, c := range it.ties.claims {
				if counts[c.plain]++; counts[c.plain] == 2 && len(c.request.Resources) > 0 {
					requests = append(requests, c.plain)
				}
			}
		}
	}
	return !slices.ContainsFunc(requests, func(c *claim) bool {
		return !s.seatsAll(&ties{claims: []*claim{c}}, counts[c], func(int) int { return counts[c] })
	})
}
