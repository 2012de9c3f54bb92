package placement

import (
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/inventory"
	"terraform-provider-rh/internal/api"
)

// withResourceCost adds to a preference what the item's resource requests cost on its node. The node
// must be able to meet them.
func (s *solver) withResourceCost(it *item, m preference) preference {
	if it.needsResources() {
		m.cost = s.occupancy.allocator.tryAdding(it.constraints, m.node).cost
	}
	return m
}

// mightBeat reports whether a node could beat another once its resource cost is known. That cost can
// only make it worse.
func (s *solver) mightBeat(it *item, m, other preference) bool {
	if !it.needsResources() {
		return true
	}
	m.cost = &s.occupancy.allocator.floor(it.constraints, m.node).cost
	return m.beats(other)
}

// compareCost is negative if m wins by its cost, and 0 if the strategy decides.
// A changed holding is a restart, which no strategy outweighs.
func (m preference) compareCost(other preference) int {
	a, b := api.Value(m.cost, inventory.Score{}), api.Value(other.cost, inventory.Score{})
	if m.strategy == FirstFit || m.strategy == Spread && m.score != other.score {
		return a.Changed - b.Changed
	}
	return a.Compare(b)
}

// cheapestNode returns the best node for an item with resource requests. It tries every node, because
// the tournaments do not rank resource costs. The option has no cost if no node will do.
func (s *solver) cheapestNode(it *item) (best option) {
	var greatest preference
	for n := range s.capacities {
		if m := s.preference(it, n, it.movers); best.cost == nil || m.beats(greatest) && s.mightBeat(it, m, greatest) {
			if o, ok := s.offer(it, n); ok {
				m = s.withResourceCost(it, m)
				if best.cost == nil || m.beats(greatest) {
					best, greatest = o, m
				}
			}
		}
	}
	return best
}

// reduceChangedHoldings places the items that have a choice again, one by one and after
// all others, and keeps that if fewer holdings change. It undoes what keeping an
// owner whole, or the order of a search, has cost in restarts.
func (s *solver) reduceChangedHoldings(items []*item) {
	changed := s.occupancy.allocator.score().Changed
	if changed == 0 {
		return
	}
	at := slices.Clone(s.at)
	loose := slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return it.forced || it.placed.moves > it.fewest })
	s.unplace(loose)
	if !s.placeInOrder(hardestFirst(loose, 0), 0) || s.occupancy.allocator.score().Changed >= changed {
		s.restore(loose, at)
	}
}

// reduceCutKeepingScore is reduceCut, except that the items with resource requests stay where
// they are if the score would be the worse for moving them.
func (s *solver) reduceCutKeepingScore(items []*item) {
	at, score := slices.Clone(s.at), s.occupancy.allocator.score()
	s.reduceCut(items)
	if s.occupancy.allocator.score().Compare(score) > 0 {
		s.restore(items, at)
		s.reduceCut(slices.DeleteFunc(slices.Clone(items), (*item).needsResources))
	}
}
