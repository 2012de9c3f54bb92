package schedule

import (
	"encoding/json"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// NewVersion works out all that follows from a placement, except for the ports.
func (v *View) NewVersion(proposed api.Proposal, at state.Layout) *state.Version {
	before := v.sch.RunningVersion(proposed)
	if proposed.Takeover != nil {
		before = v.FoundVersion(proposed)
	}
	next := v.VersionAfter(before, proposed.Spec, at, Basis{takesOver: proposed.Takeover != nil})
	if before == nil {
		giveEnvironments(next, v.sch.handedOver(proposed))
	}
	return next
}

// Basis has the options of VersionAfter. Its zero value is for an apply.
type Basis struct {
	// running is what the version is to describe, for a takeover.
	running map[string]api.Sighting
	// KeepsSettings leaves out what has changed in the rh_nodes since the version
	// before, as no plan has shown the restarts.
	KeepsSettings bool
	// takesOver is set if the version before is what was found running, which is not queued.
	takesOver bool
}

// VersionAfter works out the version that follows before, which may be nil, except for its ports.
func (v *View) VersionAfter(before *state.Version, proposed api.Spec, decided state.Layout, from Basis) *state.Version {
	spec, at := proposed.Waveform.Placed(decided.Placement), decided.Placement
	next := &state.Version{
		Spec: spec, Origin: proposed.Origin, Layout: decided, Revisions: map[string]string{},
		Listeners: map[string]state.Listener{}, Nodes: map[string]state.NodeSettings{}, Instances: map[string]string{},
	}
	was := api.Value(before, state.Version{})
	for _, node := range at {
		spec := v.NodeInfo(node).Spec()
		next.Nodes[node] = state.NodeSettings{Env: spec.Env, Blacklist: api.Value(spec.BlacklistCPUs, ""), CORBAAddress: api.Value(spec.CORBAAddress, "")}
		if settings, used := was.Nodes[node]; used && from.KeepsSettings {
			next.Nodes[node] = settings
		}
	}
	v.addListeners(next, was, from)
	chooseBuilds(next, v, before, from.running)
	if !from.takesOver {
		countRequeues(next, was)
	}
	for _, c := range spec.Parts() {
		next.HasJobs = next.HasJobs || c.IsJob()
	}
	vars := v.variablesOf(next)
	if from.KeepsSettings {
		clear(vars.NodeLayers)
	}
	var kept map[string]state.KeptHash
	var inFull map[string]bool
	if before != nil {
		kept, inFull = v.sch.fullHashesOf(spec.Name)
	}
	NewHasher(vars, v.sch.RevisionKey()).setRevisions(kept, inFull)
	addHosts(next, v.sch.RevisionKey())
	chainParents(next, v.sch.RevisionKey())
	if before != nil {
		inheritAdoptions(next, before)
	}
	if w := v.sch.Waveforms.Rows[spec.Name]; w != nil && before != nil && before == w.Current {
		keepJobRevisions(w, vars)
	}
	return next
}

// variablesOf is for a version that has its nodes' settings as they are in the view.
func (v *View) variablesOf(next *state.Version) state.Variables {
	vars := next.Variables()
	for node := range next.Nodes {
		vars.NodeLayers[node] = v.NodeInfo(node).EnvLayer()
	}
	return vars
}

// addHosts gives the shared libraries on each node a ComponentHost. It is one
// process, so a change to any of them is a change to all.
func addHosts(v *state.Version, key string) {
	v.Hosts = map[string]state.Host{}
	for name, c := range api.Sorted(v.Choices) {
		if node := v.Placement[name]; v.Spec.Components[name].Program.Builds[c.Key].Shared {
			v.Hosts[state.HostName(node)] = state.Host{Node: node, Guests: append(v.Hosts[state.HostName(node)].Guests, name)}
		}
	}
	for name, h := range v.Hosts {
		parts := []any{v.Spec.SourceHashes[api.SourceKey(api.HostKey, "")], v.Spec.Assembly.Host}
		for _, guest := range h.Guests {
			parts = append(parts, v.Revisions[guest])
		}
		h.Revision = state.KeyedHash(key, parts)
		for _, guest := range h.Guests {
			v.Revisions[guest] = state.KeyedHash(key, []string{h.Revision, guest})
		}
		v.Hosts[name] = h
	}
}

// countRequeues changes the revision of a job that asks for more, so that it goes through the queue.
func countRequeues(v *state.Version, was state.Version) {
	for name, c := range v.Spec.Components {
		count := was.Requeued[name]
		if old, existed := was.Spec.Components[name]; existed && c.Throttled() && !c.Within(old.Job) {
			count++
		}
		if count > 0 {
			if v.Requeued == nil {
				v.Requeued = map[string]int{}
			}
			v.Requeued[name] = count
		}
	}
}

// InheritTuning keeps what operators have set, except where the configuration
// says otherwise: it sets the property or field, or its value or type has changed.
func InheritTuning(v *state.Version, before *state.Version) {
	v.Tuned = state.TunedValues{}
	for name, values := range api.Value(before, state.Version{}).Tuned {
		program := v.Spec.Components[name].Program
		if program == nil {
			continue
		}
		was := before.Spec.Components[name].Program.PropertiesOf(before.Choices[name].Key)
		v.Tuned[name] = map[string]json.RawMessage{}
		for _, p := range program.PropertiesOf(v.Choices[name].Key) {
			watch, watched := program.Watched[p.ID]
			stands := slices.ContainsFunc(was, func(old api.Property) bool {
				if watched || slices.Contains(program.Operators, p.ID) {
					old.Value = p.Value
				}
				return old.ID == p.ID && state.SameJSON(old, p)
			})
			switch value, tuned := values[p.ID]; {
			case !tuned || !stands:
			case !watched:
				v.Tuned[name][p.ID] = value
			case p.Shape == api.ShapeStruct:
				v.Tuned[name][p.ID] = property.Overlay(value, p.Value, watch.Covers)
			}
		}
	}
}

// WithLayout returns a waveform's current version with another layout, for a roll-out that no plan of the waveform has shown.
// Its ports are yet to be assigned.
func (sch *Scheduler) WithLayout(w *state.Waveform, at state.Layout) *state.Version {
	current := w.Current
	next := sch.CurrentView().VersionAfter(current, w.Proposal().Spec, at, Basis{KeepsSettings: true})
	next.Tuned, next.Switched = maps.Clone(current.Tuned), current.Switched
	// An instance that runs once is not restarted here, even for a peer's new address. Only a plan may do that.
	for part, id := range current.Instances {
		if in := w.Instances[id]; in != nil && in.RunsOnce() {
			next.Revisions[part] = current.Revisions[part]
		}
	}
	return next
}
