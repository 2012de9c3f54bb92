package placement

import "slices"

// growth places connected items piece by piece. A piece starts from one item and takes in neighbours
// for as long as its node has room. It is then cut back to the size at which the fewest edges per item
// lead out of it, which finds the gaps between clusters.
type growth struct {
	*solver
	// itemOf has the item of each unit that is being placed.
	itemOf []*item
	budget int
}

// piece is items for one node, and the weight of their edges that leave it.
type piece struct {
	node     int
	items    []*item
	boundary int
}

func (p piece) tighterThan(other piece) bool {
	return int64(p.boundary)*int64(len(other.items)) < int64(other.boundary)*int64(len(p.items))
}

// regrow places the items anew, and keeps that if it cuts less.
func (s *solver) regrow(items []*item) {
	at, cut := slices.Clone(s.at), s.cut()
	g := growth{solver: s, itemOf: make([]*item, len(s.units)), budget: s.budget.short}
	var linked, unlinked []*item
	for _, it := range items {
		for _, u := range it.units {
			g.itemOf[u] = it
		}
		if s.isLinked(it) {
			linked = append(linked, it)
		} else {
			unlinked = append(unlinked, it)
		}
	}
	s.unplace(items)
	if !g.place(linked) || !s.placeInOrder(hardestFirst(unlinked, 0), 0) || s.cut() >= cut {
		s.restore(items, at)
	}
}

func (g *growth) place(items []*item) bool {
	for ; len(items) > 0; items = slices.DeleteFunc(items, (*item).isPlaced) {
		seed := g.seed(items)
		near := g.best(seed, 0)
		if near.cost == nil || g.budget < 0 {
			return false
		}
		chosen := g.grow(seed, near.node)
		if chosen.boundary > 0 && seed.mayUseUnlisted(0) {
			if emptiest := g.topRanked(seed); emptiest.cost != nil && emptiest.node != near.node {
				if other := g.grow(seed, emptiest.node); other.tighterThan(chosen) {
					chosen = other
				}
			}
		}
		for _, it := range chosen.items {
			o, _ := g.offer(it, chosen.node)
			g.take(it, o)
		}
	}
	return true
}

// seed returns the item that is most bound to what is placed, or else one at the
// rim of the graph.
func (g *growth) seed(items []*item) (seed *item) {
	var mostBound, leastOpen int
	for _, it := range items {
		open, bound := g.weigh(it, nowhere)
		if seed == nil || bound > mostBound || bound == mostBound && open < leastOpen {
			seed, mostBound, leastOpen = it, bound, open
		}
	}
	g.budget -= len(items)
	return seed
}

// grow returns the tightest piece from a seed on a node, and leaves nothing placed.
func (g *growth) grow(seed *item, n int) piece {
	grown, tightest := piece{node: n}, piece{}
	for frontier := []*item{seed}; len(frontier) > 0; {
		it, added := g.closest(frontier, n)
		frontier = without(frontier, it)
		o, ok := g.offer(it, n)
		if !ok || o.moves > it.fewest {
			continue
		}
		g.take(it, o)
		grown.items, grown.boundary = append(grown.items, it), grown.boundary+added
		if tightest.items == nil || !tightest.tighterThan(grown) {
			tightest = grown
		}
		for _, u := range it.units {
			for _, l := range g.links[u] {
				if next := g.itemOf[l.unit]; next != nil && !next.isPlaced() {
					frontier = including(frontier, next)
				}
			}
		}
	}
	g.unplace(grown.items)
	return tightest
}

// closest returns the item that adds the least to the boundary of a piece on a node.
func (g *growth) closest(frontier []*item, n int) (closest *item, least int) {
	for _, it := range frontier {
		added := 0
		for _, u := range it.units {
			for _, l := range g.links[u] {
				switch at := g.at[l.unit]; {
				case at == n:
					added -= l.weight
				case g.itemOf[l.unit] != it:
					added += l.weight
				}
			}
			g.budget -= len(g.links[u])
		}
		if closest == nil || added < least {
			closest, least = it, added
		}
	}
	return closest, least
}

// drawTogether moves single items to the node that they have the most edges to.
func (s *solver) drawTogether(items []*item) {
	const passes = 4
	for pass, moved := 0, true; pass < passes && moved; pass++ {
		moved = false
		for _, it := range items {
			was := it.placed
			if _, elsewhere := s.weigh(it, was.node); elsewhere == 0 {
				continue
			}
			s.giveBack(it)
			o := s.best(it, 0)
			gained, _ := s.weigh(it, o.node)
			if lost, _ := s.weigh(it, was.node); gained <= lost {
				o = was
			}
			s.take(it, o)
			moved = moved || o.node != was.node
		}
	}
}
