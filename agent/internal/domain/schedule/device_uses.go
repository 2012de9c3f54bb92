package schedule

import (
	"cmp"
	"fmt"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// This file has what a usesdevice asks for beside a tuner. The solver knows of that only as the devices that are unsuitable.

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

// ruleOutOverdrawn looks for devices whose capacity a waveform's usesdevices exceed together. It rules such a device out for
// the requests that came last, and reports whether there were any, so that the problem has to be solved again.
func (v *View) ruleOutOverdrawn(p placement.Problem, layouts map[string]state.Layout) (ruledOut bool) {
	asked := map[[2]string][]api.Property{} // by waveform and device
	// What a component holds already is counted first, so that it is a new request that gives way.
	for _, held := range []bool{true, false} {
		for _, unit := range p.Units {
			for _, m := range unit.Members {
				waveform, _ := api.SplitQualified(m.Key)
				for _, request := range m.Tuners {
					radio := request.RadioIn(layouts[unit.Owner.Name].Holdings[m.Name].Tuners())
					if !request.Uses || held != (request.RadioIn(m.HadTuners) == radio) {
						continue
					}
					properties, _ := property.Match(request.Wants, v.device(radio).Allocations) // It was granted, so it matches.
					key := [2]string{waveform, radio}
					together := slices.Concat(asked[key], properties)
					if shortage := v.shortage(radio, waveform, together); shortage != "" && request.Unsuitable[radio] == "" {
						request.Unsuitable[radio], ruledOut = shortage+" for all of the waveform's requests", true
					} else {
						asked[key] = together
					}
				}
			}
		}
	}
	return ruledOut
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
