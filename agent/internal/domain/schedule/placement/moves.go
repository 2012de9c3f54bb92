package placement

import (
	"cmp"
	"slices"
)

// placeWithMoves places items of which some must move although they could stay if they
// were alone. It finds any answer, and then better ones while the budget lasts.
func (s *solver) placeWithMoves(items []*item, stayingRuledOut bool) outcome {
	if !s.displaceFew(items) {
		result := s.findFit(items, unbounded, &s.budget.fit)
		if result != found {
			return result
		}
	}
	fewest := 0
	if stayingRuledOut {
		fewest = 1
	}
	for extraMoves(items) > fewest {
		at, slack := slices.Clone(s.at), extraMoves(items)-1
		s.unplace(items)
		switch s.placeWithinSlack(items, slack) {
		case found:
			continue
		case impossible:
			s.restore(items, at)
		case outOfBudget:
			s.restoreWithFewerMoves(items, at)
		}
		break
	}
	return found
}

// placeWithinSlack searches for a fit with at most that many moves beyond each item's fewest.
func (s *solver) placeWithinSlack(items []*item, slack int) outcome {
	scope := s.usable(items, slack)
	s.budget.fewerMoves -= len(items) * len(scope)
	if s.budget.fewerMoves < 0 {
		return outOfBudget
	}
	better := s.newSearch(hardestFirst(items, slack), scope, slack, unbounded)
	if !better.mightFitAtAll() {
		return impossible
	}
	result := better.run(s.budget.fewerMoves)
	s.budget.fewerMoves = better.steps
	return result
}

// restoreWithFewerMoves puts unplaced items back where they fitted, and then has the local search send some of them home.
func (s *solver) restoreWithFewerMoves(items []*item, at []int) {
	scope := s.usable(items, unbounded)
	s.budget.sendingHome -= len(items) * len(scope)
	if s.budget.sendingHome < 0 {
		s.restore(items, at)
		return
	}
	all := s.newSearch(hardestFirst(items, unbounded), scope, unbounded, unbounded)
	all.prepare()
	s.restore(items, at)
	newRepair(all.choices).reduceMoves()
}

// displaceFew is a heuristic for the fewest moves, for problems that are too large for the search. An
// item that finds no room beside those that stay is placed before them in the next round.
func (s *solver) displaceFew(items []*item) bool {
	const rounds = 4
	var first []*item
	for range rounds {
		if !s.placeInOrder(hardestFirst(first, unbounded), unbounded) {
			return false
		}
		known := len(first)
		for _, it := range s.keepHomes(items) {
			if o := s.best(it, unbounded); o.cost != nil {
				s.take(it, o)
			} else {
				first = append(first, it)
			}
		}
		if len(first) == known {
			return true
		}
		s.unplace(items)
	}
	return false
}

// keepHomes places what can stay where it is, the smallest first so that as many as possible stay. It
// returns the rest in the order to place them. Items that must leave a node come last, so that if room
// runs out, the caller can pin one of those where it is.
func (s *solver) keepHomes(items []*item) (rest []*item) {
	order := slices.Clone(items)
	slices.SortFunc(order, func(a, b *item) int { return cmp.Or(a.freedom()-b.freedom(), larger(b, a), a.units[0]-b.units[0]) })
	var evicted []*item
	for _, it := range order {
		if it.isPlaced() {
			continue
		}
		if it.fewest < it.movers || it.freedom() == 0 {
			if o := s.best(it, 0); o.cost != nil {
				s.take(it, o)
				continue
			}
		}
		if s.isEvicted(it) {
			evicted = append(evicted, it)
		} else {
			rest = append(rest, it)
		}
	}
	return append(hardestFirst(rest, unbounded), hardestFirst(evicted, unbounded)...)
}

// freedom is 0 for an item that is confined to one node, and otherwise 1.
func (it *item) freedom() int {
	if it.confined && len(it.listed) == 1 {
		return 0
	}
	return 1
}

func (s *solver) isEvicted(it *item) bool {
	return slices.ContainsFunc(it.units, func(u int) bool {
		return slices.ContainsFunc(s.units[u].Members, func(m Member) bool {
			n := s.find(m.Home)
			return n != nowhere && s.nodes[n].Leaving != ""
		})
	})
}
