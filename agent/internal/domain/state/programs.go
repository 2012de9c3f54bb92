package state

import (
	"slices"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// Implementations returns the id of the chosen implementation of each REDHAWK component.
func (v *Version) Implementations() map[string]string {
	ids := map[string]string{}
	for name, c := range v.Choices {
		ids[name] = c.ID
	}
	return ids
}

// Bundle returns the hash of a component's files, or "".
func (v *Version) Bundle(component string) string {
	if c, chosen := v.Choices[component]; chosen {
		return v.Spec.SourceHashes[api.SourceKey(component, c.Key)]
	}
	return v.Spec.SourceHashes[api.ComponentName(component)]
}

// Properties returns a REDHAWK component's, with the values that operators have set.
func (v *Version) Properties(component string) []api.Property {
	properties := slices.Clone(v.Spec.Components[component].Program.PropertiesOf(v.Choices[component].Key))
	for i, p := range properties {
		if value, tuned := v.Tuned[component][p.ID]; tuned {
			properties[i].Value = value
		}
	}
	return properties
}

// Launch returns how a REDHAWK component is launched, or nil for a component that has a command.
func (v *Version) Launch(component string) *model.Launch {
	program, c := v.Spec.Components[component].Program, v.Choices[component]
	if program == nil {
		return nil
	}
	l := &model.Launch{Program: *program, Code: program.Builds[c.Key].Code, NIC: c.NIC, Address: v.Nodes[v.Placement[component]].CORBAAddress}
	l.Properties, l.Builds, l.Watched, l.Operators = v.Properties(component), nil, nil, nil
	if d, isDevice := v.Spec.Devices()[component]; isDevice {
		l.Device = &model.Device{Service: d.Service, Parent: d.Parent}
	}
	return l
}

// Starts reports whether a part is to be started. As in REDHAWK, a component of a SAD
// without a start order never is; the assembly controller has been given one.
func (v *Version) Starts(part string) bool {
	if started, switched := v.Switched[part]; switched {
		return started
	}
	c := v.Spec.Component(part)
	return v.Spec.IsStarted() && (!c.SpeaksCORBA() || c.StartOrder != nil && c.Program.Resource)
}
