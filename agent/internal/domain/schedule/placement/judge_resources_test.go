package placement

import (
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
)

// What follows judges holdings from the specs alone, with none of the code of
// the solver or of package inventory.

// site is a node's providers, and what others hold of them.
type site struct {
	specs  api.ResourceProviders
	others []api.Grant
}

// provider finds accelerators too, and returns the slot of one.
func (s site) provider(name string) (p api.ResourceProvider, slot string) {
	if slot, kind, found := strings.Cut(name, " "); found {
		a := s.specs[slot].Accelerators[kind]
		return api.ResourceProvider{Parent: new(slot), Traits: a.Traits, Inventories: a.Inventories}, slot
	}
	return s.specs[name], ""
}

// lineage is a provider and then its ancestors.
func (s site) lineage(name string) []string {
	if p, _ := s.provider(name); p.Parent != nil {
		return append([]string{name}, s.lineage(*p.Parent)...)
	}
	return []string{name}
}

// fits reports whether g, by its amount, can join grants.
func (s site) fits(grants []api.Grant, g api.Grant, r api.ResourceRequest) bool {
	p, slot := s.provider(g.Provider)
	if g.Amount > p.Inventories[g.Class].Total {
		return false
	}
	used, lineage := g.Amount, s.lineage(g.Provider)
	for _, other := range grants {
		_, otherSlot := s.provider(other.Provider)
		if other.Provider != g.Provider {
			if slot != "" && slot == otherSlot || slices.Contains(lineage, other.Provider) || slices.Contains(s.lineage(other.Provider), g.Provider) {
				return false
			}
		} else if other.Class == g.Class {
			used += other.Amount
		}
	}
	for _, trait := range r.ResourceTraits[g.Class] {
		if !slices.ContainsFunc(lineage, func(name string) bool { p, _ := s.provider(name); return slices.Contains(p.Traits, trait) }) {
			return false
		}
	}
	return used <= p.Inventories[g.Class].Total
}

// grants reports whether a holding meets r beside others, with units of its own.
func (s site) grants(others []api.Grant, h api.Holding, r api.ResourceRequest) bool {
	amounts := map[string]int64{}
	for _, g := range h {
		p, _ := s.provider(g.Provider)
		if !s.fits(others, g, r) || g.Units.Count() != g.Amount || g.Units[len(g.Units)-1].Last >= p.Inventories[g.Class].Total ||
			amounts[g.Class] > 0 && !slices.Contains(r.ResourceSpan, g.Class) {
			return false
		}
		for _, other := range others {
			if other.Provider == g.Provider && other.Class == g.Class && unitMask(other)&unitMask(g) != 0 {
				return false
			}
		}
		amounts[g.Class], others = amounts[g.Class]+g.Amount, append(slices.Clip(others), g)
	}
	return maps.Equal(amounts, r.Resources)
}

func unitMask(g api.Grant) (mask uint64) {
	for _, r := range g.Units {
		mask |= 2<<r.Last - 1<<r.First
	}
	return mask
}

// meets tries every way to meet requests, each for one class, beside grants.
func (s site) meets(grants []api.Grant, requests []api.ResourceRequest) bool {
	if len(requests) == 0 {
		return true
	}
	var names []string
	for name, spec := range api.Sorted(s.specs) {
		names = append(names, name)
		for kind := range api.Sorted(spec.Accelerators) {
			names = append(names, name+" "+kind)
		}
	}
	r := requests[0]
	class := slices.Collect(maps.Keys(r.Resources))[0]
	var give func(grants []api.Grant, names []string, wanted int64) bool
	give = func(grants []api.Grant, names []string, wanted int64) bool {
		if wanted == 0 {
			return s.meets(grants, requests[1:])
		}
		for i, name := range names {
			for amount := wanted; amount == wanted || amount > 0 && slices.Contains(r.ResourceSpan, class); amount-- {
				if g := (api.Grant{Class: class, Provider: name, Amount: amount}); s.fits(grants, g, r) && give(append(slices.Clip(grants), g), names[i+1:], wanted-amount) {
					return true
				}
			}
		}
		return false
	}
	return give(grants, names, r.Resources[class])
}

// holds reports whether the members fit on the site, with the holdings as they
// are of those that keep says.
func (s site) holds(members []Member, keep func(i int) bool) bool {
	grants := slices.Clip(s.others)
	var open []api.ResourceRequest
	for i, m := range members {
		if m.Fixed || keep(i) {
			if !s.grants(grants, m.Holding, m.Request) {
				return false
			}
			grants = append(grants, m.Holding...)
			continue
		}
		for class, amount := range api.Sorted(m.Request.Resources) {
			one := m.Request
			one.Resources = map[string]int64{class: amount}
			open = append(open, one)
		}
	}
	// Dead ends show soonest with the spans, which have the most ways, last.
	slices.SortStableFunc(open, func(a, b api.ResourceRequest) int { return len(a.ResourceSpan) - len(b.ResourceSpan) })
	return s.meets(grants, open)
}

func membersOn(p Problem, chosen []string, node string) (members []Member) {
	for u, unit := range p.Units {
		if chosen[u] == node {
			members = append(members, unit.Members...)
		}
	}
	return members
}
