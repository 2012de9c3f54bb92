package placement

import "slices"

// link is one end's view of an edge.
type link struct{ unit, weight int }

// link keeps the edges that count, by unit.
func (s *solver) link(edges []Edge) {
	for _, e := range edges {
		if owner := s.units[e.A].Owner; e.A == e.B || e.Weight <= 0 || owner != s.units[e.B].Owner || owner.Strategy != Together {
			continue
		}
		if s.links == nil {
			s.links = make([][]link, len(s.units))
		}
		s.links[e.A], s.links[e.B] = append(s.links[e.A], link{e.B, e.Weight}), append(s.links[e.B], link{e.A, e.Weight})
	}
}

func (s *solver) isLinked(it *item) bool {
	return s.links != nil && slices.ContainsFunc(it.units, func(u int) bool { return len(s.links[u]) > 0 })
}

// weigh sums an item's edges to what is placed on a node, and to what is placed elsewhere.
func (s *solver) weigh(it *item, n int) (here, elsewhere int) {
	if s.links == nil {
		return 0, 0
	}
	for _, u := range it.units {
		for _, l := range s.links[u] {
			if at := s.at[l.unit]; at == n {
				here += l.weight
			} else if at != nowhere {
				elsewhere += l.weight
			}
		}
	}
	return here, elsewhere
}

// peerNodes appends the nodes of the placed units that an item has edges to.
func (s *solver) peerNodes(it *item, nodes []int) []int {
	for _, u := range it.units {
		for _, l := range s.links[u] {
			if n := s.at[l.unit]; n != nowhere {
				nodes = append(nodes, n)
			}
		}
	}
	return nodes
}

// cut is the weight of the edges between placed units on different nodes.
func (s *solver) cut() (weight int) {
	for u, links := range s.links {
		for _, l := range links {
			if a, b := s.at[u], s.at[l.unit]; a < b && a != nowhere {
				weight += l.weight
			}
		}
	}
	return weight
}

// wholes joins into one item the new items of each Together owner, if some node could hold them all.
// It returns nil if it joins none. Items that have only one possible node are left out, unless the
// problem has resource requests: a better resource score could then draw the rest away from them. Items that need
// tuners are left out too, since they go where the radio is, and the rest follows.
func (s *solver) wholes(items []*item) []*item {
	joins := func(it *item) bool {
		return it.owner.strategy == Together && it.fewest == it.movers && !it.needsTuners() && (!it.forced || s.resourceRequests != nil)
	}
	if !slices.ContainsFunc(items, joins) {
		return nil
	}
	var result []*item
	var owners []*owner
	free := map[*owner][]*item{}
	for _, it := range items {
		if !joins(it) {
			result = append(result, it)
			continue
		}
		if free[it.owner] == nil {
			owners = append(owners, it.owner)
		}
		free[it.owner] = append(free[it.owner], it)
	}
	for _, o := range owners {
		joined := s.whole(free[o])
		if len(joined) > 1 && slices.ContainsFunc(joined, func(it *item) bool { return it.forced }) {
			var unforced []*item
			for _, it := range joined {
				if it.forced {
					result = append(result, it)
				} else {
					unforced = append(unforced, it)
				}
			}
			joined = s.whole(unforced)
		}
		result = append(result, joined...)
	}
	if len(result) == len(items) {
		return nil
	}
	return result
}

// whole returns the items as one if some node could hold that, and else as they are.
func (s *solver) whole(items []*item) []*item {
	if len(items) > 1 {
		if whole := s.join(items); s.findFewestMoves(whole) {
			return []*item{whole}
		}
	}
	return items
}

// takeApart places items where the wholes that they are part of were placed.
func (s *solver) takeApart(wholes, items []*item) {
	at := slices.Clone(s.at)
	s.unplace(wholes)
	s.restore(items, at)
}
