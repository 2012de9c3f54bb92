package placement

import (
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/inventory"
)

// floor is what is known of an item's claims on a node without allocating them.
// It keeps a fleet cheap whose nodes are too unlike to share their tenancies.
type floor struct {
	ties     *ties
	possible bool
	// cost is the least that they add to the score.
	cost inventory.Score
}

func (ts *tenancies) floor(t *ties, n int) *floor {
	from := ts.on(n)
	if from.floor.ties == t {
		return &from.floor
	}
	f := &from.floor
	*f = floor{ties: t, possible: true}
	// A claim may cost nothing where it shares a device with a tenant or a kept holding.
	pays := len(from.claims) == 0 && !t.holdsOn(n)
	for _, c := range t.claims {
		cost, possible := ts.nodes[n].providers().Floor(c.request.ResourceRequest)
		f.possible = f.possible && possible
		if pays && cost.Compare(f.cost) > 0 {
			f.cost = cost
		}
	}
	return f
}

func (ts *tenancies) admits(t *ties, n int) bool {
	return ts.floor(t, n).possible && ts.arrive(t, n).to.err == nil
}

func (t *ties) holdsOn(n int) bool {
	return slices.ContainsFunc(t.claims, func(c *claim) bool { return c.node == n })
}
