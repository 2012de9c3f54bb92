package placement

import (
	"cmp"
	"slices"
)

// outcome is how a search ended. Only found leaves the items placed.
type outcome int

const (
	found outcome = iota
	impossible
	outOfBudget
)

// budget is the steps that are left for each purpose. All the independent sets of a problem draw on it.
type budget struct {
	// fit is for finding any fit at all.
	fit int
	// staying is for finding one that moves nothing, and wholes for one that keeps each owner on one node.
	staying, wholes int
	// fewerMoves is for the exact search for a fit with fewer moves, and sendingHome for the local one.
	fewerMoves, sendingHome int
	// short is not drawn on. Each of the smaller searches, such as the one for a lesser cut, gets that much.
	short  int
	cancel <-chan struct{}
}

func budgetOf(p Problem) budget {
	all := cmp.Or(p.Budget, DefaultBudget)
	short := min(all, ShortBudget)
	return budget{fit: all, staying: all / 4, wholes: short, fewerMoves: short, sendingHome: short, short: short, cancel: p.Cancel}
}

func (b *budget) isCancelled() bool {
	select {
	case <-b.cancel:
		return true
	default:
		return false
	}
}

// findFit places items with a slack of either 0 or unbounded, and takes its steps from an account of the budget.
func (s *solver) findFit(items []*item, slack int, account *int) outcome {
	items = hardestFirst(items, slack)
	if s.placeInOrder(items, slack) {
		return found
	}
	// Those that have no choice come first, and are no part of the search.
	first := slices.IndexFunc(items, func(it *item) bool { return !it.hasOnePlace(slack) })
	if first < 0 || !s.placeInOrder(items[:first], slack) {
		return impossible
	}
	result := s.searchInTurns(items[first:], slack, account)
	if result != found {
		s.unplace(items)
	}
	return result
}

// repairShare is how many steps each of the other searches gets for each step of the exact one.
const repairShare = 3

// searchInTurns runs searches that make up for each other. The exact one (search.go) follows chains of
// consequences, and can prove that nothing fits. The local one (repair.go) finds tight fits, where the exact one gets lost.
// A third (radios_packing.go) joins them if items need tuners.
//
// They take turns, and each turn starts afresh with twice the steps, so a bad start is soon left behind.
// The first turn is taken even if the account is empty, so that one hard set does not starve the easy ones.
func (s *solver) searchInTurns(items []*item, slack int, account *int) outcome {
	exact := s.newSearch(items, s.usable(items, slack), slack, unbounded)
	if !exact.mightFitAtAll() {
		return impossible
	}
	steps := min(len(items)*len(exact.scope), s.budget.short)
	var local *repair
	tunerOrder := s.orderForTuners(items)
	// A turn costs that many steps for each one of the exact search.
	turnCost := 1 + repairShare
	if tunerOrder != nil {
		turnCost += repairShare
	}
	for {
		result := exact.run(steps)
		if result != outOfBudget {
			return result
		}
		if local == nil {
			// These slower bounds are worth their time only once the first turn has failed.
			if !exact.largeItemsMightFit() || !exact.rivalsMightFit() {
				return impossible
			}
			local = newRepair(exact.choices)
		}
		if tunerOrder != nil && s.placeFailuresFirst(tunerOrder, slack, repairShare*steps) {
			return found
		}
		*account -= turnCost * steps
		if local.run(repairShare * steps) {
			*account += local.steps
			return found
		}
		steps = min(2*steps, *account/turnCost)
		if steps <= 0 || s.budget.isCancelled() || s.occupancy.allocator.isWornOut() {
			return outOfBudget
		}
	}
}
