package domain

import (
	"maps"

	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

// residents returns the parts of other waveforms whose exclusions or roles bear on the units.
func (v *view) residents(claims []claim, units []placement.Unit) []placement.Resident {
	others, topics := map[string][]*stake{}, map[string]bool{}
	for _, c := range claims {
		topics[excludesWaveform+c.name()] = true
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
				others[claimKey(api.KindWaveform, waveform)] = v.stakes(claimKey(api.KindWaveform, waveform))
			}
			if m.Role != nil {
				topics[hasRole+m.Role.Group] = true
			}
		}
	}
	for topic := range topics {
		maps.Insert(others, v.about(topic))
	}
	for _, c := range claims {
		delete(others, c.key())
	}
	var residents []placement.Resident
	for _, stakes := range api.Sorted(others) {
		// A roll-out may end in either version, but a part counts once in a role.
		type post struct{ node, part, group, label string }
		counted := map[post]bool{}
		for _, st := range stakes {
			for node, units := range api.Sorted(st.byNode) {
				for _, unit := range units {
					for _, m := range unit.Members {
						resident := placement.Resident{Machine: v.site(node).machine, Company: m.Company}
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
