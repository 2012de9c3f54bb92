package starter

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/assembly"
	"terraform-provider-rh/internal/profile"
)

// addDCDDevices writes an rh_device for the devices and services of a DCD, if it has any. node is the label of its rh_node.
func (w *writer) addDCDDevices(file, node string) {
	devices, err := profile.ReadDevices(w.SDRRoot, file, nil)
	switch {
	case err != nil:
		// The rh_node is of use without them.
		w.blocks = append(w.blocks, comment("Mend this before an rh_device can run the devices and services of that DCD: "+err.Error()))
	case len(devices.Components) > 0:
		written := api.DeviceSpec{DCDFile: new(w.locate(file, "dev", devices.Path)), Skip: slices.DeleteFunc(assembly.OutsideOf(devices), devices.HasChannel)}
		w.addDevice(written, cmp.Or(devices.Name, "devices"), node,
			comment("This launches the DCD's devices and services. Stop their DeviceManager first, or import them as rh-agent discover shows."))
	}
}

// addSPD writes an rh_device for one device or service, on the first node.
func (w *writer) addSPD(file string) error {
	device, err := profile.ReadDevice(w.SDRRoot, file)
	if err != nil {
		return err
	}
	node, remark := "NAME", comment("Name the rh_node that has the hardware.")
	if len(w.nodes) > 0 {
		node, remark = slices.Sorted(maps.Keys(w.nodes))[0], ""
	}
	w.addDevice(api.DeviceSpec{SPDFile: new(w.locate(file, "dev", device.Path))}, cmp.Or(device.Name, "device"), node, remark)
	return nil
}

func (w *writer) addDevice(written api.DeviceSpec, wanted, node, remarks string) {
	label, name := claim(w.waveforms, wanted) // Devices and waveforms cannot share a name.
	written.Name, w.devices = name, append(w.devices, "rh_device."+label)
	expanded := assembly.Expand(api.Spec{Device: &written}, nil, w.SDRRoot)
	values := settable(api.Value(expanded.Spec.Waveform, api.WaveformSpec{}).Components)
	if written.SPDFile != nil {
		values, _ = cmp.Or(values[api.LoneDevice], values[api.LoneService]).(map[string]any)
	}
	w.addResource(remarks+refusals(expanded), api.KindDevice, label,
		fmt.Sprintf("name = %s\nnode = rh_node.%s.name\n%s = %s\n", quoted(name), node, written.FileAttribute(), quoted(*cmp.Or(written.SPDFile, written.DCDFile))),
		outside(written.Skip), properties(values))
}

// afterDevices makes a waveform that uses devices or services wait for those that were written.
func (w *writer) afterDevices() string {
	return comment("Its devices and services must be planned first.") + "depends_on = [" + strings.Join(w.devices, ", ") + "]\n"
}

// servedByDevices returns the names of what a SAD leaves to the domain's devices and services.
func servedByDevices(sad *profile.Waveform) map[string]bool {
	served := map[string]bool{}
	for _, device := range sad.UsesDevices {
		served[device.ID] = true
	}
	for _, c := range sad.Connections {
		for _, end := range []profile.End{c.Uses, c.Provides} {
			if end.IsService() {
				served[end.Outside] = true
			}
		}
	}
	return served
}
