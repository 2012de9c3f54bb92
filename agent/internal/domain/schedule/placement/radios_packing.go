package placement

import "slices"

// The matcher keeps a tuner for every request, but does not foresee that all of a component's tuners must be on one node.
// The dead ends that follow are too far from their causes for the exact search, and the local one cannot evict what is
// not placed yet. So a third search takes turns with those two. It repeats the greedy placement in other orders.

// orderForTuners returns the first such order, or nil if that search is of no use. The items with
// the most requests go first, as the matcher sees to it that those with one can follow.
func (s *solver) orderForTuners(items []*item) []*item {
	if !slices.ContainsFunc(items, (*item).needsTuners) || !s.occupancy.radios.LooksAhead() {
		return nil
	}
	return slices.SortedStableFunc(slices.Values(items), func(a, b *item) int { return s.tunerRequestsOf(b) - s.tunerRequestsOf(a) })
}

// placeFailuresFirst repeats the greedy placement, and each time moves the items that found no node to the front of the order.
func (s *solver) placeFailuresFirst(order []*item, slack, steps int) bool {
	for steps > 0 && !s.budget.isCancelled() {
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
		copy(order, append(failed, placed...))
		steps -= len(order)*len(s.nodes) + s.occupancy.spent()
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
