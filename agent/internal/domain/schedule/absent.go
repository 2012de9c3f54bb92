package schedule

import (
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// Hardware that is absent is offered to nobody but its holder, which waits for it. A plan
// moves a holder that waits, or would have to, if there is other hardware for it.

// HasCheckedRadios reports whether the nodes have looked for their radios during a run.
func (sch *Scheduler) HasCheckedRadios(run string) bool { return sch.run(run).radiosChecked }

// NoteCheckedRadios records that they have.
func (sch *Scheduler) NoteCheckedRadios(run string) { sch.run(run).radiosChecked = true }

// keepable returns the layout whose hardware a subject may keep even if that is absent.
func (v *View) keepable(s Subject) state.Layout {
	if s.leavesAbsent {
		return s.Pins
	}
	old, _ := v.sch.replacedWorkload(s.Proposal)
	return state.Layout{Placement: old.Homes, Holdings: old.Had}
}

// withheldDevices returns the sorted paths that a node lacks, and that none of the subjects may keep.
func (v *View) withheldDevices(node *state.NodeInfo, subjects []Subject) []string {
	absent := node.Facts().AbsentDevices
	if len(absent) == 0 {
		return nil
	}
	kept := map[string]bool{}
	for _, s := range subjects {
		at := v.keepable(s)
		for part, holding := range at.Holdings {
			for _, grant := range holding {
				for _, path := range grant.Devices {
					kept[path] = kept[path] || at.Placement[part] == node.Name
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(absent), func(path string) bool { return kept[path] })
}

// partsOnAbsent returns, in order, the parts to which a layout gives hardware that is absent.
func (v *View) partsOnAbsent(at state.Layout) (parts []string) {
	for part, holding := range at.Holdings {
		if v.NodeInfo(at.Placement[part]).AbsentHardware(holding) != "" {
			parts = append(parts, part)
		}
	}
	slices.Sort(parts)
	return parts
}

// leaveAbsent returns a layout in which parts have given up absent hardware, as far as there is other
// hardware for them. All other parts stay as they are.
func (pl *planner) leaveAbsent(from state.Layout) state.Layout {
	parts := slices.DeleteFunc(pl.view.partsOnAbsent(from), pl.staysAsItIs)
	// If there is too little for all, half of them are tried, and so on. A later plan moves more.
	for ; len(parts) > 0; parts = parts[:len(parts)/2] {
		s := Subject{Proposal: pl.Proposal, Pins: state.Layout{Placement: maps.Clone(from.Placement), Holdings: maps.Clone(from.Holdings)}, pinsAllReplicas: true, leavesAbsent: true}
		for _, part := range parts {
			delete(s.Pins.Holdings, part)
			if !pl.Waveform.Component(part).IsPerNode() {
				delete(s.Pins.Placement, part)
			}
		}
		layouts, m := pl.view.Solve(s)
		if m == nil {
			return layouts[pl.workload.Key()]
		}
	}
	return from
}

// staysAsItIs reports whether a part has no launch ahead of it: it has a process or has
// ended for good, and its configuration is the same. Other hardware would restart it.
func (pl *planner) staysAsItIs(part string) bool {
	current := pl.sch.recordedVersion(pl.Proposal)
	if current == nil || len(pl.sch.OrphansOf(pl.Name)) > 0 {
		return true // What runs is not on record.
	}
	in, name := pl.sch.Waveforms.Rows[pl.Name].InstanceOf(current, part), api.ComponentName(part)
	if in == nil || !in.WasLaunched() || !sameComponent(&current.Spec, pl.Waveform, name) {
		return false
	}
	return in.Policy.Restart == api.RestartNever || in.Status.State != api.StateWaiting && in.Status.State != api.StateFailed
}

// sameComponent reports whether two specs give a component the same settings and files.
func sameComponent(a, b *api.WaveformSpec, name string) bool {
	was, is := a.Components[name], b.Components[name]
	was.Source, is.Source = nil, nil // The path differs between checkouts.
	return state.SameJSON(was, is) && a.SourceHashes[name] == b.SourceHashes[name]
}
