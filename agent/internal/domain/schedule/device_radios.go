package schedule

import (
	"cmp"
	"fmt"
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
		isFrontend := slices.ContainsFunc(d.Allocations, func(p api.AllocationProperty) bool { return p.ID == property.TunerAllocationID })
		switch {
		case in != nil && in.Status.State.Over():
			radio.Closed = "has failed"
		case radio.Node == "":
			radio.Undecided = "has no node yet"
		case isFrontend && radio.Tuners == nil && (in == nil || in.Status.State != api.StateRunning):
			radio.Undecided = "has not told its tuners yet"
		}
		radios = append(radios, radio)
	}
	return radios
}

// deviceTuners returns a device's tuners by name, and the allocations on them that others have made. Both are nil until it has reported.
func (v *View) deviceTuners(radio string) (tuners map[string]api.Tuner, outsiders []tuner.Hold) {
	report := v.sch.ReportOf(v.sch.DeviceInstance(radio))
	if report.Tuners[""] == nil {
		return nil, nil
	}
	ordered, ours := v.sch.AllocationsOn(radio), map[string]bool{}
	for _, a := range ordered {
		ours[a.TunerID] = a.Tuner != ""
	}
	for _, status := range report.Allocations {
		// One that a waveform is just releasing is still counted by its grant.
		if _, isOrdered := ours[status.TunerID]; !isOrdered && v.sch.Waveforms.Rows[status.Waveform] != nil {
			ours[status.TunerID] = true
		}
	}
	tuners = map[string]api.Tuner{}
	for i, name := range tunerNames(report.Tuners[""], ordered) {
		status := report.Tuners[""][i]
		// The channel goes with the name, or a plan would show a change after two tuners have swapped names.
		channel, _ := strconv.ParseInt(name, 10, 64)
		status.Channel = &channel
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

// unplannedHolder names the holder of an allocation that no plan has granted: a component that asked by itself, or an outsider.
func unplannedHolder(id string, ordered []state.DeviceAllocation) string {
	for _, a := range ordered {
		if a.TunerID == id && a.Owner != "" {
			return a.Waveform + "/" + a.Part
		}
	}
	return "allocation " + api.Printable(id)
}

// tunerNames numbers a device's tuners. The device may have put an allocation on another tuner than
// the plan counted on, and those two then swap their names, so that the grant stays true.
func tunerNames(statuses []api.TunerStatus, ordered []state.DeviceAllocation) (names []string) {
	for i := range statuses {
		names = append(names, strconv.Itoa(i))
	}
	for _, a := range ordered {
		actual := slices.IndexFunc(statuses, func(s api.TunerStatus) bool { return slices.Index(s.AllocationIDs, a.TunerID) == 0 })
		if planned := slices.Index(names, a.Tuner); actual >= 0 && planned >= 0 {
			names[actual], names[planned] = names[planned], names[actual]
		}
	}
	return names
}

// unsuitableDevices says why, for each device that the properties of a waveform's request rule out.
func (v *View) unsuitableDevices(waveform string, use api.DeviceUse) map[string]string {
	reasons := map[string]string{}
	for _, d := range v.offeredDevices() {
		name, _ := state.SplitDeviceRadio(d.radio)
		properties, err := property.Match(use.Wants, d.Allocations)
		switch {
		case use.Radio != "" && use.Radio != name && use.Radio != d.radio:
			reasons[d.radio] = "is not " + use.Radio
		case err != nil:
			reasons[d.radio] = err.Error()
		default:
			if shortage := v.shortage(d.radio, waveform, properties); shortage != "" {
				reasons[d.radio] = shortage
			}
		}
	}
	return reasons
}

// shortage says which of a device's capacities is too small for a waveform's properties, or returns "".
// A capacity is counted if its PRF or its configuration gives it a value above zero. Any other is left to the device.
func (v *View) shortage(radio, waveform string, properties []api.Property) string {
	for _, offered := range v.device(radio).Allocations {
		total, _ := property.Amount(offered.Property)
		needed := sumOf(properties, offered.ID)
		if total <= 0 || needed == 0 {
			continue
		}
		free, holders := total, map[string]bool{}
		for _, other := range v.usersOfDevice(radio, waveform) {
			if held := sumOf(v.askedOf(radio, *other.Waveform, other.Holdings), offered.ID); held > 0 {
				free, holders[other.Name()] = free-held, true
			}
		}
		for _, a := range v.sch.AllocationsOn(radio) {
			if held := sumOf(a.Properties, offered.ID); held > 0 && a.Owner != "" && a.Waveform != waveform {
				free, holders[a.Waveform] = free-held, true
			}
		}
		// Fractions such as 0.1 do not add up exactly.
		if needed > free+total*1e-9 {
			shortage := fmt.Sprintf("has %.9g of %.9g %s free, and not %.9g", max(free, 0), total, cmp.Or(offered.Name, offered.ID), needed)
			if len(holders) > 0 {
				shortage += " (held by " + state.JoinKeys(holders) + ")"
			}
			return shortage
		}
	}
	return ""
}

func sumOf(properties []api.Property, id string) (sum float64) {
	for _, p := range properties {
		if amount, ok := property.Amount(p); ok && p.ID == id {
			sum += amount
		}
	}
	return sum
}

// askedOf returns the external properties of all of a waveform's usesdevices that were granted a device.
func (v *View) askedOf(radio string, spec api.WaveformSpec, holdings api.Holdings) (asked []api.Property) {
	for part, holding := range api.Sorted(holdings) {
		for _, grant := range holding.Tuners() {
			if grant.Radio == radio {
				properties, _ := property.Match(useOf(spec, part, grant).Wants, v.device(radio).Allocations) // One that no longer matches counts for nothing.
				asked = append(asked, properties...)
			}
		}
	}
	return asked
}

// checkDeviceUses refuses what the solver does not look at: capacities that a waveform's requests
// only exceed together, an allocation id that is taken, and a connection to a radio that has no ports.
func (v *View) checkDeviceUses(spec api.WaveformSpec, holdings api.Holdings) *api.Error {
	for part, holding := range api.Sorted(holdings) {
		for _, grant := range holding.Tuners() {
			use := useOf(spec, part, grant)
			key := api.RequestKey(part, use)
			if !grant.Device {
				if slices.ContainsFunc(spec.Links(), func(l api.Link) bool { return l.Uses.Request == key || l.Provides.Request == key }) {
					return api.Errorf(api.CodeNoFit, "A connection names the tuner %s, which gets %s. That is an rh_radio, and has no ports. Set radio to an rh_device.", key, grant.Radio).At("connections")
				}
				continue
			}
			if shortage := v.shortage(grant.Radio, spec.Name, v.askedOf(grant.Radio, spec, holdings)); shortage != "" {
				return api.Errorf(api.CodeNoFit, "The usesdevices of waveform %s do not fit together: %s %s.", spec.Name, grant.Radio, shortage).At("sad_file")
			}
			if holder := v.holderOfID(grant.Radio, use.AllocationID, spec.Name); holder != "" {
				return api.Errorf(api.CodeExists, "Waveform %s has the allocation id %.80q on %s already.", holder, use.AllocationID, grant.Radio).At("uses_devices", key)
			}
		}
	}
	return nil
}

// holderOfID returns another waveform that has an allocation id on a device, or "".
func (v *View) holderOfID(radio, id, except string) string {
	for _, other := range v.usersOfDevice(radio, except) {
		for part, holding := range other.Holdings {
			if slices.ContainsFunc(holding.Tuners(), func(g api.TunerGrant) bool {
				return id != "" && g.Radio == radio && useOf(*other.Waveform, part, g).AllocationID == id
			}) {
				return other.Name()
			}
		}
	}
	return ""
}

// FindService returns the rh_device and the component of the first service that an end stands for. Both are empty if there is none.
func (v *View) FindService(end api.End) (name, component string) {
	if !end.IsService() {
		return "", ""
	}
	for _, d := range v.offeredDevices() {
		if d.Service && (end.Service != "" && d.Label == end.Service || d.Supports(end.ServiceType)) {
			return d.in.Name(), d.component
		}
	}
	return "", ""
}

// nodeOfService is "" while that is undecided.
func (v *View) nodeOfService(end api.End) (string, error) {
	name, component := v.FindService(end)
	if name == "" {
		return "", fmt.Errorf("no rh_device is a service with the name or the interface %.80q. If it is in this configuration, "+
			"put it in depends_on, so that it is planned first. Otherwise give it in bindings, or skip it", end.Service+end.ServiceType)
	}
	return v.latest(api.KindWaveform, name).Placement[component], nil
}
