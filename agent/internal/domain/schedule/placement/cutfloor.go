package placement

import (
	"math/bits"
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
)

// cutFloor returns a lower bound on the weight of the connections among a few unplaced items that must cross
// between nodes. It supposes any number of nodes, each as roomy as the roomiest. An answer that reaches the
// bound is the best, so no search has to prove that. BenchmarkLeastCut takes 2.3 times the CPU time without it.
func (s *solver) cutFloor(items []*item, nodes []int) int {
	var roomiest gpp.Amount
	for _, n := range nodes {
		roomiest = roomiest.Max(s.capacities[n].left)
	}

	// A set of items is a bit mask. kept is the most weight that its parts can keep inside.
	between, sets := s.weightsBetween(items), 1<<len(items)
	inside, kept, fits := make([]int32, sets), make([]int32, sets), make([]bool, sets)
	costs := make([]gpp.Amount, len(items))
	for i, it := range items {
		costs[i] = it.cheapest()
	}
	for set := 1; set < sets; set++ {
		first, others := bits.TrailingZeros(uint(set)), set&(set-1)
		cost := costs[first]
		inside[set] = inside[others]
		for rest := others; rest != 0; rest &= rest - 1 {
			other := bits.TrailingZeros(uint(rest))
			inside[set] += between[first][other]
			cost.Add(&costs[other])
		}
		fits[set] = roomiest.Covers(&cost)
		if fits[set] {
			kept[set] = inside[set]
			continue
		}
		kept[set] = kept[others]
		for beside := others; beside != 0; beside = (beside - 1) & others {
			if part := beside | 1<<first; fits[part] {
				kept[set] = max(kept[set], inside[part]+kept[set^part])
			}
		}
	}
	return int(inside[sets-1] - kept[sets-1])
}

func (s *solver) weightsBetween(items []*item) (between [exactItems][exactItems]int32) {
	for i, it := range items {
		for _, u := range it.units {
			for _, l := range s.links[u] {
				if j := slices.IndexFunc(items, func(other *item) bool { return slices.Contains(other.units, l.unit) }); j >= 0 {
					between[i][j] += int32(l.weight)
				}
			}
		}
	}
	return between
}

// neighboursFirst orders a few items so that each has the most edges to those
// before it, which shows the search early what a choice cuts. BenchmarkLeastCut takes 1.4 times
// the CPU time without it.
func (s *solver) neighboursFirst(items []*item) []*item {
	between, left := s.weightsBetween(items), hardestFirst(slices.Clone(items), 0)
	bound := map[*item]int32{}
	var order []*item
	for len(left) > 0 {
		next := slices.MaxFunc(left, func(a, b *item) int { return int(bound[a] - bound[b]) })
		order, left = append(order, next), without(left, next)
		for j, weight := range between[slices.Index(items, next)][:len(items)] {
			bound[items[j]] += weight
		}
	}
	return order
}
