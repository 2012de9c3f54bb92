package placement

import (
	"fmt"

	"terraform-provider-rh/agent/internal/domain/schedule/inventory"
)

// claim is what a member asks of a node's resource providers. Members that ask
// the same and hold nothing share one.
type claim struct {
	// id orders the claims on a node, so that the order of their arrival changes nothing.
	id      int
	request inventory.Request
	// node is where its holding is. On any other, plain stands in for it.
	node  int
	plain *claim
}

func (c *claim) on(n int) *claim {
	if c.node == n {
		return c
	}
	return c.plain
}

// fitsAs reports whether two claims fit in the same places. A holding that may
// be given up makes no difference to that.
func (c *claim) fitsAs(other *claim) bool {
	return c == other || c.plain == other.plain && !c.request.Fixed && !other.request.Fixed
}

func (n *Needs) asks() bool { return len(n.Request.Resources) > 0 }

// holds reports whether there is a holding to keep or to verify, even a missing one.
func (m *Member) holds() bool { return len(m.Holding) > 0 || m.Fixed && m.asks() }

// makeClaims returns the claim of each member, or nil, by unit.
func (s *solver) makeClaims() [][]*claim {
	claims, count := make([][]*claim, len(s.units)), 0
	byNeeds, byText := map[*Needs]*claim{}, map[string]*claim{}
	plainOf := func(needs *Needs) *claim {
		if byNeeds[needs] == nil {
			text := fmt.Sprintf("%#v", needs.Request)
			if byText[text] == nil {
				c := &claim{id: count, request: inventory.Request{ResourceRequest: needs.Request}, node: nowhere}
				c.plain, byText[text], count = c, c, count+1
			}
			byNeeds[needs] = byText[text]
		}
		return byNeeds[needs]
	}
	for u := range s.units {
		unit := &s.units[u]
		claims[u] = make([]*claim, len(unit.Members))
		for i := range unit.Members {
			m := &unit.Members[i]
			fixed, node := m.Fixed && unit.Pin != "", m.Home
			if fixed {
				node = unit.Pin
			}
			switch {
			case m.holds() && (fixed || m.asks()):
				plain := plainOf(m.Needs)
				claims[u][i] = &claim{count, inventory.Request{ResourceRequest: m.Request, Holding: m.Holding, Fixed: fixed}, s.find(node), plain}
				count++
			case m.asks():
				claims[u][i] = plainOf(m.Needs)
			}
		}
	}
	return claims
}

func (k *kind) hasClaims() bool { return k.ties != nil && len(k.ties.claims) > 0 }
