// Package adopt turns the processes that nodes have found into waveforms that can be
// imported. Package rollout then takes them over.
package adopt

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// Finder reads the domain's records, and changes none.
type Finder struct {
	*state.DB
	Scheduler *schedule.Scheduler
}

// Identify describes what an import id names among the nodes' answers. If the request has
// a seal, they must be the same processes as when it was given out.
func (fin *Finder) Identify(request api.FindRequest, id api.ImportID, answers map[string]nodeapi.Answer) (found api.Found, err error) {
	sightings, unsearched := fin.sightings(answers)
	switch {
	case id.Node == "":
		found, err = foundApplication(id, sightings, unsearched)
	case unsearched[id.Node] != "":
		err = api.Errorf(api.CodeNotReady, "%s", unsearched[id.Node])
	default:
		found, err = foundProcesses(sightings)
	}
	if err != nil {
		return api.Found{}, err
	}
	fin.complete(&found)
	if request.Seal != "" && request.Seal != found.Seal {
		return api.Found{}, api.Errorf(api.CodePlanAgain, "%.200s no longer names the processes that were imported: "+
			"a pid has been recycled, or a component has been started anew", request.ID)
	}
	return found, nil
}

// SearchQueries asks one node, or with "" all.
func (fin *Finder) SearchQueries(node string, search nodeapi.Search) map[string]nodeapi.Query {
	if node != "" {
		return map[string]nodeapi.Query{node: {Search: &search}}
	}
	queries := map[string]nodeapi.Query{}
	for name := range fin.Agents.Rows {
		queries[name] = nodeapi.Query{Search: &search}
	}
	return queries
}

// sightings returns what the nodes have found, and why any of them did not answer.
func (fin *Finder) sightings(answers map[string]nodeapi.Answer) (sightings []api.Sighting, unsearched map[string]string) {
	unsearched, adopted := map[string]string{}, fin.Scheduler.AdoptedProcesses()
	for name, answer := range api.Sorted(answers) {
		if answer.Failure != "" {
			unsearched[name] = api.Printable(answer.Failure)
		}
		for _, s := range answer.Sightings {
			s.Node, s.Refusal = name, cmp.Or(adopted[s.ProcessID], s.Refusal)
			sightings = append(sightings, s)
		}
	}
	return fin.oncePerMachine(sightings), unsearched
}

// oncePerMachine lists each process only once, although several agents on one machine may see it. It goes to the first
// agent that can take it over.
func (fin *Finder) oncePerMachine(sightings []api.Sighting) []api.Sighting {
	rank := func(s api.Sighting) int {
		if s.Refusal != "" {
			return 2
		}
		if fin.Ref(api.KindNode, s.Node).ID == "" {
			return 1
		}
		return 0
	}
	best := map[api.ProcessID]api.Sighting{}
	for _, s := range sightings {
		if other, seen := best[s.ProcessID]; !seen || rank(s) < rank(other) {
			best[s.ProcessID] = s
		}
	}
	return slices.DeleteFunc(sightings, func(s api.Sighting) bool { return best[s.ProcessID].Node != s.Node })
}

func foundProcesses(sightings []api.Sighting) (api.Found, error) {
	found := api.Found{Components: map[string]api.Sighting{}, Waveform: api.WaveformSpec{Components: map[string]api.Component{}}}
	for _, s := range sightings {
		if s.Refusal != "" {
			return found, schedule.RefuseSighting(s)
		}
		name := api.FreeName(found.Components, s.Name)
		found.Waveform.Name = cmp.Or(found.Waveform.Name, nameOfProcess(s))
		found.Components[name] = s
		found.Waveform.Components[name] = api.Component{Command: s.Command, WorkingDir: &s.WorkingDir, Needs: api.Needs{Setup: s.Setup}}
	}
	found.Waveform.Started = new(true)
	return found, nil
}

// nameOfProcess has the pid in it, as one program is often imported many times.
func nameOfProcess(s api.Sighting) string { return api.AsName(fmt.Sprintf("%.50s-%d", s.Name, s.PID)) }

// complete fills in the rest of an import: the constraints that keep each component on its node, the revisions, and the
// seal, by which a later request recognises the same processes.
func (fin *Finder) complete(found *api.Found) {
	revisions, nodes := map[string]string{}, map[string]bool{}
	for key, s := range found.Components {
		s.Revision = state.KeyedHash(fin.RevisionKey(), []any{s.ProcessID, api.Value(s.Member, api.Member{}).ID})
		found.Components[key], revisions[key], nodes[s.Node] = s, s.Revision, true
		if c, plain := found.Waveform.Components[key]; plain && fin.Nodes.Rows[s.Node] != nil {
			c.DeviceRequires = fin.Nodes.Rows[s.Node].Spec.DeployerRequires
			found.Waveform.Components[key] = c
		}
	}
	found.Waveform.Nodes, found.Seal = slices.Sorted(maps.Keys(nodes)), state.KeyedHash(fin.RevisionKey(), slices.Sorted(maps.Values(revisions)))
}

// MayRunUnreported reports whether a node could run the waveform without the domain's knowing.
func (fin *Finder) MayRunUnreported(node, waveform string) bool {
	if fin.HasTombstone(node, waveform) {
		return false
	}
	l, n := fin.Sessions[node], fin.Nodes.Rows[node]
	// If the write of a first report fails, its orphans are undone and the node is unheard again.
	reportUndone := fin.Unheard[node] && !fin.NodesWithOrphans[node]
	return (l == nil || l.Reported.IsZero() || reportUndone) && !fin.Forgotten(node) && (n == nil || !api.Value(n.Spec.Fenced, false))
}
