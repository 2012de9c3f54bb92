package placement

import (
	"cmp"
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
)

// The tests in this file show by counting that some items cannot fit, which spares a search that would fail.

// demand sums up some items.
type demand struct {
	count int64
	// smallest is a cost that each of them reaches.
	sum, smallest gpp.Amount
}

func (d *demand) add(t *twins) {
	if d.count == 0 {
		d.smallest = t.least
	}
	d.count, d.smallest = d.count+int64(len(t.items)), d.smallest.Min(t.least)
	for range t.items {
		d.sum.Add(&t.least)
	}
}

// hasRoom is false if the nodes have too little left for a demand, or too few gaps that hold its smallest item.
func (c *choices) hasRoom(d *demand) bool {
	var usable gpp.Amount
	var slots int64
	for _, n := range c.scope {
		if left := &c.capacities[n].left; left.Covers(&d.smallest) {
			usable.Add(left)
			if slots < d.count {
				slots += left.Copies(&d.smallest, d.count)
			}
			if slots >= d.count && usable.Covers(&d.sum) {
				return true
			}
		}
	}
	return false
}

// twinsFit is false if the unplaced items of a set would not fit even without the rest.
func (c *choices) twinsFit(t *twins, slack int) bool {
	it, count := t.items[t.placed], t.unplaced()
	return count == 1 || c.hasRoomFor(it.constraints, count, func(n int) int {
		if o, ok := c.offer(it, n); ok && o.moves-it.fewest <= slack {
			return int(c.capacities[n].left.Copies(o.cost, int64(count)))
		}
		return 0
	})
}

// hasRoomFor is false if count items with the same constraints surely cannot be placed. room says how
// many of them a node has the capacity for.
func (c *choices) hasRoomFor(t *constraints, count int, room func(n int) int) bool {
	var entered []int
	for _, n := range c.scope {
		if t == nil || !t.countable() {
			count -= room(n)
		} else {
			for left := room(n); left > 0 && count > 0 && c.occupancy.admits(t, n); left, count = left-1, count-1 {
				c.occupancy.enter(t, n)
				entered = append(entered, n)
			}
		}
		if count <= 0 {
			break
		}
	}
	for _, n := range slices.Backward(entered) {
		c.occupancy.leave(t, n)
	}
	return count <= 0
}

// mightFitAtAll tests the sum of the items, each set of twins, each role and each resource request before the
// search begins. Otherwise the search would find that one cannot fit only after trying every
// arrangement of the items before it.
func (c *choices) mightFitAtAll() bool {
	var all demand
	for _, t := range c.sets {
		all.add(t)
		if !c.twinsFit(t, c.slack) {
			return false
		}
	}
	loosest := map[*group]roleUsage{}
	for _, it := range c.items {
		if it.constraints != nil {
			for _, one := range it.constraints.roles {
				sum := loosest[one.group]
				loosest[one.group] = roleUsage{one.group, sum.count + one.count, max(sum.atMost, one.atMost)}
			}
		}
	}
	for g, sum := range loosest {
		room := func(n int) int {
			if g.zones.of[n] == nowhere {
				return 0
			}
			return sum.count
		}
		if !c.hasRoomFor(&constraints{roles: []roleUsage{{g, 1, sum.atMost}}}, sum.count, room) {
			return false
		}
	}
	return c.hasRoom(&all) && c.resourcesMightFit()
}

// resourcesMightFit counts equal requests, of items that may differ in all else.
func (c *choices) resourcesMightFit() bool {
	var requests []*resourceRequest
	counts := map[*resourceRequest]int{}
	for _, it := range c.items {
		if it.constraints != nil {
			for _, r := range it.constraints.resourceRequests {
				counts[r.plain]++
				if counts[r.plain] == 2 && len(r.request.Resources) > 0 {
					requests = append(requests, r.plain)
				}
			}
		}
	}
	return !slices.ContainsFunc(requests, func(r *resourceRequest) bool {
		return !c.hasRoomFor(&constraints{resourceRequests: []*resourceRequest{r}}, counts[r], func(int) int { return counts[r] })
	})
}

// largeItemsMightFit tests the largest item, the two largest, and so on, by cores and by memory. Among small
// items, the counting of hasRoom would not show that the large ones are too many.
func (c *choices) largeItemsMightFit() bool {
	byCores := func(a, b *twins) int { return cmp.Compare(b.least.CPU, a.least.CPU) }
	byMemory := func(a, b *twins) int { return cmp.Compare(b.least.MemoryMB, a.least.MemoryMB) }
	for _, order := range []func(a, b *twins) int{byCores, byMemory} {
		var largest demand
		for _, t := range slices.SortedStableFunc(slices.Values(c.sets), order) {
			largest.add(t)
			if !c.hasRoom(&largest) {
				return false
			}
		}
	}
	return true
}

// rivalsMightFit is false if it finds items that all clash with each other, and have fewer nodes than they need.
// It gathers such a clique around each set that is in none so far, from the rivals with the most rivals.
func (c *choices) rivalsMightFit() bool {
	gathered := make([]bool, len(c.sets))
	for _, first := range c.sets {
		if gathered[first.index] || len(first.rivals) == 0 {
			continue
		}
		candidates := slices.SortedStableFunc(slices.Values(first.rivals), func(a, b *twins) int { return len(b.rivals) - len(a.rivals) })
		candidates = slices.Insert(candidates, 0, first)
		needed, nodes, possible := 0, 0, make([]bool, len(c.capacities))
		for len(candidates) > 0 {
			t := candidates[0]
			gathered[t.index] = true
			needed++
			if slices.Contains(t.rivals, t) {
				needed += len(t.items) - 1
			}
			for _, n := range c.scope {
				if t.possible[n] && !possible[n] {
					possible[n] = true
					nodes++
				}
			}
			if needed > nodes {
				return false
			}
			candidates = slices.DeleteFunc(candidates, func(other *twins) bool { return other == t || !t.constraints().clashes(other.constraints()) })
		}
	}
	return true
}
