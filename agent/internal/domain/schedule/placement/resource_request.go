package placement

import (
	"fmt"

	"terraform-provider-rh/agent/internal/domain/schedule/inventory"
)

// resourceRequest is what a member asks of a node's resource providers. Members that ask
// the same and hold nothing share one.
type resourceRequest struct {
	// id gives the requests on a node a fixed order, so that the result does not depend on which was
	// placed first.
	id      int
	request inventory.Request
	// node is where the member holds units now. On any other node, plain is used: the same request without
	// the holding.
	node  int
	plain *resourceRequest
}

func (c *resourceRequest) on(n int) *resourceRequest {
	if c.node == n {
		return c
	}
	return c.plain
}

// fitsAs reports whether two resource requests fit in the same places. A holding that may
// be given up makes no difference to that.
func (c *resourceRequest) fitsAs(other *resourceRequest) bool {
	return c == other || c.plain == other.plain && !c.request.Fixed && !other.request.Fixed
}

func (n *Needs) asks() bool { return len(n.Request.Resources) > 0 }

// holds reports whether the member has a holding to keep or to verify. A fixed member that lacks the
// holding it needs counts too, so that it is refused.
func (m *Member) holds() bool { return len(m.Holding) > 0 || m.Fixed && m.asks() }

// makeResourceRequests returns the resource request of each member, or nil, by unit.
func (s *solver) makeResourceRequests() [][]*resourceRequest {
	resourceRequests, count := make([][]*resourceRequest, len(s.units)), 0
	byNeeds, byText := map[*Needs]*resourceRequest{}, map[string]*resourceRequest{}
	plainOf := func(needs *Needs) *resourceRequest {
		if byNeeds[needs] == nil {
			text := fmt.Sprintf("%#v", needs.Request)
			if byText[text] == nil {
				c := &resourceRequest{id: count, request: inventory.Request{ResourceRequest: needs.Request}, node: nowhere}
				c.plain, byText[text], count = c, c, count+1
			}
			byNeeds[needs] = byText[text]
		}
		return byNeeds[needs]
	}
	for u := range s.units {
		unit := &s.units[u]
		resourceRequests[u] = make([]*resourceRequest, len(unit.Members))
		for i := range unit.Members {
			m := &unit.Members[i]
			fixed, node := m.Fixed && unit.Pin != "", m.Home
			if fixed {
				node = unit.Pin
			}
			switch {
			case m.holds() && (fixed || m.asks()):
				plain := plainOf(m.Needs)
				resourceRequests[u][i] = &resourceRequest{count, inventory.Request{ResourceRequest: m.Request, Holding: m.Holding, Fixed: fixed}, s.find(node), plain}
				count++
			case m.asks():
				resourceRequests[u][i] = plainOf(m.Needs)
			}
		}
	}
	return resourceRequests
}

func (k *kind) needsResources() bool {
	return k.constraints != nil && len(k.constraints.resourceRequests) > 0
}
