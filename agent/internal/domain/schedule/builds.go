package schedule

import (
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/implementation"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// chooseBuilds picks the build of each REDHAWK component that suits its node. before may be nil.
func chooseBuilds(v *state.Version, fleet *View, before *state.Version, running map[string]api.Sighting) {
	v.Choices = map[string]state.Choice{}
	for name, component := range v.Spec.Components {
		if component.Program == nil {
			continue
		}
		candidates := component.Implementations
		if s, found := running[name]; found {
			candidates = MatchingImplementations(candidates, *component.Program, s.Member.Hosted)
		}
		chosen, err := implementation.Choose(candidates, fleet.NodeInfo(v.Placement[name]).Machine.Platform)
		c := state.Choice{ID: chosen.ID, Key: chosen.Key, NIC: chosen.Interface}
		if old, ran := api.Value(before, state.Version{}).Choices[name]; ran {
			c.Resets = old.Resets
			if err != nil {
				c = old // No build suits its node any longer, so it keeps the one that it has.
			}
			if losesValue(before.Spec.Components[name].Program.PropertiesOf(old.Key), component.Program.PropertiesOf(c.Key)) {
				c.Resets++
			}
		}
		v.Choices[name] = c
	}
}

// MatchingImplementations keeps the implementations that could be what runs: a library, or a program.
func MatchingImplementations(all []api.Implementation, program api.Program, hosted bool) []api.Implementation {
	return slices.DeleteFunc(slices.Clone(all), func(i api.Implementation) bool { return program.Builds[i.Key].Shared != hosted })
}

func losesValue(was, is []api.Property) bool {
	hadValue := map[string]bool{}
	for _, old := range was {
		hadValue[old.ID] = hadValue[old.ID] || old.Value != nil
	}
	return slices.ContainsFunc(is, func(p api.Property) bool { return p.Value == nil && hadValue[p.ID] })
}
