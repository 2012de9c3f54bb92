package inventory

import (
	"slices"

	"terraform-provider-rh/internal/api"
)

// Floor returns a lower bound on the Score of any allocation that gives r a new holding. If possible
// is false, no allocation does. It takes no search, so it can cheaply rule out most nodes of a fleet.
func (s *State) Floor(r api.ResourceRequest) (floor Score, possible bool) {
	for class, amount := range r.Resources {
		least, found := s.cheapestGrant(r, class, amount)
		if !found {
			return Score{}, false
		}
		if least.Compare(floor) > 0 {
			floor = least
		}
	}
	return floor, true
}

func (s *State) cheapestGrant(r api.ResourceRequest, class string, amount int64) (least Score, found bool) {
	spans, traits := slices.Contains(r.ResourceSpan, class), r.ResourceTraits[class]
	for _, p := range s.tree.byClass[class] {
		pool := &s.tree.pools[p]
		if most := pool.largest(min(amount, s.available(p))); most == 0 || most < amount && !spans || s.tree.missingTrait(pool.provider, traits) != "" {
			continue
		}
		if score := s.charge(Score{}, p); !found || score.Compare(least) < 0 {
			least, found = score, true
		}
	}
	return least, found
}
