package placement

import (
	"cmp"
	"slices"
)

const (
	// The least cut is searched for among at most exactItems items and about
	// exactNodes nodes, with this share of the budget.
	exactItems     = 12
	exactNodes     = 16
	cutBudgetShare = 4
)

// lessenCut rearranges placed items to cut fewer edges, with no more moves.
func (s *solver) lessenCut(items []*item) {
	if s.cut() == 0 {
		return
	}
	loose := slices.DeleteFunc(slices.Clone(items), func(it *item) bool {
		return it.owner.strategy != Together || it.forced || it.placed.moves > it.fewest
	})
	s.regrow(loose)
	s.drawTogether(loose)
	if len(items) <= exactItems {
		s.searchLeastCut(items)
	} else if len(loose) <= exactItems {
		s.searchLeastCut(loose)
	}
}

func (s *solver) searchLeastCut(items []*item) {
	var nodes []int
	for budget := s.budget / cutBudgetShare; s.cut() > 0 && budget > 0; {
		at, cut, slack := slices.Clone(s.at), s.cut(), extraMoves(items)
		s.lift(items)
		if nodes == nil {
			nodes = s.shortlist(items, at, slack)
		}
		// What the other items cut among themselves stays cut.
		allowed, better := cut-1-s.cut(), s.newSearch(items, nodes, slack, budget)
		if allowed < 0 || better.run(allowed) != found {
			s.restore(items, at)
			return
		}
		budget = better.budget
	}
}

// shortlist returns the nodes that the items and their peers were on, their homes,
// and the emptiest of the others.
func (s *solver) shortlist(items []*item, at []int, slack int) []int {
	nodes := s.usable(items, slack)
	if len(nodes) <= exactNodes {
		return nodes
	}
	emptier := func(a, b int) int { return cmp.Or(cmp.Compare(s.stocks[b].cores, s.stocks[a].cores), a-b) }
	short := make([]int, 0, exactNodes+1)
	for _, n := range nodes {
		if len(short) < exactNodes || emptier(n, short[exactNodes-1]) < 0 {
			i, _ := slices.BinarySearchFunc(short, n, emptier)
			short = slices.Insert(short, i, n)[:min(len(short)+1, exactNodes)]
		}
	}
	for _, it := range items {
		for _, o := range it.listed {
			if !it.confined {
				short = append(short, o.node)
			}
		}
		for _, u := range it.units {
			short = append(short, at[u])
			for _, l := range s.links[u] {
				short = append(short, at[l.unit])
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(short)))
}
