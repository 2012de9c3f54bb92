package placement

import (
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
)

// penalties measure how far an arrangement is from a fit. Each node's lack of each resource has a weight,
// and so has each pair of rivals. Raising the weights of the faults that persist is what gets the local search
// out of a dead end: it becomes cheaper to have a fault somewhere else.
type penalties struct {
	// unit is the price of lacking one of each resource, at a weight of 1. An average item then costs as much as a clash.
	unit gpp.Amount
	// prices has, for each node, the unit times its weights.
	prices []gpp.Amount
	// weights has, for each set, the weight of a clash with each of its rivals.
	weights [][]int64
	// clashes has, for each set that has rivals, the sum of those weights over the items on each node.
	clashes [][]int64
}

// clashPrice is the penalty of one clash at a weight of 1.
const clashPrice = 1 << 22

func newPenalties(c *choices) penalties {
	var all demand
	p := penalties{prices: make([]gpp.Amount, len(c.capacities)), weights: make([][]int64, len(c.sets)), clashes: make([][]int64, len(c.sets))}
	for i, t := range c.sets {
		all.add(t)
		if len(t.rivals) > 0 {
			p.weights[i], p.clashes[i] = make([]int64, len(t.rivals)), make([]int64, len(c.capacities))
		}
	}
	price := func(sum int64) int64 { return 1 + clashPrice/max(sum/all.count, 1) }
	p.unit = gpp.Amount{
		CPU: gpp.Millicores(price(int64(all.sum.CPU))), MemoryMB: price(all.sum.MemoryMB), DiskMB: price(all.sum.DiskMB),
		NetworkMbps: price(all.sum.NetworkMbps), Components: price(all.sum.Components),
	}
	return p
}

// overload is the penalty of a node that has this much left, once it has freed one cost and taken another.
func overload(prices, left, freed, taken *gpp.Amount) int64 {
	return int64(prices.CPU*max(taken.CPU-freed.CPU-left.CPU, 0)) +
		prices.MemoryMB*max(taken.MemoryMB-freed.MemoryMB-left.MemoryMB, 0) +
		prices.DiskMB*max(taken.DiskMB-freed.DiskMB-left.DiskMB, 0) +
		prices.NetworkMbps*max(taken.NetworkMbps-freed.NetworkMbps-left.NetworkMbps, 0) +
		prices.Components*max(taken.Components-freed.Components-left.Components, 0)
}

// nothing is the cost of no item.
var nothing = &gpp.Amount{}

func (r *repair) overloadOf(n int, freed, taken *gpp.Amount) int64 {
	return overload(&r.prices[n], &r.capacities[n].left, freed, taken)
}

// clashesOn is the penalty for the clashes that one more item of a set would have on a node.
func (r *repair) clashesOn(t *twins, n int) int64 {
	if len(t.rivals) == 0 {
		return 0
	}
	return r.clashes[t.index][n]
}

// clashesOf is the penalty for the clashes that a placed item has now.
func (r *repair) clashesOf(p *part) int64 {
	penalty := r.clashesOn(p.set, p.placed.node)
	if penalty > 0 && len(p.set.items) > 1 {
		penalty -= r.weightBetween(p.set, p.set)
	}
	return penalty
}

func (r *repair) weightBetween(t, other *twins) int64 {
	for i, rival := range t.rivals {
		if rival == other {
			return r.weights[t.index][i]
		}
	}
	return 0
}

// countClashes tells the rivals of a set that one of its items came to a node, with 1, or left it, with -1.
func (r *repair) countClashes(t *twins, n int, change int64) {
	for i, rival := range t.rivals {
		r.clashes[rival.index][n] += change * r.weights[t.index][i]
	}
	r.work += len(t.rivals)
}

// raiseWeights makes each fault of a node weigh more.
func (r *repair) raiseWeights(n int) {
	left, prices := &r.capacities[n].left, &r.prices[n]
	raise := func(left, unit int64) int64 {
		if left < 0 {
			return unit
		}
		return 0
	}
	prices.Add(&gpp.Amount{
		CPU: gpp.Millicores(raise(int64(left.CPU), int64(r.unit.CPU))), MemoryMB: raise(left.MemoryMB, r.unit.MemoryMB), DiskMB: raise(left.DiskMB, r.unit.DiskMB),
		NetworkMbps: raise(left.NetworkMbps, r.unit.NetworkMbps), Components: raise(left.Components, r.unit.Components),
	})

	var clashing []*twins
	for _, p := range r.on[n] {
		if r.clashesOf(p) > 0 {
			clashing = including(clashing, p.set)
		}
	}
	for _, t := range clashing {
		for i, rival := range t.rivals {
			if slices.Contains(clashing, rival) {
				r.weights[t.index][i] += clashPrice
				for _, it := range t.items {
					if it.isPlaced() {
						r.clashes[rival.index][it.placed.node] += clashPrice
					}
				}
			}
		}
		r.work += len(t.rivals) + len(t.items)
	}
}

// lowerWeights keeps a share of what each weight has been raised by, in percent. Old faults then count for less than new ones.
func (r *repair) lowerWeights(kept int64) {
	lower := func(weight, first int64) int64 { return first + (weight-first)*kept/100 }
	for _, n := range r.scope {
		prices := &r.prices[n]
		*prices = gpp.Amount{
			CPU: gpp.Millicores(lower(int64(prices.CPU), int64(r.unit.CPU))), MemoryMB: lower(prices.MemoryMB, r.unit.MemoryMB), DiskMB: lower(prices.DiskMB, r.unit.DiskMB),
			NetworkMbps: lower(prices.NetworkMbps, r.unit.NetworkMbps), Components: lower(prices.Components, r.unit.Components),
		}
	}
	for i, weights := range r.weights {
		for j := range weights {
			weights[j] = lower(weights[j], clashPrice)
		}
		clear(r.clashes[i])
	}
	for i := range r.parts {
		if p := &r.parts[i]; p.isPlaced() {
			r.countClashes(p.set, p.placed.node, 1)
		}
	}
	r.work += len(r.scope) + len(r.parts)
}
