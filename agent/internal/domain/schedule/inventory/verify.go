package inventory

import (
	"fmt"
	"maps"
	"slices"

	"terraform-provider-rh/internal/api"
)

// Losses lists what the holders of s would lose if next replaced its tree. What
// is amiss already is left out, so that it blocks no other change to the node.
// renamed returns a holding with the names that its providers have in next.
func (s *State) Losses(next *Tree, renamed func(api.Holding) api.Holding) []api.Problem {
	var losses []api.Problem
	held := slices.Clone(s.held)
	for i := range held {
		held[i].Holding = renamed(held[i].Holding)
	}
	after := next.State(held)
	for i, h := range s.held {
		for j, g := range h.Holding {
			if s.tree.mismatch(g) != "" {
				continue
			}
			why := next.mismatch(held[i].Holding[j])
			if _, was := s.tree.find(g); why == "" && !s.excluded(was) {
				_, p := next.find(held[i].Holding[j])
				why = after.excluder(p)
			}
			loss := api.Problem{Path: api.Path{"resource_providers"}, Message: fmt.Sprintf("%s holds %s, but with this change %s", h.Holder, g, why)}
			if why != "" && !slices.ContainsFunc(losses, func(l api.Problem) bool { return l.Message == loss.Message }) {
				losses = append(losses, loss)
			}
		}
	}
	return losses
}

// mismatch says why the tree could not give g even if nothing were held, or is "".
func (t *Tree) mismatch(g api.Grant) string {
	n, p := t.find(g)
	switch {
	case n == none && g.Slot != "":
		return fmt.Sprintf("there is no slot %s with an accelerator %s", g.Slot, g.Accelerator)
	case n == none:
		return "there is no provider " + g.Provider
	case p == none:
		return fmt.Sprintf("%s has no %s", g.Provider, g.Class)
	case len(g.Units) == 0 || g.Units.Count() != g.Amount:
		return fmt.Sprintf("the units do not add up to %d", g.Amount)
	}
	pool := &t.pools[p]
	switch last := pool.reserved + pool.capacity - 1; {
	case g.Amount > pool.capacity:
		return fmt.Sprintf("%s has a capacity of %d, below what is held", g.Provider, pool.capacity)
	case g.Units[0].First < pool.reserved || g.Units[len(g.Units)-1].Last > last:
		return fmt.Sprintf("%s gives only units %s", g.Provider, api.Units{{First: pool.reserved, Last: last}})
	case !pool.allows(g.Amount):
		return g.Provider + " gives " + pool.brokenRule(g.Amount)
	}
	// A holder that was told no paths loses nothing when the inventory gains some.
	if paths := pool.paths(g.Units); len(g.Devices) > 0 && !slices.Equal(paths, g.Devices) {
		for i, device := range g.Devices {
			if i >= len(paths) || paths[i] != device {
				return device + " is no longer the device of its unit"
			}
		}
		return "those units have other devices"
	}
	return ""
}

// conflict says why g cannot be held as it is beside the holders of s, or is "".
func (s *State) conflict(g api.Grant) string {
	if why := s.tree.mismatch(g); why != "" {
		return why
	}
	_, p := s.tree.find(g)
	if overlap(s.taken[p], g.Units) {
		for _, path := range s.tree.pools[p].paths(g.Units) {
			if slices.Contains(s.missing[p], path) {
				return "device " + path + " is absent"
			}
		}
		holder, other := s.holderOf(func(o api.Grant) bool {
			return o.Provider == g.Provider && o.Class == g.Class && overlap(o.Units, g.Units)
		})
		return fmt.Sprintf("%s holds %s", holder, other)
	}
	if g.Amount > s.free[p] {
		return fmt.Sprintf("%s has %d free", g.Provider, max(s.free[p], 0))
	}
	return s.excluder(p)
}

// excluder says whose holding excludes pool p, or is "".
func (s *State) excluder(p int) string {
	why, at := s.exclusion(p)
	if why == notExcluded {
		return ""
	}
	name, cause := s.tree.providers[s.tree.pools[p].provider].name, &s.tree.providers[at]
	holder, g := s.holderOf(func(g api.Grant) bool {
		n, pool := s.tree.find(g)
		switch why {
		case heldAbove:
			return n == at && (pool == none || s.tree.pools[pool].exclusive)
		case slotTaken:
			return g.Slot == cause.name && g.Provider != name
		default:
			slot, inSlot := s.tree.byName[g.Slot]
			return at < n && n < cause.end || inSlot && at <= slot && slot < cause.end
		}
	})
	switch why {
	case heldAbove:
		return fmt.Sprintf("%s lies within %s, which %s holds", name, cause.name, holder)
	case slotTaken:
		return fmt.Sprintf("%s cannot take %s while %s uses %s in it", cause.name, s.tree.providers[s.tree.pools[p].provider].accelerator, holder, g.Accelerator)
	default:
		return fmt.Sprintf("%s is not free while %s uses %s", name, holder, g.Provider)
	}
}

// keep holds r's present holding as it is, or says why it cannot. After a failure, s is partly changed
// and must be thrown away.
func (s *State) keep(r Request) string {
	if why := s.tree.shortfall(r); why != "" {
		return why
	}
	for i, g := range r.Holding {
		if why := s.conflict(g); why != "" {
			return why
		}
		s.hold(r.Holder, r.Holding[i:i+1])
	}
	return ""
}

// shortfall says how r's present holding differs from what r asks, or is "".
func (t *Tree) shortfall(r Request) string {
	const differs = "that is not what it asks for"
	amounts := make(map[string]int64, len(r.Resources))
	for _, g := range r.Holding {
		if amounts[g.Class] > 0 && !slices.Contains(r.ResourceSpan, g.Class) {
			return differs
		}
		amounts[g.Class] += g.Amount
		if n, _ := t.find(g); n != none {
			if trait := t.missingTrait(n, r.ResourceTraits[g.Class]); trait != "" {
				return g.Provider + " lacks the trait " + trait
			}
		}
	}
	if !maps.Equal(amounts, r.Resources) {
		return differs
	}
	return ""
}
