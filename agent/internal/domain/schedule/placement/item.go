package placement

import (
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
)

// item is the units for which the solver picks one node.
type item struct {
	*kind
	units []int
	// listed are the options that differ from what its kind says, in the order of the nodes. They are the
	// nodes where its members run now. If confined is set, as for a pinned item, it has no other options.
	listed   []option
	confined bool
	// forced is set if only one node could take it alone with the fewest moves.
	forced bool
	// movers counts its members that have a home, and fewest those that must leave it.
	movers, fewest int
	// placed has no cost while the item has no node.
	placed option
}

type option struct {
	node, moves int
	cost        *gpp.Amount
}

// makeItems makes one item of each unit, except that units in one reservation
// share one. The costs of different items can then simply be added.
func (s *solver) makeItems() []*item {
	items := s.order[:0]
	var byReservation map[string][]*item
	var k *kind
	for u := range s.units {
		unit, it := &s.units[u], &s.items[u]
		s.indexes[u], s.at[u] = u, nowhere
		if u == 0 || !unit.replicates(&s.units[u-1]) {
			k = s.newKind(s.indexes[u : u+1])
		}
		*it = item{}
		it.kind, it.units, it.listed = k, s.indexes[u:u+1], s.homes[u:u:u+1]
		if unit.Reservation == "" {
			s.list(it)
		} else {
			put(&byReservation, unit.Reservation, append(byReservation[unit.Reservation], it))
		}
		if unit.Reservation != "" && len(byReservation[unit.Reservation]) > 1 {
			continue
		}
		items = append(items, it)
	}
	for _, sharing := range byReservation {
		*sharing[0] = *s.join(sharing)
	}
	return items
}

// join returns one item for the units of several.
func (s *solver) join(items []*item) *item {
	joined := &item{units: make([]int, 0, len(items))}
	for _, it := range items {
		joined.units = append(joined.units, it.units...)
	}
	joined.kind = s.joinKinds(items, joined.units)
	s.list(joined)
	return joined
}

// list works out the options that are the item's own.
func (s *solver) list(it *item) {
	pin, pooled, measured := "", false, false
	nodes := make([]int, 0, 4)
	for _, u := range it.units {
		unit := &s.units[u]
		pooled = pooled || unit.Reservation != ""
		if unit.Pin != "" {
			pin = unit.Pin
		}
		for i := range unit.Members {
			if m := &unit.Members[i]; m.Home != "" {
				it.movers++
				measured = measured || m.Measured != nil || m.MeasuredMB > 0
				nodes = append(nodes, s.find(m.Home))
			}
		}
	}
	it.confined = pin != "" || pooled
	if !it.confined && it.movers == 0 {
		return
	}
	slices.Sort(nodes)
	homes := nodes
	if pin != "" {
		nodes = []int{s.find(pin)}
	} else if pooled {
		// What a reservation costs depends on what each node has of it already.
		nodes = s.allNodes()
	}
	for i, n := range nodes {
		if n == nowhere || i > 0 && n == nodes[i-1] || !s.isEligible(it, n) {
			continue
		}
		o := option{n, it.movers, it.cost(s.capacities[n].class)}
		for _, home := range homes {
			if home == n {
				o.moves--
			}
		}
		if pooled || measured {
			o.cost = new(s.charge(it, n))
		}
		it.listed = append(it.listed, o)
	}
}

// isEligible tests all but capacity and constraints.
func (s *solver) isEligible(it *item, n int) bool {
	h, node := &s.capacities[n], &s.nodes[n]
	if !it.match.suits(n, h.class) {
		return false
	}
	return h.open && !it.confined || !slices.ContainsFunc(it.units, func(u int) bool {
		unit := &s.units[u]
		return unit.Pin != "" && unit.Pin != node.Name || unit.closedReason(node) != ""
	})
}

// charge is what the item adds to the others on a node.
func (s *solver) charge(it *item, n int) gpp.Amount {
	node := &s.nodes[n]
	after := node.Others
	for _, u := range it.units {
		after = after.Plus(s.units[u].Charge(node))
	}
	return after.Total().Minus(node.Others.Total())
}

func (s *solver) allNodes() []int {
	all := make([]int, len(s.nodes))
	for n := range all {
		all[n] = n
	}
	return all
}

// cheapest is the lowest cost among the item's options.
func (it *item) cheapest() gpp.Amount {
	least := it.least
	for i, o := range it.listed {
		if i == 0 && it.confined {
			least = *o.cost
		}
		least = least.Min(*o.cost)
	}
	return least
}

// dearest is a cost that none of the item's options exceeds.
func (it *item) dearest() (most gpp.Amount) {
	for _, cost := range it.costs {
		most = most.Max(cost)
	}
	for _, o := range it.listed {
		most = most.Max(*o.cost)
	}
	return most
}
