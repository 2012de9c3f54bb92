package domain

import (
	"slices"

	"terraform-provider-rh/agent/internal/implementation"
	"terraform-provider-rh/internal/api"
)

// choose settles which build of each REDHAWK component runs. before may be nil.
func (v *version) choose(fleet *view, before *version, running map[string]api.Sighting) {
	v.Choices = map[string]choice{}
	for name, component := range v.Spec.Components {
		if component.Program == nil {
			continue
		}
		candidates := component.Implementations
		if s, found := running[name]; found {
			candidates = likeliest(candidates, *component.Program, s.Member.Hosted)
		}
		chosen, err := implementation.Choose(candidates, fleet.site(v.Placement[name]).machine.Platform)
		c := choice{ID: chosen.ID, Key: chosen.Key, NIC: chosen.Interface}
		if old, ran := api.Value(before, version{}).Choices[name]; ran {
			if c.Resets = old.Resets; err != nil {
				c = old // it stays on a node that no longer suits it, and so stays as it is
			}
			if losesValue(before.Spec.Components[name].Program.PropertiesOf(old.Key), component.Program.PropertiesOf(c.Key)) {
				c.Resets++
			}
		}
		v.Choices[name] = c
	}
}

// likeliest keeps the implementations that could be what runs: a library, or a program.
func likeliest(all []api.Implementation, program api.Program, hosted bool) []api.Implementation {
	return slices.DeleteFunc(slices.Clone(all), func(i api.Implementation) bool { return program.Builds[i.Key].Shared != hosted })
}

func losesValue(was, is []api.Property) bool {
	hadValue := map[string]bool{}
	for _, old := range was {
		hadValue[old.ID] = hadValue[old.ID] || old.Value != nil
	}
	return slices.ContainsFunc(is, func(p api.Property) bool { return p.Value == nil && hadValue[p.ID] })
}

func (v *version) implementations() map[string]string {
	ids := map[string]string{}
	for name, c := range v.Choices {
		ids[name] = c.ID
	}
	return ids
}

func (v *version) bundle(component string) string {
	if c, chosen := v.Choices[component]; chosen {
		return v.Spec.SourceHashes[api.SourceKey(component, c.Key)]
	}
	return v.Spec.SourceHashes[api.ComponentName(component)]
}

// properties returns a REDHAWK component's, with the values that operators have set.
func (v *version) properties(component string) []api.Property {
	properties := slices.Clone(v.Spec.Components[component].Program.PropertiesOf(v.Choices[component].Key))
	for i, p := range properties {
		if value, tuned := v.Tuned[component][p.ID]; tuned {
			properties[i].Value = value
		}
	}
	return properties
}

// launch is nil for a component that has a command.
func (v *version) launch(component string) *api.Launch {
	program, c := v.Spec.Components[component].Program, v.Choices[component]
	if program == nil {
		return nil
	}
	l := &api.Launch{Program: *program, Code: program.Builds[c.Key].Code, NIC: c.NIC, Address: v.Nodes[v.Placement[component]].CORBAAddress}
	l.Properties, l.Builds, l.Watched, l.Operators = v.properties(component), nil, nil, nil
	return l
}

// withoutTunable drops the values that change without a restart.
func withoutTunable(l *api.Launch) *api.Launch {
	if l != nil {
		for i, p := range l.Properties {
			if p.Tunable {
				l.Properties[i].Value = nil
			}
		}
	}
	return l
}

// starts reports whether a REDHAWK component is to be started. As in REDHAWK, one
// without a start order never is; the assembly controller has been given one.
func (v *version) starts(component string) bool {
	c := v.Spec.Components[component]
	return v.Spec.IsStarted() && c.StartOrder != nil && c.Program.Resource
}
