package placement

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/inventory"
	"terraform-provider-rh/internal/api"
)

// tenant is a member with its claim on one node.
type tenant struct {
	unit, member int
	*claim
}

func (s *solver) appendTenants(tenants []tenant, u, n int) []tenant {
	for i, c := range s.claims[u] {
		if c != nil {
			tenants = append(tenants, tenant{u, i, c.on(n)})
		}
	}
	return tenants
}

// asTried puts tenants in the order of their tenancy, which gives the same outcome.
func asTried(tenants []tenant) {
	slices.SortStableFunc(tenants, func(a, b tenant) int { return a.id - b.id })
}

func (s *solver) requestsOf(tenants []tenant) []inventory.Request {
	requests := make([]inventory.Request, len(tenants))
	for i, t := range tenants {
		requests[i] = t.request
		requests[i].Holder = s.units[t.unit].Members[t.member].Name
	}
	return requests
}

// holdings gives the placed members their units.
func (s *solver) holdings() ([][]api.Holding, *Refusal) {
	holdings, byNode := make([][]api.Holding, len(s.units)), map[int][]tenant{}
	for u, n := range s.at {
		holdings[u], byNode[n] = make([]api.Holding, len(s.claims[u])), s.appendTenants(byNode[n], u, n)
	}
	for _, n := range slices.Sorted(maps.Keys(byNode)) {
		tenants := byNode[n]
		if len(tenants) == 0 {
			continue
		}
		asTried(tenants)
		allocation, err := s.nodes[n].providers().Allocate(s.requestsOf(tenants))
		if err != nil {
			// These are what is left of a set that fitted, so only the steps can have run out.
			r := rejection{node: n}
			s.wordTenants(&r, tenants)
			reason := s.units[r.unit].Label + " needs " + r.need + "; " + s.nodes[n].Name + " " + r.offer
			return nil, &Refusal{Unit: s.units[r.unit], Index: r.unit, Cause: CauseResources, Member: r.Member, Reason: reason, OutOfBudget: true}
		}
		for i, t := range tenants {
			holdings[t.unit][t.member] = allocation.Holdings[i]
		}
	}
	return holdings, nil
}

// lacking returns the first class that an item asks for and a node has no
// provider of, or "", with the member that asks.
func (s *solver) lacking(it *item, n int) (class string, asker tenant) {
	for _, u := range it.units {
		for i, c := range s.claims[u] {
			if c == nil {
				continue
			}
			for asked := range c.request.Resources {
				if (class == "" || asked < class) && !s.nodes[n].providers().Provides(asked) {
					class = asked
				}
			}
			if class != "" {
				return class, tenant{u, i, c}
			}
		}
	}
	return "", tenant{}
}

// rejectClaims gives r its cause if the node cannot meet the item's claims. The
// words take a search, so they wait until it is known that they will be shown.
func (s *solver) rejectClaims(r *rejection, it *item) {
	ts := s.occupancy.tenancies
	if ts.admits(it.ties, r.node) {
		return
	}
	r.Cause = CauseResources
	if ts.floor(it.ties, r.node).possible && errors.Is(ts.arrive(it.ties, r.node).to.err, inventory.ErrBudget) {
		r.spare = 1 // it may have room, which is as close as any comes
	}
}

// wordClaims completes a rejection for want of resources.
func (s *solver) wordClaims(r *rejection, it *item) {
	if class, asker := s.lacking(it, r.node); class != "" {
		request := asker.request.ResourceRequest
		request.Resources = map[string]int64{class: request.Resources[class]}
		asker.claim = &claim{request: inventory.Request{ResourceRequest: request}}
		s.wordTenants(r, []tenant{asker})
		return
	}
	// The item's own come last, so that the blame falls on one of them.
	var tenants []tenant
	for u, n := range s.at {
		if n == r.node {
			tenants = s.appendTenants(tenants, u, n)
		}
	}
	for _, u := range it.units {
		tenants = s.appendTenants(tenants, u, r.node)
	}
	s.wordTenants(r, tenants)
}

func (s *solver) wordTenants(r *rejection, tenants []tenant) {
	providers := s.nodes[r.node].providers()
	refusal := providers.Explain(s.requestsOf(tenants))
	if refusal == nil {
		// The steps ran out in one order and not in the other.
		asTried(tenants)
		refusal = cmp.Or(providers.Explain(s.requestsOf(tenants)), &inventory.Refusal{
			Request: len(tenants) - 1, Need: "its resources", Offer: "may have room, but the search for them ran out of steps",
		})
	}
	blamed := tenants[refusal.Request]
	members := s.units[blamed.unit].Members
	r.unit, r.Member, r.need, r.offer = blamed.unit, members[blamed.member].Name, refusal.Need, refusal.Offer
	if len(members) > 1 {
		r.need += " for " + r.Member
	}
}
