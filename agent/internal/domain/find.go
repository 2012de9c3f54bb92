package domain

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"terraform-provider-rh/internal/api"
)

// Find describes what an import id names. It changes nothing, here or on a node.
func (d *Domain) Find(ctx context.Context, request api.FindRequest) (api.Found, error) {
	if name := d.takenOverAs(ctx, request.Claim); name != "" {
		return api.Found{TakenOverAs: name}, nil
	}
	if id, _ := api.ParseImportID(request.ID); id.Forgotten != "" {
		return d.findForgotten(ctx, id.Forgotten, request.Nodes)
	}
	return d.find(ctx, request, nil)
}

// takenOverAs waits for a takeover under that claim to adopt its processes, or to give up.
func (d *Domain) takenOverAs(ctx context.Context, claim string) (name string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.awaitFirstReports(ctx)
	d.waitFor(ctx, longPoll, func() bool {
		for _, w := range d.waveforms.rows {
			if claim != "" && w.Claim == claim {
				if w.Current == nil {
					return false
				}
				name = w.Name
			}
		}
		return true
	})
	return name
}

func (d *Domain) find(ctx context.Context, request api.FindRequest, properties map[string][]api.Property) (api.Found, error) {
	id, err := api.ParseImportID(request.ID)
	if err != nil {
		return api.Found{}, err
	}
	sightings, unsearched := d.search(ctx, id.Node, api.Search{PIDs: id.PIDs, Application: id.Application, Properties: properties})
	var found api.Found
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

// search asks one node, or with "" all. It also says why any did not answer.
func (d *Domain) search(ctx context.Context, node string, search api.Search) (sightings []api.Sighting, unsearched map[string]string) {
	d.mu.Lock()
	d.awaitFirstReports(ctx)
	queries := map[string]api.Query{node: {Search: &search}}
	if node == "" {
		clear(queries)
		for name := range d.agents.rows {
			queries[name] = api.Query{Search: &search}
		}
	}
	d.mu.Unlock()
	answers := d.askAll(ctx, queries)

	d.mu.Lock()
	defer d.mu.Unlock()
	unsearched, adopted := map[string]string{}, d.adopted()
	for name, answer := range api.Sorted(answers) {
		if answer.Failure != "" {
			unsearched[name] = api.Printable(answer.Failure)
		}
		for _, s := range answer.Sightings {
			if s.Node = name; adopted[s.ProcessID] != "" {
				s.Refusal = adopted[s.ProcessID]
			}
			sightings = append(sightings, s)
		}
	}
	return d.oncePerMachine(sightings), unsearched
}

// adopted has a refusal for each process that is or is being taken over. Another
// agent on the same machine would not know.
func (d *Domain) adopted() map[api.ProcessID]string {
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
func (d *Domain) oncePerMachine(sightings []api.Sighting) []api.Sighting {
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
func (d *Domain) complete(found *api.Found) {
	d.mu.Lock()
	defer d.mu.Unlock()
	revisions, nodes := map[string]string{}, map[string]bool{}
	for key, s := range found.Components {
		s.Revision = keyedHash(d.Credentials().RevisionKey, []any{s.ProcessID, api.Value(s.Member, api.Member{}).ID})
		found.Components[key], revisions[key], nodes[s.Node] = s, s.Revision, true
		if c, plain := found.Waveform.Components[key]; plain && d.nodes.rows[s.Node] != nil {
			c.DeviceRequires = d.nodes.rows[s.Node].Spec.DeployerRequires
			found.Waveform.Components[key] = c
		}
	}
	found.Waveform.Nodes, found.Seal = slices.Sorted(maps.Keys(nodes)), keyedHash(d.Credentials().RevisionKey, slices.Sorted(maps.Values(revisions)))
}
