package placement

import (
	"cmp"
	"math/bits"
	"slices"
)

// placeInOrder gives each item in turn its best node, and never goes back on a choice. If an
// item finds no node, all are left unplaced.
func (s *solver) placeInOrder(items []*item, slack int) bool {
	for _, it := range items {
		o := s.best(it, slack)
		if o.cost == nil {
			s.unplace(items)
			return false
		}
		s.take(it, o)
	}
	return true
}

// best returns the item's option of the greatest preference. It has no cost if there is none.
func (s *solver) best(it *item, slack int) (best option) {
	for _, o := range it.listed {
		if o.moves-it.fewest <= slack && s.admits(it, o) {
			best = s.better(it, best, o)
		}
	}
	if best.cost != nil || !it.mayUseUnlisted(slack) {
		return best
	}
	if it.needsTuners() {
		return s.bestForTuners(it)
	}
	if it.needsResources() {
		return s.cheapestNode(it)
	}
	var greatest preference
	for _, n := range it.owner.used {
		if o, ok := s.offer(it, n); ok {
			if m := s.preference(it, n, o.moves); best.cost == nil || m.beats(greatest) {
				best, greatest = o, m
			}
		}
	}
	if best.cost != nil {
		return best
	}
	return s.topRanked(it)
}

func (s *solver) better(it *item, best, o option) option {
	if best.cost == nil || s.withResourceCost(it, s.preference(it, o.node, o.moves)).beats(s.withResourceCost(it, s.preference(it, best.node, best.moves))) {
		return o
	}
	return best
}

// hardestFirst sorts items so that dead ends show early, and twins are adjacent.
// FirstFit keeps the order of the units, as REDHAWK does.
func hardestFirst(items []*item, slack int) []*item {
	// Setting the forced ones apart first leaves little to sort in most updates.
	var free []*item
	forced := items[:0]
	for i, it := range items {
		switch {
		case it.hasOnePlace(slack):
			forced = append(forced, it)
		case free == nil:
			free = append(make([]*item, 0, len(items)-i), it)
		default:
			free = append(free, it)
		}
	}
	sorted := slices.IsSortedFunc(free, harder)
	if !sorted && len(free) > fewItems {
		sortBySize(free)
		sorted = slices.IsSortedFunc(free, harder)
	}
	if !sorted {
		slices.SortFunc(free, harder)
	}
	return append(forced, free...)
}

// fewItems are sorted faster by comparing them than by sortBySize.
const fewItems = 24

// sortBySize is a radix sort by cores and then memory, the largest first. It is several times faster than
// sorting by harder, and usually leaves that nothing to do.
func sortBySize(items []*item) {
	type entry struct {
		key  uint64
		from int
	}
	entries, spare := make([]entry, 0, 128), make([]entry, 0, 128)
	var differing uint64
	for i, it := range items {
		entries = append(entries, entry{^uint64(int64(it.least.CPU)<<32 | it.least.MemoryMB), i}) //nolint:gosec // Only the bits matter.
		differing |= entries[i].key ^ entries[0].key
	}
	spare = resized(spare, len(entries))
	const digits = 64
	for differing != 0 {
		shift := bits.TrailingZeros64(differing)
		differing &^= (digits - 1) << shift
		var starts [digits + 1]int
		for _, e := range entries {
			starts[e.key>>shift%digits+1]++
		}
		for digit := range digits {
			starts[digit+1] += starts[digit]
		}
		for _, e := range entries {
			digit := e.key >> shift % digits
			spare[starts[digit]] = e
			starts[digit]++
		}
		entries, spare = spare, entries
	}
	before := append(make([]*item, 0, 128), items...)
	for i, e := range entries {
		items[i] = before[e.from]
	}
}

// hasOnePlace reports whether only one node could take the item, with that many moves beyond its fewest.
func (it *item) hasOnePlace(slack int) bool {
	return it.forced && (slack == 0 || it.fewest == it.movers || it.freedom() == 0)
}

func harder(a, b *item) int {
	aInTurn, bInTurn := a.owner.strategy == FirstFit, b.owner.strategy == FirstFit
	if aInTurn != bInTurn {
		return cmp.Compare(b.owner.strategy, a.owner.strategy)
	}
	if a.kind != b.kind && !aInTurn {
		if order := compareTunerChoices(a, b); order != 0 {
			return order
		}
		// Few nodes have the providers, so others should not fill them first.
		if a.needsResources() != b.needsResources() {
			if a.needsResources() {
				return -1
			}
			return 1
		}
		if order := cmp.Or(larger(a, b), a.match.size-b.match.size); order != 0 {
			return order
		}
	}
	return a.units[0] - b.units[0]
}

func larger(a, b *item) int {
	switch x, y := &a.least, &b.least; {
	case x.CPU != y.CPU:
		return cmp.Compare(y.CPU, x.CPU)
	case x.MemoryMB != y.MemoryMB:
		return cmp.Compare(y.MemoryMB, x.MemoryMB)
	default:
		return cmp.Or(cmp.Compare(y.DiskMB, x.DiskMB), cmp.Compare(y.NetworkMbps, x.NetworkMbps))
	}
}
