package assembly

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/profile"
	"terraform-provider-rh/internal/property"
)

// readDevices reads the files that an rh_device names.
func readDevices(spec api.DeviceSpec, sdrroot string) (*profile.Waveform, error) {
	if spec.DCDFile != nil {
		return profile.ReadDevices(sdrroot, *spec.DCDFile, spec.Skip)
	}
	return profile.ReadDevice(sdrroot, *spec.SPDFile)
}

// expandDevice turns an rh_device into its workload. It writes the configuration as that of a
// waveform, and assembles it with the devices in place of a SAD's components.
func (r *Result) expandDevice(written api.Spec, sdrroot string) {
	spec, file := *written.Device, api.Path{written.Device.FileAttribute()}
	devices, err := readDevices(spec, sdrroot)
	if err != nil {
		r.fail(file, "%v", err)
		return
	}
	if len(devices.Components) == 0 {
		r.fail(file, "%s has no device or service to run. Its GPP is for the dcd_file of an rh_node", devices.File)
		return
	}
	read := essence(*devices)
	r.remark(devices.Remarks)

	a := newAssembler(r, devices, api.WaveformSpec{}, nil)
	r.Unknown = spec.WaveformPaths(r.Unknown, keys(a.instances)...)
	a.unknown = r.Unknown
	a.written = a.asWaveform(spec)
	a.spec = a.written
	r.Spec = api.Spec{Waveform: a.assemble()}
	r.Spec.Origin = origin(written, read, a.told())
	a.addDevices(spec)
	for i, problem := range r.Problems {
		r.Problems[i] = api.Problem{Path: api.DevicePath(problem.Path), Message: strings.Replace(problem.Message, "the SAD", "the "+file[0], 1)}
		if problem.Path[0] == "sad_file" {
			r.Problems[i].Path = file
		}
	}
}

// asWaveform returns what a user would write for the same effect if the devices were a SAD's components.
func (a *assembler) asWaveform(spec api.DeviceSpec) api.WaveformSpec {
	lone := a.sad.Controller // It is empty for a DCD.
	// Devices and services ignore SIGINT.
	spec.StopSignal = cmp.Or(spec.StopSignal, new("SIGTERM"))
	if lone != "" {
		spec.StartOrder = cmp.Or(spec.StartOrder, new(int64(math.MaxInt32)))
	}
	w := spec.Waveform(keys(a.instances)...)
	w.Bindings = spec.Bindings
	w.Skip = slices.DeleteFunc(slices.Clone(spec.Skip), func(name string) bool { return slices.Contains(a.sad.Skipped, name) })

	w.Properties = map[string]map[string]json.RawMessage{}
	if lone != "" {
		w.Properties[lone] = spec.Properties
	} else {
		for name, given := range api.Sorted(spec.Properties) {
			var values map[string]json.RawMessage
			err := json.Unmarshal(given, &values)
			if err != nil || a.instances[name] == nil {
				a.fail(api.Path{"properties", name}, "beside dcd_file, give the values by device and then by property, as in { %s = { gain = 3 } }. The devices are %q",
					keys(a.instances)[0], keys(a.instances))
				continue
			}
			w.Properties[name] = values
		}
	}

	w.OperatorProperties = map[string][]string{}
	for _, name := range spec.OperatorProperties {
		component, id := lone, name
		if lone == "" {
			component, id, _ = strings.Cut(name, ".")
		}
		if name != "" { // It is not known yet.
			w.OperatorProperties[component] = append(w.OperatorProperties[component], id)
		}
	}

	// A lone device's ports are written by their names alone.
	own := func(end string) string {
		if lone == "" || strings.ContainsAny(end, ":/") || end == lone || strings.HasPrefix(end, lone+".") {
			return end
		}
		return lone + "." + end
	}
	w.Connections = map[string]api.Connection{}
	for name, c := range spec.Connections {
		c.From, c.To = own(c.From), own(c.To)
		w.Connections[name] = c
	}
	return w
}

// addDevices marks the components as devices, and makes each of them and each of their ports external.
func (a *assembler) addDevices(spec api.DeviceSpec) {
	assembly := a.spec.Assembly
	assembly.Devices = map[string]api.Device{}
	for name, instance := range api.Sorted(a.instances) {
		program, d := a.spec.Components[name].Program, instance.Device
		device := api.Device{Service: d.Service, Interfaces: d.Interfaces, Parent: api.End{Component: a.names[d.Parent]}}
		if spec.SPDFile != nil {
			program.ID, program.NameBinding = api.Value(spec.Identifier, spec.Name), api.Value(spec.Label, spec.Name)
			device.Parent = a.parentOf(spec)
		}
		program.ID = deviceID(program.ID, program.NameBinding, d)
		device.Label = program.NameBinding
		for _, p := range program.Properties {
			if d.Allocates(p.ID) {
				device.Allocations = append(device.Allocations, api.AllocationProperty{Property: p, Action: d.Actions[p.ID]})
				a.awaitValue(name, p)
			}
		}
		assembly.Devices[name] = device
	}
	a.addTuners(spec)
	for name, instance := range api.Sorted(a.instances) {
		for _, port := range append([]profile.Port{{}}, instance.Ports...) {
			assembly.Ports[a.spec.DeviceEnd(name, port.Name).Port] = api.End{Component: name, Port: port.Name}
		}
	}
	for _, name := range keys(a.spec.Connections) {
		a.fail(api.Path{"connections", name}, "neither end is a port of one of the devices %q", keys(a.instances))
	}
}

// addTuners gives each device the tuners that are declared for it.
func (a *assembler) addTuners(spec api.DeviceSpec) {
	devices := a.spec.Assembly.Devices
	if a.unknown.Touch(api.Path{"components", keys(devices)[0], "tuners"}) {
		return
	}
	for i, t := range spec.Tuners {
		at, name := api.Path{"tuners", strconv.Itoa(i)}, api.Value(t.Device, a.sad.Controller)
		device, exists := devices[name]
		switch {
		case spec.SPDFile != nil && t.Device != nil:
			a.fail(at.To("device"), "this goes with dcd_file")
		case !exists:
			a.fail(at.To("device"), "beside dcd_file, say which of the devices %q has the tuner", keys(devices))
		case !property.IsFrontend(device):
			a.fail(at, "its PRF has no %s, so it takes no requests for tuners", property.TunerAllocationID)
		default:
			device.Tuners = append(device.Tuners, t.Tuner)
			devices[name] = device
		}
	}
}

// deviceID returns what a running device or service is known by. A service is told only its name.
func deviceID(id, label string, d *profile.Device) string {
	if d.Service {
		return label
	}
	return id
}

// awaitValue leaves the placement to the apply if the value of an allocation property is not known until then.
func (a *assembler) awaitValue(component string, p api.Property) {
	if a.unknown.Touch(api.Path{"properties", component, p.ID}) || a.unknown.Touch(api.Path{"properties", component, p.Name}) {
		a.Unknown = append(a.Unknown, api.Path{"sad_file"})
	}
}

// parentOf reads parent, which is the name of an rh_device, or "NAME/DEVICE" for one of a DCD.
func (a *assembler) parentOf(spec api.DeviceSpec) api.End {
	if spec.Parent == nil {
		return api.End{}
	}
	name, device, _ := strings.Cut(*spec.Parent, "/")
	switch {
	case a.sad.Controller == api.LoneService:
		a.fail(api.Path{"parent"}, "a service cannot be a part of a device")
	case !api.ValidName(name) || name == spec.Name:
		a.fail(api.Path{"parent"}, `%.80q is not the name of another rh_device, or "NAME/DEVICE" for a device of its dcd_file`, *spec.Parent)
	}
	return api.End{Waveform: name, Port: cmp.Or(device, api.LoneDevice)}
}
