package placement

import (
	"cmp"
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
)

// Solution is a node for each unit of a Problem.
type Solution struct {
	Nodes []string
	// Moves counts the members that leave their home.
	Moves int
}

// Solve places every unit. It prefers, in this order: moving as few members as
// it can, one node for all the units of an owner, and the node with the most
// free cores. It refuses only what cannot fit, unless the refusal says that the
// search ran out of budget.
func Solve(p Problem) (Solution, *Refusal) {
	s := &solver{Problem: p, budget: cmp.Or(p.Budget, DefaultBudget)}
	for _, node := range p.Nodes {
		s.room = append(s.room, node.room())
		s.free = append(s.free, node.GPP.Free(node.Others.Total()))
	}
	items := p.items(s.room)
	for _, it := range items {
		if len(it.options) == 0 {
			return Solution{}, s.newSearch([]item{it}, 0).explain(0)
		}
	}

	solution := Solution{Nodes: make([]string, len(p.Units))}
	for _, set := range independent(items, len(p.Nodes)) {
		best := s.solve(set)
		if !best.found {
			return Solution{}, s.explainCrowding(set, best.exhausted)
		}
		for i, it := range best.items {
			for _, u := range it.units {
				solution.Nodes[u] = p.Nodes[best.chosen[i].node].Name
			}
		}
		solution.Moves += best.moves()
	}
	return solution, nil
}

type solver struct {
	Problem
	budget int
	room   []gpp.Amount
	// free ranks the nodes. It differs from room where CPU is not tested.
	free []gpp.Millicores
}

// solve searches ever wider, and returns the search that settles the matter.
func (s *solver) solve(items []item) *search {
	staying, narrowed := stayingPut(items)
	if whole := together(staying, s.room); len(whole) < len(staying) {
		if best := s.search(whole, anyMoves, s.budget); best.found {
			return best
		}
	}
	best := s.search(staying, anyMoves, s.budget)
	if best.found || !narrowed {
		return best
	}

	// Something that could stay has to make way. Find any answer, then better ones.
	best = s.search(items, anyMoves, s.budget)
	for budget := s.budget; best.found && best.moves() > 0 && budget > 0; {
		better := s.search(items, best.moves()-1, budget)
		if !better.found {
			break
		}
		best, budget = better, better.budget
	}
	return best
}

// explainCrowding explains items that each fit alone, by the first that is left
// out when each in turn takes its best node.
func (s *solver) explainCrowding(items []item, exhausted bool) *Refusal {
	greedy := s.newSearch(items, 0)
	var placed []string
	for i, it := range greedy.items {
		options := greedy.fitting(i)
		if len(options) == 0 {
			refusal := greedy.explain(i)
			refusal.Beside, refusal.OutOfBudget = placed, exhausted
			return refusal
		}
		greedy.take(i, options[0])
		for _, u := range it.units {
			placed = append(placed, s.Units[u].Label+" on "+s.Nodes[options[0].node].Name)
		}
	}
	panic("placement: the search refused what its own first descent places")
}

// hardestFirst orders items so that dead ends show early, and twins are adjacent.
func hardestFirst(items []item) []item {
	type ranked struct {
		item
		cost gpp.Amount
	}
	ranks := make([]ranked, len(items))
	for i, it := range items {
		if ranks[i].item = it; len(it.options) > 0 {
			ranks[i].cost = it.least().cost
		}
	}
	slices.SortStableFunc(ranks, func(a, b ranked) int {
		return cmp.Or(
			cmp.Compare(min(len(a.options), 2), min(len(b.options), 2)),
			cmp.Compare(b.cost.CPU, a.cost.CPU),
			cmp.Compare(b.cost.MemoryMB, a.cost.MemoryMB),
			cmp.Compare(len(a.options), len(b.options)),
		)
	})
	ordered := make([]item, len(items))
	for i, r := range ranks {
		ordered[i] = r.item
	}
	return ordered
}
