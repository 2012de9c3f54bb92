package domain

import (
	"encoding/json"
	"maps"
	"slices"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// takeoverProperties returns, by component id, the properties whose live values a takeover keeps.
func takeoverProperties(t *api.Takeover) map[string][]api.Property {
	properties := map[string][]api.Property{}
	for _, c := range t.Spec.Waveform.Components {
		if c.SpeaksCORBA() {
			properties[c.Program.ID] = slices.DeleteFunc(slices.Clone(c.Program.Properties), func(p api.Property) bool { return !p.Tunable || !p.Queryable })
		}
	}
	return properties
}

// matchTakeover returns p's takeover with the processes that were found, under the names of the configuration.
func matchTakeover(p api.Proposal, found api.Found) (*api.Takeover, error) {
	imported := *p.Takeover.Spec.Waveform
	t := api.Takeover{FindRequest: p.Takeover.FindRequest, Spec: p.Takeover.Spec, Running: map[string]api.Sighting{}}
	spec := imported
	spec.Name, spec.Components = p.Name, map[string]api.Component{}
	for was, is := range api.Sorted(matchNames(imported.Components, p.Waveform.Components)) {
		c, key := imported.Components[was], was
		if c.Program != nil {
			key = c.Program.ID
		}
		s, runs := found.Components[key]
		if !runs || (s.Member != nil) != (c.Program != nil) {
			return nil, api.Errorf(api.CodeInvalid, "%s is not among the components of %.200s", was, t.ID)
		}
		if s.Member != nil && len(likeliest(c.Implementations, *c.Program, s.Member.Hosted)) == 0 {
			return nil, api.Errorf(api.CodeInvalid, "the SPD of %s has no usable implementation of the type that runs, library or program", was).At("sad_file")
		}
		if s.Member != nil {
			c.Setup = confirmed(c.Setup, p.Waveform.Components[is].Setup, s.Setup)
		}
		spec.Components[is], t.Running[is] = c, s
	}
	for node, s := range found.Hosts {
		t.Running[hostName(node)] = s
	}
	t.Spec.Waveform = &spec
	return &t, nil
}

// matchNames gives each imported component the name of the configured one that has
// its command, so that a name of one's own restarts nothing.
func matchNames(imported, configured map[string]api.Component) map[string]string {
	names, free := map[string]string{}, maps.Clone(configured)
	alike := func(a, b api.Component) bool { return a.Program == nil && slices.Equal(a.Command, b.Command) }
	for _, matches := range []func(was, is string) bool{
		func(was, is string) bool {
			return was == is && (imported[was].Program != nil || alike(imported[was], free[is]))
		},
		func(was, is string) bool {
			return alike(imported[was], free[is]) && sameJSON([]any{imported[was].WorkingDir, imported[was].Setup}, []any{free[is].WorkingDir, free[is].Setup})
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

// confirmed adds to what a SAD says the settings that are configured and are so already.
func confirmed(inSAD, configured, live api.Setup) api.Setup {
	if live.Affinity != nil && sameJSON(live.Affinity, configured.Affinity) {
		inSAD.Affinity = live.Affinity
	}
	if sameJSON(live.RTPrio, configured.RTPrio) {
		inSAD.RTPrio = live.RTPrio
	}
	if sameJSON(live.Memlock, configured.Memlock) {
		inSAD.Memlock = live.Memlock
	}
	return inSAD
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

// foundVersion describes what runs as if the domain had started it.
func (v *view) foundVersion(p api.Proposal) *version {
	t := p.Takeover
	found := v.versionAfter(nil, t.Spec, layout{Placement: homesOf(t)}, basis{running: t.Running})
	found.Inherited, found.Tuned = map[string]inheritance{}, tunedValues{}
	for name, s := range t.Running {
		found.Inherited[name] = inheritance{Node: s.Node, Key: hashJSON(s.ProcessID)[:20], Revision: s.Revision, AsFound: found.Revisions[name]}
		if s.Member == nil || s.Member.ID == "" {
			continue
		}
		// What an operator has tuned stays, through restarts too.
		found.Tuned[name] = map[string]json.RawMessage{}
		for _, p := range found.properties(name) {
			// A value that the PRF does not allow could not be sent again.
			if live, err := property.Check(p, s.Member.Values[p.ID]); err == nil && (p.Value == nil || !property.Equal(p, live)) {
				found.Tuned[name][p.ID] = live
			}
		}
	}
	found.inherit(found)
	return found
}

// inherit keeps what before knows of adopted components that stay on their nodes,
// under their names or with their commands.
func (v *version) inherit(before *version) {
	inherited := map[string]inheritance{}
	var names map[string]string
	for name, from := range api.Sorted(before.Inherited) {
		if v.Revisions[name] == from.AsFound && from.AsFound != "" {
			v.Revisions[name] = from.Revision
		}
		if _, isComponent := before.Spec.Components[name]; isComponent && v.nodeOf(name) == "" {
			if names == nil {
				names = matchNames(before.Spec.Components, v.Spec.Components)
			}
			name = names[name]
		}
		if v.nodeOf(name) == from.Node {
			inherited[name] = from
		}
	}
	v.Inherited = inherited
}
