package domain

import (
	"fmt"
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

var strategies = map[string]placement.Strategy{
	api.StrategyTogether: placement.Together, api.StrategySpread: placement.Spread, api.StrategyPack: placement.Pack, api.StrategyFirstFit: placement.FirstFit,
}

// units splits a claim into what is placed as a whole.
func (c claim) units() []placement.Unit {
	if r := c.Reservation; r != nil {
		return []placement.Unit{{
			Owner: &placement.Owner{Name: c.key(), Candidates: r.Nodes}, Label: c.key(),
			Members:  []placement.Member{{Name: r.Name, Home: c.Homes[r.Name], Needs: &placement.Needs{Labels: r.NodeLabels}}},
			Requires: r.DeviceRequires, Floor: gpp.Optional(&r.CPUCores), Reservation: r.Name, IsReservation: true,
		}}
	}
	spec := c.Waveform
	owner := &placement.Owner{Name: c.key(), Strategy: strategies[api.Value(spec.Strategy, api.StrategyTogether)], Candidates: spec.Nodes}
	var units []placement.Unit
	collocated, meshes := map[string]int{}, meshesOf(*spec)
	for name, component := range api.Sorted(spec.Components) {
		collocation, needs := api.Value(component.Collocation, ""), needsOf(*spec, name)
		needs.Mesh = meshes[name]
		for _, part := range spec.PartsOf(name) {
			i, ok := collocated[collocation]
			if !ok {
				i = len(units)
				units = append(units, placement.Unit{Owner: owner, Label: part})
			}
			if !ok && collocation != "" {
				collocated[collocation], units[i].Floor, units[i].Reservation = i, gpp.Optional(spec.CollocationFloor(collocation)), spec.Reservation(name)
			}
			if len(component.DeviceRequires) > 0 {
				units[i].Requires = component.DeviceRequires
			}
			units[i].Members = append(units[i].Members, placement.Member{Name: part, Home: c.Homes[part], Holding: c.Had[part], Needs: needs})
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
		Request: c.ResourceRequest, Company: placement.Company{Key: spec.Qualified(name)},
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

// edges returns a waveform's connections, between units that stand from first on in a problem.
func edges(spec api.WaveformSpec, units []placement.Unit, first int) []placement.Edge {
	if len(spec.Connections)+len(spec.Links()) == 0 {
		return nil
	}
	unitOf := map[string]int{}
	for i, unit := range units {
		for _, member := range unit.Members {
			unitOf[member.Name] = first + i
		}
	}
	var all []placement.Edge
	join := func(one, other string) {
		a, knowsA := unitOf[one]
		if b, knowsB := unitOf[other]; knowsA && knowsB && a != b {
			all = append(all, placement.Edge{A: a, B: b, Weight: 1})
		}
	}
	for _, stream := range spec.Streams() {
		for _, dialer := range stream.Dialers {
			join(stream.Listener, dialer)
		}
	}
	for _, l := range spec.Links() {
		join(l.Uses.Component, l.Provides.Component)
	}
	return all
}
