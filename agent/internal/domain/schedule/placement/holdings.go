package placement

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/inventory"
	"terraform-provider-rh/internal/api"
)

// requester is a member with its resource request on one node.
type requester struct {
	unit, member int
	*resourceRequest
}

func (s *solver) appendRequesters(requesters []requester, u, n int) []requester {
	for i, c := range s.resourceRequests[u] {
		if c != nil {
			requesters = append(requesters, requester{u, i, c.on(n)})
		}
	}
	return requesters
}

// sortAsAllocated puts requesters in the order of their allocation set, which gives the same outcome.
func sortAsAllocated(requesters []requester) {
	slices.SortStableFunc(requesters, func(a, b requester) int { return a.id - b.id })
}

func (s *solver) requestsOf(requesters []requester) []inventory.Request {
	requests := make([]inventory.Request, len(requesters))
	for i, t := range requesters {
		requests[i] = t.request
		requests[i].Holder = s.units[t.unit].Members[t.member].Name
	}
	return requests
}

// holdings gives the placed members their units.
func (s *solver) holdings() ([][]api.Holding, *Refusal) {
	holdings, byNode := make([][]api.Holding, len(s.units)), map[int][]requester{}
	for u, n := range s.at {
		holdings[u], byNode[n] = make([]api.Holding, len(s.resourceRequests[u])), s.appendRequesters(byNode[n], u, n)
	}
	for _, n := range slices.Sorted(maps.Keys(byNode)) {
		requesters := byNode[n]
		if len(requesters) == 0 {
			continue
		}
		sortAsAllocated(requesters)
		allocation, err := s.nodes[n].providers().Allocate(s.requestsOf(requesters))
		if err != nil {
			// These are what is left of a set that fitted, so only the steps can have run out.
			r := rejection{node: n}
			s.describeShortfall(&r, requesters)
			reason := s.units[r.unit].Label + " needs " + r.need + "; " + s.nodes[n].Name + " " + r.offer
			return nil, &Refusal{Unit: s.units[r.unit], Index: r.unit, Cause: CauseResources, Member: r.Member, Reason: reason, OutOfBudget: true}
		}
		for i, t := range requesters {
			holdings[t.unit][t.member] = allocation.Holdings[i]
		}
	}
	return holdings, nil
}

// lacking returns the first class that an item asks for and a node has no
// provider of, or "", with the member that asks.
func (s *solver) lacking(it *item, n int) (class string, asker requester) {
	for _, u := range it.units {
		for i, c := range s.resourceRequests[u] {
			if c == nil {
				continue
			}
			for asked := range c.request.Resources {
				if (class == "" || asked < class) && !s.nodes[n].providers().Provides(asked) {
					class = asked
				}
			}
			if class != "" {
				return class, requester{u, i, c}
			}
		}
	}
	return "", requester{}
}

// rejectForResources sets the cause of r if the node cannot meet the item's resource requests.
// Describing the cause takes a search, so that is left until it is known to be shown.
func (s *solver) rejectForResources(r *rejection, it *item) {
	al := s.occupancy.allocator
	if al.admits(it.constraints, r.node) {
		return
	}
	r.Cause = CauseResources
	if al.floor(it.constraints, r.node).possible && errors.Is(al.tryAdding(it.constraints, r.node).to.err, inventory.ErrBudget) {
		r.spare = 1 // it may have room, which is as close as any comes
	}
}

// describeResourceRejection completes a rejection for want of resources.
func (s *solver) describeResourceRejection(r *rejection, it *item) {
	if class, asker := s.lacking(it, r.node); class != "" {
		request := asker.request.ResourceRequest
		request.Resources = map[string]int64{class: request.Resources[class]}
		asker.resourceRequest = &resourceRequest{request: inventory.Request{ResourceRequest: request}}
		s.describeShortfall(r, []requester{asker})
		return
	}
	// The item's own come last, so that the blame falls on one of them.
	var requesters []requester
	for u, n := range s.at {
		if n == r.node {
			requesters = s.appendRequesters(requesters, u, n)
		}
	}
	for _, u := range it.units {
		requesters = s.appendRequesters(requesters, u, r.node)
	}
	s.describeShortfall(r, requesters)
}

func (s *solver) describeShortfall(r *rejection, requesters []requester) {
	providers := s.nodes[r.node].providers()
	refusal := providers.Explain(s.requestsOf(requesters))
	if refusal == nil {
		// The steps ran out in one order and not in the other.
		sortAsAllocated(requesters)
		refusal = cmp.Or(providers.Explain(s.requestsOf(requesters)), &inventory.Refusal{
			Request: len(requesters) - 1, Need: "its resources", Offer: "may have room, but the search for them ran out of steps",
		})
	}
	blamed := requesters[refusal.Request]
	members := s.units[blamed.unit].Members
	r.unit, r.Member, r.need, r.offer = blamed.unit, members[blamed.member].Name, refusal.Need, refusal.Offer
	if len(members) > 1 {
		r.need += " for " + r.Member
	}
}
