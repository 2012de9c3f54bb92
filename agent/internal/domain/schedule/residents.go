package schedule

import (
	"maps"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// residents returns the parts of other waveforms whose not_with or role limits where the units may go.
func (v *View) residents(workloads []state.Workload, units []placement.Unit) []placement.Resident {
	others, topics := map[string][]*state.Allocation{}, map[string]bool{}
	for _, c := range workloads {
		topics[state.TopicExcludes+c.Name()] = true
	}
	var last *placement.Needs
	for _, unit := range units {
		for _, m := range unit.Members {
			if m.Needs == last {
				continue // it is a replica of the one before
			}
			last = m.Needs
			for _, excluded := range m.Excludes {
				waveform, _ := api.SplitQualified(excluded)
				others[state.ResourceKey(api.KindWaveform, waveform)] = v.allocations(state.ResourceKey(api.KindWaveform, waveform))
			}
			if m.Role != nil {
				topics[state.TopicRole+m.Role.Group] = true
			}
		}
	}
	for topic := range topics {
		maps.Insert(others, v.About(topic))
	}
	for _, c := range workloads {
		delete(others, c.Key())
	}
	var residents []placement.Resident
	for _, allocations := range api.Sorted(others) {
		// A roll-out may end in either version, but a part counts once in a role.
		type post struct{ node, part, group, label string }
		counted := map[post]bool{}
		for _, alloc := range allocations {
			for node, units := range api.Sorted(alloc.ByNode) {
				for _, unit := range units {
					for _, m := range unit.Members {
						resident := placement.Resident{Machine: v.NodeInfo(node).Machine, AntiAffinity: m.AntiAffinity}
						if role := m.Role; role != nil {
							if key := (post{node, m.Name, role.Group, role.Label}); counted[key] {
								resident.Role = nil
							} else {
								counted[key] = true
							}
						}
						residents = append(residents, resident)
					}
				}
			}
		}
	}
	return residents
}
