package placement

import (
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/inventory"
)

// floor is a lower bound on what an item's resource requests cost on a node, found without allocating
// them. It saves time in a fleet whose nodes differ too much to share allocation sets.
type floor struct {
	constraints *constraints
	possible    bool
	// cost is the least that they add to the score.
	cost inventory.Score
}

func (al *allocator) floor(t *constraints, n int) *floor {
	from := al.on(n)
	if from.floor.constraints == t {
		return &from.floor
	}
	f := &from.floor
	*f = floor{constraints: t, possible: true}
	// A resource request may cost nothing where it shares a device with a requester or a kept holding.
	if len(from.resourceRequests) > 0 || t.holdsOn(n) {
		return f
	}
	for _, c := range t.resourceRequests {
		cost, possible := al.nodes[n].providers().Floor(c.request.ResourceRequest)
		f.possible = f.possible && possible
		if cost.Compare(f.cost) > 0 {
			f.cost = cost
		}
	}
	return f
}

func (al *allocator) admits(t *constraints, n int) bool {
	return al.floor(t, n).possible && al.tryAdding(t, n).to.err == nil
}

func (t *constraints) holdsOn(n int) bool {
	return slices.ContainsFunc(t.resourceRequests, func(c *resourceRequest) bool { return c.node == n })
}
