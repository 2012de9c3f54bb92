package placement

import "slices"

// admitOptional answers a problem with Optional units. They get what the units that are pinned or stay
// at home leave over, in the order given. So nothing that runs has to move for them.
func (s *solver) admitOptional(items []*item, optional []int) (solution Solution) {
	var required, wanted []*item
	for _, it := range items {
		if _, isOptional := slices.BinarySearch(optional, it.units[0]); isOptional {
			wanted = append(wanted, it)
		} else if s.findFewestMoves(it) {
			required = append(required, it)
		}
	}
	if s.occupancy.radios != nil {
		// A required item that gets no tuner is refused when the units are placed in earnest.
		s.startMatching(items)
		s.occupancy.radios.Keep()
		// A listener comes after its controller.
		slices.SortStableFunc(wanted, compareTunerChoices)
	}
	s.keepHomes(required)
	for _, it := range wanted {
		o := s.best(it, unbounded)
		if o.cost != nil {
			s.take(it, o)
			continue
		}
		if solution.LeftOut == nil {
			solution.WhyLeftOut = s.explain(it)
		}
		solution.LeftOut = append(solution.LeftOut, it.units[0])
	}
	return solution
}
