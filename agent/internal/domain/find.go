package domain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"terraform-provider-rh/internal/api"
)

// identify describes what an import id names among the nodes' answers. If the request has
// a seal, they must be the same processes as when it was given out.
func (d *Core) identify(request api.FindRequest, id api.ImportID, answers map[string]api.Answer) (found api.Found, err error) {
	sightings, unsearched := d.sightings(answers)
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
	d.complete(&found)
	if request.Seal != "" && request.Seal != found.Seal {
		return api.Found{}, api.Errorf(api.CodePlanAgain, "%.200s no longer names the processes that were imported: "+
			"a pid has been recycled, or a component has been started anew", request.ID)
	}
	return found, nil
}

// searchQueries asks one node, or with "" all.
func (d *Core) searchQueries(node string, search api.Search) map[string]api.Query {
	if node != "" {
		return map[string]api.Query{node: {Search: &search}}
	}
	queries := map[string]api.Query{}
	for name := range d.agents.rows {
		queries[name] = api.Query{Search: &search}
	}
	return queries
}

// sightings returns what the nodes have found, and why any of them did not answer.
func (d *Core) sightings(answers map[string]api.Answer) (sightings []api.Sighting, unsearched map[string]string) {
	unsearched, adopted := map[string]string{}, d.adopted()
	for name, answer := range api.Sorted(answers) {
		if answer.Failure != "" {
			unsearched[name] = api.Printable(answer.Failure)
		}
		for _, s := range answer.Sightings {
			s.Node, s.Refusal = name, cmp.Or(adopted[s.ProcessID], s.Refusal)
			sightings = append(sightings, s)
		}
	}
	return d.oncePerMachine(sightings), unsearched
}

// adopted has a refusal for each process that is or is being taken over. Another
// agent on the same machine would not know.
func (d *Core) adopted() map[api.ProcessID]string {
	refusals := map[api.ProcessID]string{}
	for _, w := range d.waveforms.rows {
		for _, in := range w.Instances {
			if in.Adopt != nil && !in.Hosted() {
				refusals[in.Adopt.ProcessID] = fmt.Sprintf("is already managed, as %s of waveform %s", in.Component, w.Name)
			}
		}
	}
	return refusals
}

// oncePerMachine gives a process that several agents see to the first that can take it.
func (d *Core) oncePerMachine(sightings []api.Sighting) []api.Sighting {
	rank := func(s api.Sighting) int {
		if s.Refusal != "" {
			return 2
		}
		if d.ref(api.KindNode, s.Node).ID == "" {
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

func refuseSighting(s api.Sighting) error {
	return api.Errorf(api.CodeInvalid, "pid %d on %s %s", s.PID, s.Node, api.Printable(s.Refusal))
}

func foundProcesses(sightings []api.Sighting) (api.Found, error) {
	found := api.Found{Components: map[string]api.Sighting{}, Waveform: api.WaveformSpec{Components: map[string]api.Component{}}}
	for _, s := range sightings {
		if s.Refusal != "" {
			return found, refuseSighting(s)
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

// complete adds what keeps the components where they are, their revisions and the seal.
func (d *Core) complete(found *api.Found) {
	revisions, nodes := map[string]string{}, map[string]bool{}
	for key, s := range found.Components {
		s.Revision = keyedHash(d.revisionKey(), []any{s.ProcessID, api.Value(s.Member, api.Member{}).ID})
		found.Components[key], revisions[key], nodes[s.Node] = s, s.Revision, true
		if c, plain := found.Waveform.Components[key]; plain && d.nodes.rows[s.Node] != nil {
			c.DeviceRequires = d.nodes.rows[s.Node].Spec.DeployerRequires
			found.Waveform.Components[key] = c
		}
	}
	found.Waveform.Nodes, found.Seal = slices.Sorted(maps.Keys(nodes)), keyedHash(d.revisionKey(), slices.Sorted(maps.Values(revisions)))
}
