package placement

import "slices"

const (
	// The least cut is searched for among at most exactItems items and about
	// exactNodes nodes, with this share of the short budget.
	exactItems     = 12
	exactNodes     = 16
	cutBudgetShare = 4
)

// reduceCut rearranges placed items to cut fewer edges, with no more moves.
func (s *solver) reduceCut(items []*item) {
	if s.cut() == 0 {
		return
	}
	loose := slices.DeleteFunc(slices.Clone(items), func(it *item) bool {
		return it.owner.strategy != Together || it.forced || it.placed.moves > it.fewest
	})
	s.regrow(loose)
	s.drawTogether(loose)
	switch {
	case s.cut() == 0:
	case len(items) <= exactItems:
		s.searchLeastCut(items)
	case len(loose) <= exactItems:
		s.searchLeastCut(loose)
	}
}

func (s *solver) searchLeastCut(items []*item) {
	at, cut, slack := slices.Clone(s.at), s.cut(), extraMoves(items)
	s.unplace(items)
	// What the other items cut among themselves stays cut.
	fixed, nodes := s.cut(), s.shortlist(items, at, slack)
	floor := fixed + s.cutFloor(items, nodes)
	for budget := s.budget.short / cutBudgetShare; cut > floor; {
		better := s.newSearch(s.neighboursFirst(items), nodes, slack, cut-1-fixed)
		if !better.mightFitAtAll() || better.run(budget) != found {
			break
		}
		at, cut, budget = slices.Clone(s.at), s.cut(), better.steps
		s.unplace(items)
	}
	s.restore(items, at)
}

// shortlist returns the nodes that the items and their peers were on, their homes,
// and the emptiest of the others.
func (s *solver) shortlist(items []*item, at []int, slack int) []int {
	short := make([]int, 0, 2*exactNodes)
	for n := range s.capacities {
		i := len(short)
		for i > 0 && s.capacities[short[i-1]].cores < s.capacities[n].cores {
			i--
		}
		if i < exactNodes && s.takesAny(n, items, slack) {
			short = slices.Insert(short[:min(len(short), exactNodes-1)], i, n)
		}
	}
	for _, it := range items {
		for _, o := range it.listed {
			if !it.confined {
				short = append(short, o.node)
			}
		}
		short = s.peerNodes(it, append(short, at[it.units[0]]))
	}
	return slices.Compact(slices.Sorted(slices.Values(short)))
}
