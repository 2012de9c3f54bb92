package inventory

import (
	"maps"
	"slices"

	"terraform-provider-rh/internal/api"
)

// Describe lists the providers, each before those beneath it. An accelerator
// appears only while it is in its slot or is held.
func (s *State) Describe() []api.ProviderStatus {
	t := s.tree
	holders := make([]map[string]api.Units, len(t.pools))
	for _, h := range s.held {
		for _, g := range h.Holding {
			if _, p := t.find(g); p != none {
				if holders[p] == nil {
					holders[p] = map[string]api.Units{}
				}
				holders[p][h.Holder] = union(holders[p][h.Holder], g.Units)
			}
		}
	}
	var list []api.ProviderStatus
	for n, provider := range t.providers {
		if t.absent(n) && s.loads[n].own == 0 {
			continue
		}
		status := api.ProviderStatus{
			Name: provider.name, Depth: provider.depth, Traits: provider.traits, Pending: t.absent(n),
			Inventories: map[string]api.InventoryStatus{},
		}
		if provider.parent != none {
			status.Parent = t.providers[provider.parent].name
		}
		if provider.accelerators != nil {
			status.Accelerators, status.Content = slices.Sorted(maps.Keys(provider.accelerators)), new(provider.content)
		}
		for _, p := range provider.pools {
			pool := &t.pools[p]
			var used api.Units
			for _, units := range holders[p] {
				used = append(used, units...)
			}
			status.Inventories[pool.class] = api.InventoryStatus{
				Capacity: pool.capacity, Used: union(used, nil).Count(), AbsentDevices: s.missing[p],
				Available: s.available(p), Largest: pool.largest(s.available(p)),
				Excluded: s.excluder(p), Holders: holders[p],
			}
		}
		list = append(list, status)
	}
	return list
}
