package placement

import "slices"

// outcome is how a search ended. Only found leaves the items placed.
type outcome int

const (
	found outcome = iota
	impossible
	outOfBudget
)

// search is one depth-first search for a node for each item.
type search struct {
	*solver
	items []*item
	// scope is the nodes that it tries.
	scope []int
	// slack is how many moves it may make beyond each item's fewest.
	slack  int
	budget int
	bounds
	// cutMatters is set while it looks for a lesser cut.
	cutMatters bool

	// failedRun has, for each node, the run of twins of which one has failed there. Trying another of them
	// there would only swap the two.
	failedRun []int
	trail     []mark
}

// mark is an entry of failedRun as it was before a change.
type mark struct{ node, run int }

// newSearch takes the items in the order given.
func (s *solver) newSearch(items []*item, scope []int, slack, budget int) *search {
	return &search{
		solver: s, items: items, scope: scope, slack: slack, budget: budget,
		failedRun: make([]int, len(s.capacities)),
	}
}

// run places the items so that they cut edges of at most that weight.
func (s *search) run(cut int) outcome {
	s.cutMatters = cut != unbounded
	s.tournaments = s.tournaments[:0]
	s.prepareBounds()
	s.occupancy.spent() // not by this search
	switch {
	case s.mightFitAtAll() && s.place(0, s.slack, cut):
		return found
	case s.budget < 0:
		return outOfBudget
	}
	return impossible
}

// deadEndCost is what a dead end takes from the budget, beside its nodes.
const deadEndCost = 8

// place places the items from i on, within what is left of the slack and the cut.
func (s *search) place(i, slack, cut int) bool {
	if i == len(s.items) {
		return true
	}
	if !s.mightFit(i, slack) {
		return false
	}
	it, marks := s.items[i], len(s.trail)
	for o := s.next(i, slack, cut); o.cost != nil; o = s.next(i, slack, cut) {
		severed := s.severs(it, o.node)
		s.take(it, o)
		if s.place(i+1, slack-(o.moves-it.fewest), cut-severed) {
			return true
		}
		s.giveBack(it)
		// Only dead ends cost budget, so a problem is never refused for its size.
		s.budget -= len(s.scope) + deadEndCost + s.occupancy.spent()
		if s.budget < 0 {
			return false
		}
		s.ruleOut(i, o.node)
	}
	for _, m := range slices.Backward(s.trail[marks:]) {
		s.failedRun[m.node] = m.run
	}
	s.trail = s.trail[:marks]
	return false
}

// next returns the best option of item i that has not failed. It has no cost if
// there is none.
func (s *search) next(i, slack, cut int) (best option) {
	it, run := s.items[i], s.runEnd[i]
	for _, o := range it.listed {
		if s.failedRun[o.node] != run && o.moves-it.fewest <= slack && s.admits(it, o) && s.severs(it, o.node) <= cut {
			best = s.better(it, best, o)
		}
	}
	if best.cost != nil || !it.mayUseUnlisted(slack) {
		return best
	}
	scope := s.scope
	if s.severs(it, nowhere) > cut {
		// Only a node of one of its peers will do.
		scope = s.peerNodes(it, make([]int, 0, exactItems))
	}
	var greatest preference
	for _, n := range scope {
		if s.failedRun[n] == run || !s.capacities[n].left.Covers(&it.least) {
			continue
		}
		if m := s.preference(it, n, it.movers); best.cost == nil || m.beats(greatest) && s.mightBeat(it, m, greatest) {
			if o, ok := s.offer(it, n); ok && s.severs(it, n) <= cut {
				m = s.withResourceCost(it, m)
				if best.cost == nil || m.beats(greatest) {
					best, greatest = o, m
				}
			}
		}
	}
	return best
}

func (s *search) severs(it *item, n int) (weight int) {
	if s.cutMatters {
		_, weight = s.weigh(it, n)
	}
	return weight
}

// ruleOut marks a node where item i has failed, and those like it.
func (s *search) ruleOut(i, failed int) {
	forbid := func(n int) {
		s.trail = append(s.trail, mark{n, s.failedRun[n]})
		s.failedRun[n] = s.runEnd[i]
	}
	forbid(failed)
	for _, n := range s.scope {
		if s.failedRun[n] != s.runEnd[i] && s.alike(i, failed, n) {
			forbid(n)
		}
	}
}
