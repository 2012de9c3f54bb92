package schedule

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-rh/agent/internal/domain/schedule/tuner"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// offeredDevice is one device or service of an rh_device.
type offeredDevice struct {
	api.Device
	radio, component string
	in               *state.Allocation
}

// offeredDevices lists those of the view, planned ones too, in the order of their names.
func (v *View) offeredDevices() (devices []offeredDevice) {
	for _, allocations := range api.Sorted(maps.Collect(v.About(state.TopicDevices))) {
		in := allocations[len(allocations)-1]
		for component, d := range api.Sorted(in.Waveform.Devices()) {
			devices = append(devices, offeredDevice{d, state.DeviceRadio(*in.Waveform, component), component, in})
		}
	}
	return devices
}

// device returns one by its state.DeviceRadio name, or the zero value.
func (v *View) device(radio string) api.Device {
	name, _ := state.SplitDeviceRadio(radio)
	if in := v.latest(api.KindWaveform, name); in != nil {
		return in.Waveform.Devices()[state.DeviceIn(*in.Waveform, radio)]
	}
	return api.Device{}
}

// usersOfDevice returns the waveforms that may have a grant on a device, other than the one that is named.
func (v *View) usersOfDevice(radio, except string) (users []*state.Allocation) {
	name, _ := state.SplitDeviceRadio(radio)
	for _, allocations := range api.Sorted(maps.Collect(v.About(state.TopicUses(api.KindDevice, name)))) {
		if last := allocations[len(allocations)-1]; last.Name() != except {
			users = append(users, last)
		}
	}
	return users
}

// deviceRadios describes each device to the solver. Held has only what the domain did not allocate.
func (v *View) deviceRadios() (radios []tuner.Radio) {
	for _, d := range v.offeredDevices() {
		if d.Service {
			continue
		}
		radio := tuner.Radio{Name: d.radio, Node: d.in.Placement[d.component], Device: true}
		radio.Tuners, radio.Held = v.deviceTuners(d.radio)
		in := v.sch.DeviceInstance(d.radio)
		switch {
		case in != nil && in.Status.State.Over():
			radio.Closed = "has failed"
		case radio.Node == "":
			radio.Undecided = "has no node yet"
		case property.IsFrontend(d.Device) && radio.Tuners == nil && (in == nil || in.Status.State != api.StateRunning):
			radio.Undecided = "has not reported its tuners yet, and its rh_device declares none"
		}
		radios = append(radios, radio)
	}
	return radios
}

// deviceTuners returns a device's tuners by name, and the allocations on them that others have made.
// Until it has reported, it has those that are declared, if any.
func (v *View) deviceTuners(radio string) (tuners map[string]api.Tuner, outsiders []tuner.Hold) {
	report := v.sch.ReportOf(v.sch.DeviceInstance(radio))
	statuses := withDeclared(report.Tuners[""], v.device(radio).Tuners)
	if statuses == nil {
		return nil, nil
	}
	ordered, ours := v.sch.AllocationsOn(radio), map[string]bool{}
	for _, a := range ordered {
		ours[a.TunerID] = a.Tuner != ""
	}
	for _, status := range report.Allocations {
		// One that a waveform is just releasing is still counted by its grant. So is that of a waveform which a restore has forgotten.
		hasGrant := v.sch.Waveforms.Rows[status.Waveform] != nil || len(v.sch.OrphansOf(status.Waveform)) > 0
		if _, isOrdered := ours[status.TunerID]; !isOrdered && hasGrant {
			ours[status.TunerID] = true
		}
	}
	tuners = map[string]api.Tuner{}
	for i, number := range tunerNumbers(statuses, ordered) {
		status, name := statuses[i], strconv.Itoa(number)
		status.Channel = new(int64(number))
		tuners[name] = status.Tuner
		for n, id := range status.AllocationIDs {
			// A tap only listens for a while, and must not stand in the way of a plan.
			if !ours[id] && !strings.HasPrefix(id, api.TapPrefix) {
				grant := api.TunerGrant{Request: id, Radio: radio, Device: true, Tuner: name, Listens: n > 0, TunerSettings: status.TunerSettings}
				outsiders = append(outsiders, tuner.Hold{Holder: unplannedHolder(id, ordered), TunerGrant: grant, AllocationID: id})
			}
		}
	}
	return tuners, outsiders
}

// withDeclared lays declared tuners over those of a device's report, which may be nil. A report decides how many there are.
func withDeclared(reported []api.TunerStatus, declared []api.Tuner) []api.TunerStatus {
	statuses := slices.Clone(reported)
	for i, t := range declared {
		switch {
		case reported == nil:
			statuses = append(statuses, api.TunerStatus{Tuner: t})
		case i < len(reported):
			statuses[i].Tuner = t.Over(reported[i].Tuner)
		}
	}
	return statuses
}

// unplannedHolder names the holder of an allocation that no plan has granted: a component that asked by itself, or an outsider.
func unplannedHolder(id string, ordered []state.DeviceAllocation) string {
	for _, a := range ordered {
		if a.TunerID == id && a.Owner != "" {
			return a.Waveform + "/" + a.Part
		}
	}
	return "allocation " + api.Printable(id)
}

// tunerNumbers returns the number of each of a device's tuners, which is both its name and its channel. The device may have put
// an allocation on another tuner than the plan counted on. Those two then swap their numbers, so that the grant stays true.
func tunerNumbers(statuses []api.TunerStatus, ordered []state.DeviceAllocation) (numbers []int) {
	for i := range statuses {
		numbers = append(numbers, i)
	}
	for _, a := range ordered {
		actual := slices.IndexFunc(statuses, func(s api.TunerStatus) bool { return slices.Index(s.AllocationIDs, a.TunerID) == 0 })
		planned := slices.IndexFunc(numbers, func(number int) bool { return strconv.Itoa(number) == a.Tuner })
		if actual >= 0 && planned >= 0 {
			numbers[actual], numbers[planned] = numbers[planned], numbers[actual]
		}
	}
	return numbers
}
