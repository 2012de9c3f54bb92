package schedule

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// MatchNames gives each imported component the name of the configured one that has
// its command, so that a name of one's own restarts nothing.
func MatchNames(imported, configured map[string]api.Component) map[string]string {
	names, free := map[string]string{}, maps.Clone(configured)
	alike := func(a, b api.Component) bool { return a.Program == nil && slices.Equal(a.Command, b.Command) }
	for _, matches := range []func(was, is string) bool{
		func(was, is string) bool {
			return was == is && (imported[was].Program != nil || alike(imported[was], free[is]))
		},
		func(was, is string) bool {
			return alike(imported[was], free[is]) && state.SameJSON([]any{imported[was].WorkingDir, imported[was].Setup}, []any{free[is].WorkingDir, free[is].Setup})
		},
		func(was, is string) bool { return alike(imported[was], free[is]) },
		func(was, is string) bool { return was == is },
	} {
		for was := range api.Sorted(imported) {
			for is := range api.Sorted(free) {
				if names[was] == "" && matches(was, is) {
					names[was] = is
					delete(free, is)
				}
			}
		}
	}
	taken := maps.Clone(configured)
	for was, c := range api.Sorted(imported) {
		if names[was] == "" {
			names[was] = api.FreeName(taken, was)
			taken[names[was]] = c
		}
	}
	return names
}

// homesOf is where the components that are to be taken over run.
func homesOf(t *api.Takeover) api.Placement {
	homes := api.Placement{}
	for name, s := range t.Running {
		if api.ValidComponentName(name) {
			homes[name] = s.Node
		}
	}
	return homes
}

// FoundVersion describes what runs as if the domain had started it.
func (v *View) FoundVersion(p api.Proposal) *state.Version {
	t := p.Takeover
	found := v.VersionAfter(nil, t.Spec, state.Layout{Placement: homesOf(t)}, Basis{running: t.Running})
	found.Inherited, found.Tuned = map[string]state.Inheritance{}, state.TunedValues{}
	for name, s := range t.Running {
		found.Inherited[name] = state.Inheritance{Node: s.Node, Key: state.HashJSON(s.ProcessID)[:20], Revision: s.Revision, AsFound: found.Revisions[name]}
		if s.Member == nil || s.Member.ID == "" {
			continue
		}
		// What an operator has tuned stays, through restarts too.
		found.Tuned[name] = map[string]json.RawMessage{}
		for _, p := range found.Properties(name) {
			// A value that the PRF does not allow could not be sent again.
			if live, err := property.Check(p, s.Member.Values[p.ID]); err == nil && (p.Value == nil || !property.Equal(p, live)) {
				found.Tuned[name][p.ID] = live
			}
		}
	}
	inheritAdoptions(found, found)
	return found
}

// inheritAdoptions carries over what before knows of adopted components that stay on their nodes, under
// the same names or with the same commands.
func inheritAdoptions(v *state.Version, before *state.Version) {
	for name, from := range before.Inherited {
		if v.Revisions[name] == from.AsFound && from.AsFound != "" {
			v.Revisions[name] = from.Revision
		}
	}
	giveEnvironments(v, heirsOf(before, v.Spec))
}

// AdoptedProcesses has a refusal for each process that is or is being taken over. Another
// agent on the same machine would not know.
func (sch *Scheduler) AdoptedProcesses() map[api.ProcessID]string {
	refusals := map[api.ProcessID]string{}
	for _, w := range sch.Waveforms.Rows {
		for _, in := range w.Instances {
			if in.Adopt != nil && !in.Hosted() {
				refusals[in.Adopt.ProcessID] = fmt.Sprintf("is already managed, as %s of %s %s", in.Component, w.Kind(), w.Name)
			}
		}
	}
	return refusals
}
