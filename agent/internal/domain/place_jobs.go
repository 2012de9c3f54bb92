package domain

import (
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

// A throttled job is charged only while it has a slot. Placement first looks for room as
// if all jobs ran. Where there is none, it spreads the waiting ones by their number.

func hasThrottled(spec *api.WaveformSpec) bool {
	if spec != nil {
		for _, c := range spec.Components {
			if c.Throttled() {
				return true
			}
		}
	}
	return false
}

// relieved returns a unit in which the jobs that wait cost nothing, and whether all do.
func (v *view) relieved(unit placement.Unit, spec *api.WaveformSpec) (placement.Unit, bool) {
	w, waiting := v.d.waveforms.rows[spec.Name], 0
	unit.Members = slices.Clone(unit.Members)
	for i, m := range unit.Members {
		if spec.Component(m.Name).Throttled() && !w.charges(m.Name) {
			if v.costless[m.Needs] == nil {
				needs := *m.Needs
				needs.Demand = gpp.Component{Floor: new(gpp.Millicores(0))}
				v.costless[m.Needs] = &needs
			}
			unit.Members[i].Needs, unit.Members[i].Measured = v.costless[m.Needs], nil
			waiting++
		}
	}
	return unit, waiting == len(unit.Members)
}

// relieve lets the waiting jobs among a subject's units go to any node that could hold
// them if it were empty. One that no node could keeps its demand, and is refused for it.
func (v *view) relieve(units []placement.Unit, spec *api.WaveformSpec) {
	owners := map[*placement.Needs]*placement.Owner{}
	for i, unit := range units {
		light, wholly := v.relieved(unit, spec)
		if needs := unit.Members[0].Needs; wholly && len(unit.Members) == 1 && unit.Pin == "" && unit.Floor == nil {
			if owners[needs] == nil {
				owners[needs] = &placement.Owner{Name: unit.Owner.Name, Strategy: placement.Spread, Candidates: v.largeEnough(unit)}
			}
			if light.Owner = owners[needs]; len(light.Owner.Candidates) == 0 {
				continue
			}
		}
		units[i] = light
	}
}

func (v *view) largeEnough(unit placement.Unit) []string {
	var names []string
	for _, s := range v.sitesFor([]placement.Unit{unit}) {
		if capacity := s.capacity(true); capacity.Holds(unit.Charge(&placement.Node{Machine: s.machine, GPP: capacity}).Total()) {
			names = append(names, s.name)
		}
	}
	return names
}
