package placement

import (
	"slices"

	"terraform-provider-rh/internal/api"
)

// Solution is a node for each unit of a Problem.
type Solution struct {
	Nodes []string
	// Moves counts the members that leave their home.
	Moves int
	// Holdings are by unit and member. It is nil if no member has a request.
	Holdings [][]api.Holding
	// Tuners are by unit and member too, and nil if no member asks for any.
	Tuners [][][]api.TunerGrant
	// LeftOut lists those of Problem.Optional that have no room, and WhyLeftOut explains the first.
	LeftOut    []int
	WhyLeftOut *Refusal
}

// Solve places every unit. It lets members keep their tuners if it can, and then moves as few members as it can.
// Within that it takes the narrowest radios, weighs the cost in resources and
// follows each owner's strategy. It then evens out the replicas that are Movable. It
// refuses only what cannot fit, unless the refusal says that the search ran out of budget. It only
// reads p, so goroutines may solve problems that share their parts.
func Solve(p Problem) (Solution, *Refusal) {
	s := newSolver(p)
	solution, refusal, _ := s.solve(p, true)
	r, left := s.occupancy.radios, s.budget
	s.release()
	if refusal == nil || r == nil {
		return solution, refusal
	}
	// A problem with tuners gets up to two more passes, in which members may change tuners. Each has what is left of the budget.
	startOver := func(lookAhead bool) {
		s := newSolver(p)
		defer s.release()
		s.budget, s.occupancy.radios.mayChange = left, true
		if !lookAhead {
			s.occupancy.radios.StopLookingAhead()
		}
		solution, refusal, _ = s.solve(p, true)
		left = s.budget
	}
	if r.kept {
		startOver(true)
	}
	if refusal != nil && refusal.OutOfBudget && !r.HasListeners() && !left.isCancelled() {
		startOver(false)
	}
	return solution, refusal
}

// maxQuickUnits is the size of the largest problem that SolveQuickly takes.
const maxQuickUnits = 256

// SolveQuickly returns the same answer as Solve, or false if the problem is large or needs
// a search. Choosing among resource providers or radios counts as a search.
func SolveQuickly(p Problem) (_ Solution, _ *Refusal, ok bool) {
	if len(p.Units) > maxQuickUnits || p.AsksForResources() || p.AsksForRadios() {
		return Solution{}, nil, false
	}
	s := newSolver(p)
	defer s.release()
	return s.solve(p, false)
}

// AsksForResources reports whether any member needs something of a resource provider.
func (p Problem) AsksForResources() bool {
	return slices.ContainsFunc(p.Units, func(u Unit) bool {
		return slices.ContainsFunc(u.Members, func(m Member) bool { return len(m.Request.Resources) > 0 })
	})
}

func (s *solver) solve(p Problem, maySearch bool) (_ Solution, _ *Refusal, ok bool) {
	items := s.makeItems()
	if len(p.Optional) > 0 {
		return s.admitOptional(items, p.Optional), nil, true
	}
	for _, it := range items {
		if !s.findFewestMoves(it) {
			return Solution{}, s.explain(it), true
		}
	}
	if s.occupancy.radios != nil {
		if refusal := s.matchTuners(items); refusal != nil {
			return Solution{}, refusal, true
		}
	}
	s.sumDemand(items)
	placed := s.placeGreedily(items)
	if !maySearch && (!placed || s.cut() > 0) {
		return Solution{}, nil, false
	}
	if !placed {
		for _, set := range s.independent(items) {
			result := s.placeBySearch(set)
			if result == found {
				continue
			}
			if refusal := s.explainCrowding(set, result == outOfBudget); refusal != nil {
				return Solution{}, refusal, true
			}
		}
	}
	if s.resourceRequests != nil {
		s.reduceChangedHoldings(items)
	}
	if s.replicaSets != nil {
		s.rebalance(items)
	}
	solution, refusal := s.finishPlacing(items)
	if refusal == nil && s.occupancy.radios != nil {
		solution, refusal = s.withTuners(solution, items)
	}
	return solution, refusal, true
}

// finishPlacing cuts fewer edges where it can, and gives the members their resources.
func (s *solver) finishPlacing(items []*item) (Solution, *Refusal) {
	loose := items
	if s.occupancy.radios != nil { // A shorter connection is not worth a wider radio.
		loose = slices.DeleteFunc(slices.Clone(items), (*item).needsTuners)
	}
	if s.resourceRequests == nil {
		s.reduceCut(loose)
		return s.solution(items, nil), nil
	}
	s.reduceCutKeepingScore(loose)
	holdings, refusal := s.holdings()
	if refusal != nil {
		return Solution{}, refusal
	}
	return s.solution(items, holdings), nil
}

func (s *solver) solution(items []*item, holdings [][]api.Holding) Solution {
	solution := Solution{Nodes: make([]string, len(s.units)), Holdings: holdings}
	for u, n := range s.at {
		solution.Nodes[u] = s.nodes[n].Name
	}
	for _, it := range items {
		solution.Moves += it.placed.moves
	}
	return solution
}

// placeGreedily solves most problems, with no search.
func (s *solver) placeGreedily(items []*item) bool {
	wholes := s.wholes(items)
	if wholes == nil {
		return s.placeInOrder(hardestFirst(items, 0), 0)
	}
	placed := s.placeInOrder(hardestFirst(wholes, 0), 0)
	if placed {
		s.takeApart(wholes, items)
	}
	return placed
}

// placeBySearch searches ever wider: with owners whole, with everything that can
// stay in its place, and then with moves.
func (s *solver) placeBySearch(items []*item) outcome {
	wholes := s.wholes(items)
	if wholes != nil && s.findFit(wholes, 0, &s.budget.wholes) == found {
		s.takeApart(wholes, items)
		return found
	}
	if !slices.ContainsFunc(items, func(it *item) bool { return it.fewest < it.movers && it.freedom() > 0 }) {
		return s.findFit(items, 0, &s.budget.fit)
	}
	staying := s.findFit(items, 0, &s.budget.staying)
	if staying == found {
		return found
	}
	return s.placeWithMoves(items, staying == impossible)
}
