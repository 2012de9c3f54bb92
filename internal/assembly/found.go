package assembly

import (
	"encoding/json"
	"fmt"
	"slices"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/profile"
	"terraform-provider-rh/internal/property"
)

// AsFound returns what a user would write for something that runs already, and its
// components by the names that they have there.
func AsFound(found api.Found, sdrroot string) (api.Spec, map[string]api.Sighting, error) {
	if found.Kind() == api.KindDevice {
		device, running, err := devicesAsFound(found, sdrroot)
		return api.Spec{Device: &device}, running, err
	}
	waveform, running, err := waveformAsFound(found, sdrroot)
	return api.Spec{Waveform: &waveform}, running, err
}

// devicesAsFound skips what the DCD has and does not run.
func devicesAsFound(found api.Found, sdrroot string) (api.DeviceSpec, map[string]api.Sighting, error) {
	w := found.Waveform
	spec := api.DeviceSpec{Name: w.Name, Node: w.Nodes[0], DCDFile: w.SADFile, Started: w.Started}
	if len(w.Nodes) > 1 {
		return spec, nil, fmt.Errorf("DeviceManagers with that label run on the nodes %q", w.Nodes)
	}
	dcd, err := readDevices(spec, sdrroot)
	if err != nil {
		return spec, nil, fmt.Errorf("%w\n\nThe provider's sdrroot must hold the files that the DeviceManager was launched from", err)
	}
	running := map[string]api.Sighting{}
	for name, instance := range api.Sorted(newAssembler(&Result{}, dcd, w, nil).instances) {
		s, runs := found.Components[deviceID(instance.ID, instance.NameBinding, instance.Device)]
		if runs {
			running[name] = s
		} else {
			spec.Skip = append(spec.Skip, instance.NameBinding)
		}
	}
	dcd, err = readDevices(spec, sdrroot)
	if err == nil {
		spec.Skip = append(spec.Skip, OutsideOf(dcd)...)
	}
	return spec, running, err
}

func waveformAsFound(found api.Found, sdrroot string) (api.WaveformSpec, map[string]api.Sighting, error) {
	spec := found.Waveform
	if spec.SADFile == nil {
		return spec, found.Components, nil
	}
	sad, err := profile.ReadSAD(sdrroot, *spec.SADFile)
	if err != nil {
		return spec, nil, fmt.Errorf("%w\n\nThe provider's sdrroot must hold the files that the application was launched from", err)
	}
	a, running := newAssembler(&Result{}, sad, spec, nil), map[string]api.Sighting{}
	for name, instance := range a.instances {
		s, runs := found.Components[instance.ID]
		if !runs || len(a.instances) != len(found.Components) {
			return spec, nil, fmt.Errorf("%s has the components %q, and the running application %q", sad.File, keys(a.names), keys(found.Components))
		}
		running[name] = s
		if len(launchOverrides(instance, s.Member.Arguments)) > 0 {
			if spec.Properties == nil {
				spec.Properties = map[string]map[string]json.RawMessage{}
			}
			spec.Properties[name] = launchOverrides(instance, s.Member.Arguments)
		}
	}
	spec.Skip = OutsideOf(sad)
	return spec, running, nil
}

// launchOverrides returns the values on a command line that are not the profiles'
// and that only a restart can change.
func launchOverrides(instance *profile.Component, arguments map[string]string) map[string]json.RawMessage {
	overrides := map[string]json.RawMessage{}
	for _, p := range deliverable(instance, instance.Properties) {
		if text, given := arguments[p.ID]; given && p.OnCommandLine && !p.Tunable && (text != "" || p.Value != nil) {
			if value, err := property.Parse(p, text); err == nil && (p.Value == nil || !sameArgument(p, value)) {
				overrides[p.ID] = value
			}
		}
	}
	return overrides
}

// sameArgument allows for the six digits in which a domain writes a fraction.
func sameArgument(p api.Property, value json.RawMessage) bool {
	var own, given float64
	if (p.Type == "float" || p.Type == "double") && json.Unmarshal(p.Value, &own) == nil && json.Unmarshal(value, &given) == nil {
		return fmt.Sprintf("%.6g", own) == fmt.Sprintf("%.6g", given)
	}
	return property.Equal(p, value)
}

// OutsideOf returns the names of all that a SAD leaves to its domain, or nil.
func OutsideOf(sad *profile.Waveform) []string {
	var names []string
	for _, device := range sad.UsesDevices {
		names = append(names, device.ID)
	}
	for _, c := range sad.Connections {
		for _, end := range []profile.End{c.Uses, c.Provides} {
			if end.Outside != "" && end.Reference == "" {
				names = append(names, end.Outside)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
