package inventory

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
)

// The ways in which Allocate fails. Explain gives the words for a user.
var (
	ErrNoRoom = errors.New("the requests cannot all be met")
	ErrBudget = errors.New("the search for resources ran out of steps")
)

// Request is what one component asks.
type Request struct {
	Holder string
	api.ResourceRequest
	// Holding is what the component has now. The State must not include it.
	Holding api.Holding
	// Fixed says that Holding is to be verified, and never changed.
	Fixed bool
}

// Allocation meets a list of requests.
type Allocation struct {
	// Holdings are in the order of the requests.
	Holdings []api.Holding
	Score    Score
	// Steps is the work that it took, and is set even if it failed.
	Steps int
	// Size estimates the whole work, including the first look at each pool, which Steps leaves out.
	Size int
	// After is the state with the holdings in it. It serves only to Allocate more.
	After *State
}

// demandSize is the fixed work of one demand, in steps.
const demandSize = 20

// Allocate meets all requests at once, or none. It finds an answer whenever
// there is one, unless it returns ErrBudget. The same input gives the same answer.
func (s *State) Allocate(requests []Request) (Allocation, error) {
	base, refusal := s.withFixed(requests)
	if refusal != nil {
		return Allocation{}, ErrNoRoom
	}
	k := newKeeper(base, requests)
	a, err := k.arrange()
	size := k.spent
	for _, d := range k.demands {
		size += len(d.pools)
	}
	for _, r := range requests {
		size += demandSize * len(r.Resources)
	}
	if err != nil {
		return Allocation{Steps: k.spent, Size: size}, err
	}
	result := Allocation{Holdings: make([]api.Holding, len(requests)), Score: a.score, Steps: k.spent, Size: size, After: a.state}
	slices.SortStableFunc(a.picks, func(x, y pick) int { return x.request - y.request }) // low units to early requests
	for _, p := range a.picks {
		result.Holdings[p.request] = append(result.Holdings[p.request], a.state.grant(requests[p.request].Holder, p.pool, p.amount))
	}
	for i, r := range requests {
		if r.Fixed || a.kept[i] {
			result.Holdings[i] = r.Holding
			continue
		}
		slices.SortFunc(result.Holdings[i], func(a, b api.Grant) int {
			return cmp.Or(strings.Compare(a.Class, b.Class), strings.Compare(a.Provider, b.Provider))
		})
		result.Score.Changed += int(bit(len(r.Holding) > 0))
	}
	return result, nil
}

// withFixed returns s with the fixed holdings in it.
func (s *State) withFixed(requests []Request) (*State, *Refusal) {
	if !slices.ContainsFunc(requests, func(r Request) bool { return r.Fixed }) {
		return s, nil
	}
	s = s.fork()
	for i, r := range requests {
		if !r.Fixed {
			continue
		}
		if why := s.keep(r); why != "" {
			return nil, &Refusal{Request: i, Need: cmp.Or(r.Holding.String(), "resources that it was not given"), Offer: "cannot give that, as " + why}
		}
	}
	return s, nil
}
