package domain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
)

// addSightings adds to a discovery what the nodes could take over.
func (d *Core) addSightings(discovery *api.Discovery, answers map[string]api.Answer) {
	sightings, unsearched := d.sightings(answers)
	adopted := d.adopted()
	for _, s := range sightings {
		if !d.site(s.Node).admitted() && !slices.Contains(discovery.Unadmitted, s.Node) {
			discovery.Unadmitted = append(discovery.Unadmitted, s.Node)
		}
	}
	sightings = slices.DeleteFunc(sightings, func(s api.Sighting) bool { return adopted[s.ProcessID] != "" })

	discovery.Unsearched = unsearched
	discovery.Importables = append(discovery.Importables, importableApplications(byApplication(sightings), unsearched)...)
	for _, s := range sightings {
		if s.Member == nil {
			discovery.Importables = append(discovery.Importables, api.Importable{
				Kind: api.KindWaveform, ID: api.ImportID{Node: s.Node, PIDs: []int{s.PID}}.String(), Name: nameOfProcess(s),
				Description: fmt.Sprintf("pid %d on %s: %.200s", s.PID, s.Node, strings.Join(s.Command, " ")),
			})
		}
	}
}

// managedImportables lists the resources that the domain has, and the waveforms that it has lost.
func (d *Core) managedImportables() []api.Importable {
	importables := []api.Importable{}
	add := func(kind api.Kind, names []string) {
		for _, name := range names {
			if d.ref(kind, name).ID != "" {
				importables = append(importables, api.Importable{Kind: kind, ID: name, Name: name, Managed: true, Description: claimKey(kind, name) + " of this domain"})
			}
		}
	}
	add(api.KindNode, slices.Sorted(maps.Keys(d.nodes.rows)))
	add(api.KindReservation, slices.Sorted(maps.Keys(d.reservations.rows)))
	add(api.KindFiler, slices.Sorted(maps.Keys(d.filers.rows)))
	add(api.KindLicense, slices.Sorted(maps.Keys(d.licenses.rows)))
	add(api.KindWaveform, slices.Sorted(maps.Keys(d.waveforms.rows)))
	forgotten := map[string]bool{}
	for node := range d.strays {
		for _, in := range d.unmanagedOn(node) {
			forgotten[in.Waveform] = d.waveforms.rows[in.Waveform] == nil && api.ValidName(in.Waveform)
		}
	}
	for name, importable := range api.Sorted(forgotten) {
		if importable {
			importables = append(importables, api.Importable{
				Kind: api.KindWaveform, ID: name, Name: name, Forgotten: true, Description: "waveform " + name + ", which the domain has lost. It needs its old configuration",
			})
		}
	}
	return importables
}

func importableApplications(groups map[string][]api.Sighting, unsearched map[string]string) []api.Importable {
	namesakes := map[string]int{}
	for _, members := range groups {
		namesakes[members[0].Member.Application]++
	}
	var importables []api.Importable
	for _, members := range api.Sorted(groups) {
		m, nodes := members[0].Member, map[string]bool{}
		for _, s := range members {
			nodes[s.Node] = true
		}
		id := api.ImportID{Application: m.Application}
		if namesakes[m.Application] > 1 || api.IsImportID(m.Application) {
			id = api.ImportID{Domain: m.Domain, Application: m.Context}
		}
		importable := api.Importable{
			Kind: api.KindWaveform, ID: id.String(), Name: api.AsName(m.Application),
			Description: strings.TrimSuffix(fmt.Sprintf("application %s of REDHAWK domain %s, on %s: %s", m.Application, m.Domain, joinKeys(nodes), m.Profile), ": "),
		}
		if _, err := gather(members, unsearched); err != nil {
			importable.Refusal = err.Error()
		}
		importables = append(importables, importable)
	}
	return importables
}
