package placement

import "slices"

// placeFailuresFirst repeats a greedy placement of items that need tuners, each time with those that found no node at the front.
//
// The matcher keeps a tuner for every request, but does not foresee that all of a component's tuners must be on one node.
// So the components with the most requests go first, and those with one can always follow. The dead ends that
// remain are too far from their causes for the exact search, and the local one cannot evict what is not placed yet.
func (s *solver) placeFailuresFirst(items []*item, slack int) bool {
	const rounds = 100
	if !slices.ContainsFunc(items, (*item).needsTuners) || !s.occupancy.radios.LooksAhead() {
		return false
	}
	order := slices.Clone(items)
	slices.SortStableFunc(order, func(a, b *item) int { return s.tunerRequestsOf(b) - s.tunerRequestsOf(a) })
	for round := 0; round < rounds && !s.budget.isCancelled(); round++ {
		var failed, placed []*item
		for _, it := range order {
			if o := s.best(it, slack); o.cost != nil {
				s.take(it, o)
				placed = append(placed, it)
			} else {
				failed = append(failed, it)
			}
		}
		if failed == nil {
			return true
		}
		s.unplace(placed)
		order = slices.Concat(failed, placed)
	}
	return false
}

func (s *solver) tunerRequestsOf(it *item) (count int) {
	for _, u := range it.units {
		for _, m := range s.units[u].Members {
			count += len(m.Tuners)
		}
	}
	return count
}
