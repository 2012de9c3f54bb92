package placement

import (
	"cmp"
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
	if !slices.IsSortedFunc(free, harder) {
		slices.SortFunc(free, harder)
	}
	return append(forced, free...)
}

// hasOnePlace reports whether only one node could take the item, with that many moves beyond its fewest.
func (it *item) hasOnePlace(slack int) bool {
	return it.forced && (slack == 0 || it.fewest == it.movers || it.freedom() == 0)
}

func harder(a, b *item) int {
	if a.kind != b.kind {
		aInTurn, bInTurn := a.owner.strategy == FirstFit, b.owner.strategy == FirstFit
		if aInTurn != bInTurn {
			return cmp.Compare(b.owner.strategy, a.owner.strategy)
		}
		if order := compareTunerChoices(a, b); order != 0 && !aInTurn {
			return order
		}
		// Few nodes have the providers, so others should not fill them first.
		if a.needsResources() != b.needsResources() && !aInTurn {
			if a.needsResources() {
				return -1
			}
			return 1
		}
		if order := cmp.Or(larger(a, b), a.match.size-b.match.size); order != 0 && !aInTurn {
			return order
		}
	}
	return a.units[0] - b.units[0]
}

func larger(a, b *item) int {
	return cmp.Or(
		cmp.Compare(b.least.CPU, a.least.CPU), cmp.Compare(b.least.MemoryMB, a.least.MemoryMB),
		cmp.Compare(b.least.DiskMB, a.least.DiskMB), cmp.Compare(b.least.NetworkMbps, a.least.NetworkMbps),
	)
}
