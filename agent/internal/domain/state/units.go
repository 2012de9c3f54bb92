package state

import (
	"fmt"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/schedule/tuner"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

var strategies = map[string]placement.Strategy{
	api.StrategyTogether: placement.Together, api.StrategySpread: placement.Spread, api.StrategyPack: placement.Pack, api.StrategyFirstFit: placement.FirstFit,
}

// Units splits a workload into the units that are each placed on one node.
func (c Workload) Units() []placement.Unit {
	if r := c.Reservation; r != nil {
		return []placement.Unit{{
			Owner: &placement.Owner{Name: c.Key(), Candidates: r.Nodes}, Label: c.Key(),
			Members:  []placement.Member{{Name: r.Name, Home: c.Homes[r.Name], Needs: &placement.Needs{Labels: r.NodeLabels}}},
			Requires: r.DeviceRequires, Floor: gpp.Optional(&r.CPUCores), Reservation: r.Name, IsReservation: true,
		}}
	}
	spec := c.Waveform
	if c.Placement != nil {
		spec = new(spec.Placed(c.Placement))
	}
	owner := &placement.Owner{Name: c.Key(), Strategy: strategies[api.Value(spec.Strategy, api.StrategyTogether)], Candidates: spec.Nodes}
	var units []placement.Unit
	collocated, meshes, ports := map[string]int{}, meshesOf(*spec), spec.FixedPorts()
	for name, component := range api.Sorted(spec.Components) {
		collocation, needs := api.Value(component.Collocation, ""), needsOf(*spec, name)
		needs.Mesh, needs.Ports = meshes[name], ports[name]
		parts := spec.PartsOf(name)
		units = slices.Grow(units, len(parts))
		for _, part := range parts {
			i, ok := collocated[collocation]
			if !ok {
				i = len(units)
				units = append(units, placement.Unit{Owner: owner, Label: part, Pin: spec.NodeOfReplica(part)})
			}
			if !ok && collocation != "" {
				collocated[collocation], units[i].Floor, units[i].Reservation = i, gpp.Optional(spec.CollocationFloor(collocation)), spec.Reservation(name)
			}
			if len(component.DeviceRequires) > 0 {
				units[i].Requires = component.DeviceRequires
			}
			units[i].Members = append(units[i].Members, placement.Member{Name: part, Home: c.Homes[part], Holding: c.Had[part].Resources(), HadTuners: c.Had[part].Tuners(), Needs: needs})
		}
	}
	for collocation, i := range collocated {
		var names []string
		for _, member := range units[i].Members {
			names = append(names, member.Name)
		}
		units[i].Label = fmt.Sprintf("collocation %s (%s)", collocation, placement.Abridge(names))
	}
	return units
}

func needsOf(spec api.WaveformSpec, name string) *placement.Needs {
	c := spec.Components[name]
	needs := &placement.Needs{
		Demand: gpp.Component{
			Floor: gpp.Optional(spec.Floor(name)), MemoryMB: api.Value(c.MemoryMB, 0), DiskMB: api.Value(c.DiskMB, 0), NetworkMbps: api.Value(c.NetworkMbps, 0),
		},
		OS: api.Value(c.OS, ""), Processors: c.Processors, Labels: spec.LabelsFor(c), Mounts: c.RequiresMounts, Setup: c.Setup, Implementations: c.Implementations,
		Request: c.ResourceRequest, Tuners: tuner.RequestsOf(c.Needs), AntiAffinity: placement.AntiAffinity{Key: spec.Qualified(name)},
	}
	if c.HasSecrets() {
		needs.SecretsOf = spec.Name
	}
	for _, other := range c.NotWith {
		needs.Excludes = append(needs.Excludes, spec.Qualified(other))
	}
	slices.Sort(needs.Excludes) // spares the solver a sorted copy for each replica
	if role := c.Role; role != nil {
		needs.Role = &placement.Role{Group: api.Value(role.Group, needs.Key), Label: api.Value(role.Per, ""), AtMost: int(api.Value(role.AtMost, 1))}
	}
	return needs
}
