package placement

import (
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/inventory"
	"terraform-provider-rh/internal/api"
)

// priced adds to a merit what the item's claims cost on its node, which admits
// them.
func (s *solver) priced(it *item, m merit) merit {
	if it.hasClaims() {
		m.cost = s.occupancy.tenancies.arrive(it.ties, m.node).cost
	}
	return m
}

// mightBeat reports whether a node of merit m could beat another once it is priced,
// which never adds to a merit.
func (s *solver) mightBeat(it *item, m, other merit) bool {
	if !it.hasClaims() {
		return true
	}
	m.cost = &s.occupancy.tenancies.floor(it.ties, m.node).cost
	return m.beats(other)
}

// compareCost is negative if m wins by its cost, and 0 if the strategy decides.
// A changed holding is a restart, which no strategy outweighs.
func (m merit) compareCost(other merit) int {
	a, b := api.Value(m.cost, inventory.Score{}), api.Value(other.cost, inventory.Score{})
	if m.strategy == FirstFit || m.strategy == Spread && m.score != other.score {
		return a.Changed - b.Changed
	}
	return a.Compare(b)
}

// thriftiest returns the best node for an item with claims, whose costs no
// tournament ranks. It has no cost if there is none.
func (s *solver) thriftiest(it *item) (best option) {
	var greatest merit
	for n := range s.stocks {
		if m := s.merit(it, n, it.movers); best.cost == nil || m.beats(greatest) && s.mightBeat(it, m, greatest) {
			if o, ok := s.offer(it, n); ok {
				if m = s.priced(it, m); best.cost == nil || m.beats(greatest) {
					best, greatest = o, m
				}
			}
		}
	}
	return best
}

// spareHoldings places the items that have a choice again, one by one and after
// all others, and keeps that if fewer holdings change. It undoes what keeping an
// owner whole, or the order of a search, has cost in restarts.
func (s *solver) spareHoldings(items []*item) {
	changed := s.occupancy.tenancies.score().Changed
	if changed == 0 {
		return
	}
	at := slices.Clone(s.at)
	loose := slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return it.forced || it.placed.moves > it.fewest })
	s.lift(loose)
	if !s.descend(hardestFirst(loose, 0), 0) || s.occupancy.tenancies.score().Changed >= changed {
		s.restore(loose, at)
	}
}

// lessenCutThriftily is lessenCut, except that the items with claims stay where
// they are if the score would be the worse for moving them.
func (s *solver) lessenCutThriftily(items []*item) {
	at, score := slices.Clone(s.at), s.occupancy.tenancies.score()
	s.lessenCut(items)
	if s.occupancy.tenancies.score().Compare(score) > 0 {
		s.restore(items, at)
		s.lessenCut(slices.DeleteFunc(slices.Clone(items), (*item).hasClaims))
	}
}
