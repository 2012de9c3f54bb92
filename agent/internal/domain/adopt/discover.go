package adopt

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// AddSightings adds to a discovery what the nodes could take over.
func (fin *Finder) AddSightings(discovery *api.Discovery, answers map[string]nodeapi.Answer) {
	sightings, unsearched := fin.sightings(answers)
	adopted := fin.Scheduler.AdoptedProcesses()
	for _, s := range sightings {
		if !fin.NodeInfo(s.Node).Admitted() && !slices.Contains(discovery.Unadmitted, s.Node) {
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

// ManagedImportables lists the resources that the domain has, and the waveforms that it has lost.
func (fin *Finder) ManagedImportables() []api.Importable {
	importables := []api.Importable{}
	for _, r := range fin.LiveResources() {
		if r.Kind == api.KindWaveform {
			r.Kind = fin.Waveforms.Rows[r.Name].Kind()
		}
		importables = append(importables, api.Importable{Kind: r.Kind, ID: r.Name, Name: r.Name, Managed: true, Description: state.ResourceKey(r.Kind, r.Name) + " of this domain"})
	}
	forgotten := map[string]bool{}
	for node := range fin.NodesWithOrphans {
		for _, in := range fin.UnmanagedOn(node) {
			forgotten[in.Waveform] = fin.Waveforms.Rows[in.Waveform] == nil && api.ValidName(in.Waveform)
		}
	}
	for name, importable := range api.Sorted(forgotten) {
		if importable {
			kind := state.FormerKind(fin.OrphansOf(name))
			importables = append(importables, api.Importable{
				Kind: kind, ID: name, Name: name, Forgotten: true, Description: state.ResourceKey(kind, name) + ", which the domain has lost. It needs its old configuration",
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
		what := "application"
		if m.Device {
			what = "the devices and services of DeviceManager"
		}
		importable := api.Importable{
			Kind: m.Kind(), ID: id.String(), Name: api.AsName(m.Application),
			Description: strings.TrimSuffix(fmt.Sprintf("%s %s of REDHAWK domain %s, on %s: %s", what, m.Application, m.Domain, state.JoinKeys(nodes), m.Profile), ": "),
		}
		if _, err := gather(members, unsearched); err != nil {
			importable.Refusal = err.Error()
		}
		importables = append(importables, importable)
	}
	return importables
}
