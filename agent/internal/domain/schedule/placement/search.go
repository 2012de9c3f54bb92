package placement

import (
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
)

// search is the exact search. It goes depth first, and gives each item the best node that is left. After
// each choice it strikes that node out for the items that no longer fit there, and goes on with the item that
// has the fewest nodes left. It never tries two arrangements that differ only by twins or by like nodes.
type search struct {
	*choices
	// maxCut is the weight of the edges that it may cut.
	maxCut int
	// steps is what the run has left.
	steps int
	// trail lists what has been struck out, so that it can be put back.
	trail []strike

	// rest sums up the items that are yet to be placed.
	rest demand
	// largest is a cost that no option exceeds.
	largest gpp.Amount
	// special counts, for each node, the unplaced items that have an option of their own there, such as their
	// home. While there are any, the node is not interchangeable with another.
	special []int
	// selective are the matches that tell nodes of one class apart.
	selective []*match
}

type strike struct {
	set  *twins
	node int
}

// newSearch prepares to place items on some nodes. Of items that are equally constrained, it takes the earlier first.
func (s *solver) newSearch(items []*item, scope []int, slack, maxCut int) *search {
	c := &choices{solver: s, items: items, scope: scope, slack: slack, cutMatters: maxCut != unbounded}
	c.groupTwins()
	return &search{choices: c, maxCut: maxCut}
}

// prepare is left until the first run, since most problems that cannot fit are refused without one.
func (s *search) prepare() {
	s.findPlaces()
	s.findRivals()
	s.special = make([]int, len(s.capacities))
	for _, t := range s.sets {
		s.rest.add(t)
		for _, it := range t.items {
			s.countSpecial(it, 1)
		}
		it := t.items[0]
		if it.match.nodes != nil {
			s.selective = including(s.selective, it.match)
		}
		s.largest = s.largest.Max(it.dearest())
	}
}

// run searches from the start. Only deadEnds are remembered from earlier runs.
func (s *search) run(steps int) outcome {
	if s.special == nil {
		s.prepare()
	}
	s.steps, s.tournaments = steps, s.tournaments[:0]
	s.occupancy.spent() // not by this search
	switch {
	case s.place(s.mostConstrained(), s.slack, s.maxCut):
		return found
	case s.steps < 0:
		return outOfBudget
	}
	return impossible
}

// deadEndCost is the steps that a dead end takes, beside one for each node and a few for the sets.
const deadEndCost = 8

// place places the next item of a set and then all others, within what is left of the slack and the cut.
func (s *search) place(t *twins, slack, cut int) bool {
	if t == nil {
		return true
	}
	if !s.hasRoom(&s.rest) || !s.twinsFit(t, slack) {
		return false
	}
	it, struck := t.items[t.placed], len(s.trail)
	defer s.putBack(struck)
	for o := s.next(t, slack, cut); o.cost != nil; o = s.next(t, slack, cut) {
		if s.budget.isCancelled() {
			s.steps = -1
			return false
		}
		severed, before := s.severs(it, o.node), len(s.trail)
		s.take(it, o)
		s.countPlaced(t, it, 1)
		if s.propagate(t, o.node) && s.place(s.after(t), slack-(o.moves-it.fewest), cut-severed) {
			return true
		}
		s.putBack(before)
		s.countPlaced(t, it, -1)
		s.giveBack(it)
		// Only dead ends cost steps, so a problem is never refused for its size.
		s.steps -= deadEndCost + len(s.scope) + len(s.sets)/lightSteps + s.occupancy.spent()
		if s.steps < 0 {
			return false
		}
		s.ruleOut(t, o.node)
	}
	return false
}

// countPlaced notes that an item was placed, with 1, or taken off again, with -1.
func (s *search) countPlaced(t *twins, it *item, change int) {
	t.placed += change
	s.rest.count -= int64(change)
	if change > 0 {
		s.rest.sum.Subtract(&t.least)
	} else {
		s.rest.sum.Add(&t.least)
	}
	s.countSpecial(it, -change)
}

func (s *search) countSpecial(it *item, change int) {
	if !s.typical(it) {
		for _, o := range it.listed {
			s.special[o.node] += change
		}
	}
}

// after returns the set to go on with, once an item of t has been placed. It is nil if all are placed.
func (s *search) after(t *twins) *twins {
	if t.unplaced() > 0 {
		return t
	}
	return s.mostConstrained()
}

// mostConstrained returns the unplaced set with the fewest nodes left, and of those the one that has met the
// most dead ends. A search for a lesser cut keeps to the given order, which follows the edges.
func (s *search) mostConstrained() (most *twins) {
	for _, t := range s.sets {
		switch {
		case t.placed > 0:
		case s.cutMatters:
			return t
		case most == nil, t.places < most.places, t.places == most.places && t.deadEnds > most.deadEnds:
			most = t
		}
	}
	return most
}

// propagate strikes a node out for the sets that cannot join the item of t that was just placed there.
// It reports whether each still has a node. It leaves the slower rules to next.
func (s *search) propagate(t *twins, n int) bool {
	for _, rival := range t.rivals {
		if rival.possible[n] && rival.unplaced() > 0 && !s.strikeOut(rival, n) {
			t.deadEnds++
			rival.deadEnds++
			return false
		}
	}
	left := &s.capacities[n].left
	if left.Covers(&s.largest) {
		return true
	}
	for _, other := range s.sets {
		if other.unplaced() > 0 && other.possible[n] && !left.Covers(&other.least) && !s.strikeOut(other, n) {
			return false
		}
	}
	return true
}

// strikeOut takes a node from a set, and reports whether it has another.
func (s *search) strikeOut(t *twins, n int) bool {
	s.trail = append(s.trail, strike{t, n})
	t.possible[n] = false
	t.places--
	return t.places > 0
}

// putBack undoes all but that many strikes.
func (s *search) putBack(kept int) {
	for _, struck := range s.trail[kept:] {
		struck.set.possible[struck.node] = true
		struck.set.places++
	}
	s.trail = s.trail[:kept]
}

// next returns the best option that is left for the next item of a set. It has no cost if there is none.
func (s *search) next(t *twins, slack, cut int) (best option) {
	it := t.items[t.placed]
	for _, o := range it.listed {
		if t.possible[o.node] && o.moves-it.fewest <= slack && s.admits(it, o) && s.severs(it, o.node) <= cut {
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
		if !t.possible[n] {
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

// ruleOut strikes out a node where an item has failed, and the nodes like it. That holds for its twins too,
// since trying one of them there would only swap the two.
func (s *search) ruleOut(t *twins, failed int) {
	s.strikeOut(t, failed)
	for _, n := range s.scope {
		if t.possible[n] && s.alike(failed, n) {
			s.strikeOut(t, n)
		}
	}
}

// alike reports whether the unplaced items cannot tell two nodes apart.
func (s *search) alike(a, b int) bool {
	x, y := &s.capacities[a], &s.capacities[b]
	return x.left == y.left && x.class == y.class && x.open == y.open && s.special[a]+s.special[b] == 0 &&
		s.occupancy.alike(a, b) && !slices.ContainsFunc(s.selective, func(m *match) bool { return m.nodes[a] != m.nodes[b] }) &&
		(!s.cutMatters || !slices.Contains(s.at, a) && !slices.Contains(s.at, b))
}
