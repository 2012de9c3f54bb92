package schedule

import (
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// A throttled job is charged only while it has a slot. Placement first looks for room as
// if all jobs ran. Where there is none, it spreads the waiting ones by their number.

// withoutQueuedCharges returns a unit in which the jobs that wait cost nothing, and whether all do.
func (v *View) withoutQueuedCharges(unit placement.Unit, spec *api.WaveformSpec) (placement.Unit, bool) {
	w, waiting := v.sch.Waveforms.Rows[spec.Name], 0
	unit.Members = slices.Clone(unit.Members)
	for i, m := range unit.Members {
		if spec.Component(m.Name).Throttled() && (v.noneRun || !w.IsCharged(m.Name) && !v.sch.RunsAsOrphan(m.Home, spec.Name, m.Name)) {
			if v.costless[m.Needs] == nil {
				needs := *m.Needs
				needs.Demand = gpp.Component{Floor: new(gpp.Millicores(0))}
				v.costless[m.Needs] = &needs
			}
			unit.Members[i].Needs, unit.Members[i].Measured, unit.Members[i].MeasuredMB = v.costless[m.Needs], nil, 0
			waiting++
		}
	}
	return unit, waiting == len(unit.Members)
}

// relaxForQueuedJobs lets the waiting jobs among a subject's units go to any node that could hold
// them once other jobs have ended. One that no node could keeps its demand, and is refused for it.
func (v *View) relaxForQueuedJobs(units []placement.Unit, spec *api.WaveformSpec) {
	owners := map[*placement.Needs]*placement.Owner{}
	for i, unit := range units {
		light, wholly := v.withoutQueuedCharges(unit, spec)
		if unit.Pin == "" && unit.Floor == nil && !slices.EqualFunc(light.Members, unit.Members, func(a, b placement.Member) bool { return a.Needs == b.Needs }) {
			needs := unit.Members[0].Needs
			if owners[needs] == nil || len(unit.Members) > 1 {
				owners[needs] = &placement.Owner{Name: unit.Owner.Name, Strategy: placement.Spread, Candidates: v.largeEnough(unit, wholly)}
			}
			if len(owners[needs].Candidates) == 0 {
				continue
			}
			if wholly {
				light.Owner = owners[needs]
			}
		}
		units[i] = light
	}
}

// largeEnough returns the nodes that could hold the unit beside their other work, or else those
// that could if that went.
func (v *View) largeEnough(unit placement.Unit, beside bool) []string {
	var now, ever []string
	nodeInfos, _ := v.candidateNodes([]placement.Unit{unit})
	for _, s := range nodeInfos {
		capacity := s.Capacity(true)
		charge := unit.Charge(&placement.Node{Machine: s.Machine, GPP: capacity})
		if !capacity.Holds(charge.Total()) {
			continue
		}
		ever = append(ever, s.Name)
		if beside && capacity.Holds(v.ChargedWithoutJobs(s).Plus(charge).Total()) {
			now = append(now, s.Name)
		}
	}
	if len(now) > 0 {
		return now
	}
	return ever
}

// ChargedWithoutJobs sums the floors of what will still be on a node when all throttled jobs have ended.
func (v *View) ChargedWithoutJobs(s *state.NodeInfo) gpp.Ledger {
	idle := *v
	idle.ignoreLoad, idle.allRun, idle.noneRun = true, false, true
	return idle.Charged(s)
}
