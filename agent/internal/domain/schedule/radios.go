package schedule

import (
	"cmp"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/schedule/tuner"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// viewedRadio is an rh_radio as it is in a view. Unknown has the attributes that its plan does not know.
type viewedRadio struct {
	api.RadioSpec
	retired, planned bool
	unknown          api.Paths
}

// plainRadios returns the rh_radios of the view, by name.
func (v *View) plainRadios() map[string]viewedRadio {
	radios := map[string]viewedRadio{}
	for name, r := range v.sch.Radios.Rows {
		radios[name] = viewedRadio{RadioSpec: r.Spec, retired: r.Retired}
	}
	for name, m := range v.plan.radios {
		radio, exists := radios[name]
		if m.Radio != nil {
			radios[name] = viewedRadio{RadioSpec: *m.Radio, planned: true, unknown: m.Unknown}
		} else if exists {
			radio.retired = true
			radios[name] = radio
		}
	}
	return radios
}

// twinOf returns another radio that is not destroyed and may be the same hardware, or "".
func twinOf(spec api.RadioSpec, radios map[string]viewedRadio) (twin string) {
	for name, other := range radios {
		known := other.Args != "" && !other.retired
		if known && name != spec.Name && other.Node == spec.Node && api.SameHardware(other.Args, spec.Args) && (twin == "" || name < twin) {
			twin = name
		}
	}
	return twin
}

// offerOf describes an rh_radio to the solver, without its holders.
func (v *View) offerOf(r viewedRadio) tuner.Radio {
	facts := v.sch.RadioFacts(r.RadioSpec)
	radio := tuner.Radio{Name: r.Name, Node: r.Node, Args: r.Args, Tuners: facts.Tuners}
	switch {
	case r.retired:
		radio.Closed = "is destroyed"
	case slices.ContainsFunc(api.RadioDecidingPaths, r.unknown.Touch):
		radio.Tuners, radio.Undecided = nil, "has attributes that are not known until apply"
	case facts.Absent:
		radio.Closed = "is unplugged"
	case facts.Tuners != nil:
	case facts.ProbeError != "":
		radio.Closed = "could not be probed (" + facts.ProbeError + ")"
	case r.planned || v.Connected(v.NodeInfo(r.Node)):
		radio.Undecided = "has not been probed yet"
	default:
		radio.Closed = "has not been probed, as its node is not connected"
	}
	return radio
}

// offeredRadios returns the rh_radios and the devices of the view, without what waveforms hold of them.
func (v *View) offeredRadios() (radios []tuner.Radio) {
	plain := v.plainRadios()
	for _, r := range api.Sorted(plain) {
		// A destroyed radio gives way to a new resource for its hardware, and is forgotten once nobody holds it.
		if !r.retired || twinOf(r.RadioSpec, plain) == "" && len(maps.Collect(v.About(state.TopicUses(api.KindRadio, r.Name)))) > 0 {
			radios = append(radios, v.offerOf(r))
		}
	}
	radios = append(radios, v.deviceRadios()...)
	for i, radio := range radios {
		s := v.NodeInfo(radio.Node)
		radios[i].Reachable = s.Spec().CORBAAddress != nil
		// The state of a node keeps components off it, but would not keep those of other nodes from its devices.
		if radio.Device && radio.Closed == "" && (v.without[s.Name] || s.Agent != nil && s.Down()) {
			radios[i].Closed = "is on " + s.Name + ", which " + cmp.Or(v.leaving(s, true), "is down")
		}
	}
	return radios
}

// radios returns the offeredRadios with what all but the subjects hold of them.
func (v *View) radios(subjects []state.Workload) []tuner.Radio {
	radios, holds := v.offeredRadios(), []tuner.Hold(nil)
	if len(radios) == 0 {
		return nil
	}
	for _, h := range v.holdings(subjects) {
		holds = appendHolds(holds, h.name, h.Tuners(), api.Needs{Uses: h.uses})
	}
	addHolds(radios, holds)
	return radios
}

// DescribeRadios returns the status of the radios, and of the devices that have tuners or users.
func (v *View) DescribeRadios() (statuses []api.RadioStatus) {
	for _, radio := range v.radios(nil) {
		status := api.RadioStatus{Name: radio.Name, Node: radio.Node, Device: radio.Device, Args: radio.Args, Problem: cmp.Or(radio.Closed, radio.Undecided), Tuners: radio.Tuners}
		for _, hold := range radio.Held {
			// During a roll-out both versions may have the same grant.
			if holder := (api.TunerHolder{Holder: hold.Holder, TunerGrant: hold.TunerGrant}); !slices.Contains(status.Holders, holder) {
				status.Holders = append(status.Holders, holder)
			}
		}
		if !radio.Device || len(radio.Tuners)+len(radio.Held) > 0 {
			statuses = append(statuses, status)
		}
	}
	return statuses
}

func appendHolds(holds []tuner.Hold, holder string, grants []api.TunerGrant, needs api.Needs) []tuner.Hold {
	for _, grant := range grants {
		hold := tuner.Hold{Holder: holder, TunerGrant: grant}
		if grant.Uses {
			hold.AllocationID = needs.Use(grant.Request).AllocationID
		}
		holds = append(holds, hold)
	}
	return holds
}

// addHolds adds each hold to the radios that it is of.
func addHolds(radios []tuner.Radio, holds []tuner.Hold) {
	byName, byNode := map[string][]tuner.Hold{}, map[string][]tuner.Hold{}
	for _, hold := range holds {
		byName[hold.Radio] = append(byName[hold.Radio], hold)
		if !hold.Device {
			byNode[hold.Node] = append(byNode[hold.Node], hold)
		}
	}
	for i := range radios {
		radio := &radios[i]
		renamed := slices.DeleteFunc(slices.Clone(byNode[radio.Node]), func(h tuner.Hold) bool { return h.Radio == radio.Name })
		for _, hold := range slices.Concat(renamed, byName[radio.Name]) {
			if radio.Covers(hold.TunerGrant) {
				radio.Held = append(radio.Held, hold)
			}
		}
	}
}

// addRadios gives a problem the radios, if any unit asks for one.
func (v *View) addRadios(p *placement.Problem, workloads []state.Workload) {
	if !p.AsksForRadios() {
		return
	}
	p.Radios = v.radios(workloads)
	var kept []tuner.Hold
	for _, unit := range p.Units {
		for _, m := range unit.Members {
			waveform, _ := api.SplitQualified(m.Key)
			v.ruleOutDevices(waveform, m.Tuners)
			if m.KeepsTuners {
				spec := workloads[slices.IndexFunc(workloads, func(c state.Workload) bool { return c.Key() == unit.Owner.Name })].Waveform
				kept = appendHolds(kept, waveform+"/"+m.Name, m.HadTuners, spec.Component(m.Name).Needs)
			}
		}
	}
	addHolds(p.Radios, kept)
}

// ruleOutDevices gives each usesdevice among a waveform's requests the devices that its properties rule out.
func (v *View) ruleOutDevices(waveform string, requests []tuner.Request) {
	for i, request := range requests {
		if request.Uses && request.Unsuitable == nil {
			requests[i].Unsuitable = v.unsuitableDevices(waveform, request.DeviceUse)
		}
	}
}

// hashRadios combines the hashes of the rh_radios, if a workload asks for any.
func (v *View) hashRadios(spec api.Spec) (sum uint64) {
	if spec.Waveform == nil || !spec.Waveform.AsksForRadios() {
		return 0
	}
	for _, r := range v.plainRadios() {
		if !r.retired {
			sum ^= state.Hash64(r.RadioSpec)
		}
	}
	return sum
}

// servesAll reports whether a node has a radio for each of the requests that need one there, free or not.
func servesAll(node string, radios []tuner.Radio, requests []tuner.Request) bool {
	return !slices.ContainsFunc(requests, func(request tuner.Request) bool {
		return request.Collocated && !slices.ContainsFunc(radios, func(r tuner.Radio) bool { return r.Node == node && r.CouldServe(request) })
	})
}

// offersTuners reports whether a planned waveform is a device, or controls a tuner that others can listen to.
func offersTuners(m *state.Memo) bool {
	for _, holding := range m.Holdings {
		if slices.ContainsFunc(holding.Tuners(), func(grant api.TunerGrant) bool { return grant.Device && grant.Controls() }) {
			return true
		}
	}
	return m.Waveform != nil && m.Waveform.Kind() == api.KindDevice
}
