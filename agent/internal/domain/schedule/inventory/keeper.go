package inventory

import (
	"errors"
	"slices"

	"terraform-provider-rh/internal/api"
)

// keeper chooses which requests keep their holdings: as many as can, since a
// change restarts a component.
type keeper struct {
	base     *State
	requests []Request
	demands  []demand
	// steps is what the present stage may still take, and spent what all have taken.
	steps, spent int
}

// arrangement is a state with the kept holdings in it, and an answer for the rest.
type arrangement struct {
	*answer
	state *State
	kept  []bool // by request
}

func newKeeper(base *State, requests []Request) *keeper {
	demands := slices.DeleteFunc(base.tree.demands(requests), func(d demand) bool { return requests[d.request].Fixed })
	return &keeper{base: base, requests: requests, demands: demands, steps: searchBudget}
}

func (k *keeper) arrange() (arrangement, error) {
	var holders []int
	for i, r := range k.requests {
		if !r.Fixed && len(r.Holding) > 0 && k.base.tree.shortfall(r) == "" &&
			!slices.ContainsFunc(r.Holding, func(g api.Grant) bool { return k.base.conflict(g) != "" }) {
			holders = append(holders, i)
		}
	}
	// Running out of steps is no proof that anybody has to restart.
	if all, err := k.attempt(holders, improvementBudget); len(holders) == 0 || !errors.Is(err, ErrNoRoom) {
		return all, err
	}
	best, err := k.attempt(nil, 0)
	if err != nil {
		return best, err
	}
	// Adding them one by one is quick, and leaves no change that is needless in itself.
	var kept []int
	for _, i := range holders {
		if a, err := k.attempt(append(kept, i), 0); err == nil {
			best, kept = a, append(kept, i)
		}
	}
	k.steps = improvementBudget
	for len(kept)+1 < len(holders) {
		more, a := k.keepAny(len(kept)+1, nil, holders)
		if more == nil {
			break
		}
		best, kept = a, more
	}
	k.steps = searchBudget
	if improved, err := k.attempt(kept, improvementBudget); err == nil {
		best = improved
	}
	return best, nil
}

// keepAny extends kept to count requests from others, or returns nil if no
// such set works or the steps run out.
func (k *keeper) keepAny(count int, kept, others []int) ([]int, arrangement) {
	for at := 0; len(kept)+len(others)-at >= count && k.steps > 0; at++ {
		more := append(slices.Clip(kept), others[at])
		a, err := k.attempt(more, 0)
		if err != nil {
			continue // and so would every set that holds these
		}
		if len(more) < count {
			more, a = k.keepAny(count, more, others[at+1:])
		}
		if more != nil {
			return more, a
		}
	}
	return nil, arrangement{}
}

// attempt keeps the holdings of some requests, and solves for the others.
func (k *keeper) attempt(kept []int, improvement int) (a arrangement, err error) {
	a = arrangement{state: k.base.fork(), kept: make([]bool, len(k.requests))}
	setup := len(k.demands) + len(k.base.free)
	k.steps, k.spent = k.steps-setup, k.spent+setup
	for _, i := range kept {
		a.kept[i] = true
		if a.state.keep(k.requests[i]) != "" {
			return a, ErrNoRoom
		}
	}
	open := slices.DeleteFunc(slices.Clone(k.demands), func(d demand) bool { return a.kept[d.request] })
	k.steps = max(k.steps, 0)
	before := k.steps
	a.answer, err = a.state.solve(open, &k.steps, improvement)
	k.spent += before - k.steps
	if err == nil {
		k.spent += a.improving
	}
	return a, err
}
