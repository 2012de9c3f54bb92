package adopt

import (
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// TakeoverProperties returns, by component id, the properties whose live values a takeover keeps.
func TakeoverProperties(t *api.Takeover) map[string][]api.Property {
	properties := map[string][]api.Property{}
	for _, c := range t.Spec.Waveform.Components {
		if c.SpeaksCORBA() {
			properties[c.Program.ID] = slices.DeleteFunc(slices.Clone(c.Program.Properties), func(p api.Property) bool { return !p.Tunable || !p.Queryable })
		}
	}
	return properties
}

// MatchTakeover returns p's takeover with the processes that were found, under the names of the configuration.
func MatchTakeover(p api.Proposal, found api.Found) (*api.Takeover, error) {
	imported := *p.Takeover.Spec.Waveform
	t := api.Takeover{FindRequest: p.Takeover.FindRequest, Spec: p.Takeover.Spec, Running: map[string]api.Sighting{}}
	spec := imported
	spec.Name, spec.Components = p.Name, map[string]api.Component{}
	for was, is := range api.Sorted(schedule.MatchNames(imported.Components, p.Waveform.Components)) {
		c, key := imported.Components[was], was
		if c.Program != nil {
			key = c.Program.ID
		}
		s, runs := found.Components[key]
		if !runs || (s.Member != nil) != (c.Program != nil) {
			return nil, api.Errorf(api.CodeInvalid, "%s is not among the components of %.200s", was, t.ID)
		}
		if s.Member != nil && len(schedule.MatchingImplementations(c.Implementations, *c.Program, s.Member.Hosted)) == 0 {
			return nil, api.Errorf(api.CodeInvalid, "the SPD of %s has no usable implementation of the type that runs, library or program", was).At("sad_file")
		}
		if s.Member != nil {
			c.Setup = confirmed(c.Setup, p.Waveform.Components[is].Setup, s.Setup)
		}
		spec.Components[is], t.Running[is] = c, s
	}
	for node, s := range found.Hosts {
		t.Running[state.HostName(node)] = s
	}
	t.Spec.Waveform = &spec
	return &t, nil
}

// confirmed returns the SAD's spec with those configured settings added that the running components already have.
func confirmed(inSAD, configured, live api.Setup) api.Setup {
	if live.Affinity != nil && state.SameJSON(live.Affinity, configured.Affinity) {
		inSAD.Affinity = live.Affinity
	}
	if state.SameJSON(live.RTPrio, configured.RTPrio) {
		inSAD.RTPrio = live.RTPrio
	}
	if state.SameJSON(live.Memlock, configured.Memlock) {
		inSAD.Memlock = live.Memlock
	}
	return inSAD
}
