package placement

import (
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
)

// choices is what both searches know beforehand of the items that they are to place.
type choices struct {
	*solver
	items []*item
	// sets has the items again, in the same order.
	sets []*twins
	// scope is the nodes that are tried.
	scope []int
	// slack is how many moves may be made beyond each item's fewest.
	slack int
	// cutMatters is set while the search is for a lesser cut.
	cutMatters bool
}

// twins are items that could trade places in any solution, such as replicas. Most sets have one item.
type twins struct {
	items []*item
	// index is the set's place among the sets.
	index int
	// least is the lowest cost of each item.
	least gpp.Amount
	// possible has the nodes that could take one of the items, and places counts them. The exact
	// search strikes nodes out as it goes, and puts them back when it fails.
	possible []bool
	places   int
	// rivals are the sets whose items clash with these. The set itself may be among them.
	rivals []*twins
	// placed counts the items that the exact search has placed, and deadEnds how often it found no node for one.
	placed, deadEnds int
}

func (t *twins) constraints() *constraints { return t.items[0].constraints }

func (t *twins) unplaced() int { return len(t.items) - t.placed }

// groupTwins finds the twins among items that are next to each other.
func (c *choices) groupTwins() {
	sets := make([]twins, 0, len(c.items))
	c.sets = make([]*twins, 0, len(c.items))
	for first, end := 0, 1; first < len(c.items); first, end = end, end+1 {
		for end < len(c.items) && c.areTwins(c.items[first], c.items[end]) {
			end++
		}
		sets = append(sets, twins{items: c.items[first:end], index: len(sets), least: c.items[first].cheapest()})
		c.sets = append(c.sets, &sets[len(sets)-1])
	}
}

func (c *choices) areTwins(a, b *item) bool {
	if c.cutMatters && (c.isLinked(a) || c.isLinked(b)) || !a.sameAs(b.kind) {
		return false
	}
	return c.typical(a) && c.typical(b) || a.confined == b.confined && a.movers == b.movers &&
		slices.EqualFunc(a.listed, b.listed, func(a, b option) bool { return a.node == b.node && a.moves == b.moves && *a.cost == *b.cost })
}

// typical reports whether an item's kind says all that the searches need of it.
func (c *choices) typical(it *item) bool {
	return !it.confined && !slices.ContainsFunc(it.listed, func(o option) bool {
		h := &c.capacities[o.node]
		return c.slack != unbounded || !h.open || *o.cost != *it.cost(h.class)
	})
}

// findPlaces asks the rules which nodes could take each set, beside what is placed already.
func (c *choices) findPlaces() {
	for _, t := range c.sets {
		it := t.items[0]
		t.possible = make([]bool, len(c.capacities))
		for _, n := range c.scope {
			o, ok := c.offer(it, n)
			if ok && o.moves-it.fewest <= c.slack {
				t.possible[n] = true
				t.places++
			}
		}
	}
}

// findRivals asks the rules which sets clash.
func (c *choices) findRivals() {
	var earlier []*twins
	var theirs []*constraints
	for _, t := range c.sets {
		own := t.constraints()
		if !own.keepsApart() {
			continue
		}
		for i, other := range theirs {
			if own.clashes(other) {
				t.rivals, earlier[i].rivals = append(t.rivals, earlier[i]), append(earlier[i].rivals, t)
			}
		}
		if len(t.items) > 1 && own.clashes(own) {
			t.rivals = append(t.rivals, t)
		}
		earlier, theirs = append(earlier, t), append(theirs, own)
	}
}
