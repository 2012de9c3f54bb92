package schedule

import (
	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// keepStrandedParts looks for a placement that moves all it can off a node which is being left, and leaves
// there only what can run nowhere else. It reports whether it found one.
func (pl *planner) keepStrandedParts() bool {
	if pl.view.leavers(pl.Proposal, pl.workload.Homes) == 0 {
		return false
	}
	at, stranded, m := pl.view.PlaceLeaving(Subject{Proposal: pl.Proposal, Pins: pl.view.finishedJobs(pl.Proposal)})
	if m != nil || len(stranded) == 0 {
		return false
	}
	pl.memo.Layout = at
	var labels []string
	for _, m := range stranded {
		labels = append(labels, m.unit.Label+" on "+m.unit.Members[0].Home)
	}
	pl.warn("A part of "+pl.workload.Key()+" cannot leave its node", stranded[0].Path, "This can run nowhere else, and stays: %s.\n\n%s", placement.Abridge(labels), stranded[0].Message)
	return true
}

// checkStoppable refuses at plan what an apply could only wait for.
func (pl *planner) checkStoppable(next *state.Version, planned map[string]string) error {
	w := pl.sch.Waveforms.Rows[pl.Name]
	if w == nil || w.Current == nil || pl.Prior.ID == "" && !pl.Managed {
		return nil
	}
	err := pl.view.Unstoppable(w, pl.Waveform, func(in *state.Instance) bool {
		_, known := planned[in.Component]
		_, stays := next.Placement[in.Component]
		return in.IsHost() || pl.Prior.ID != "" && stays && pl.Waveform.IsStarted() == w.Current.Spec.IsStarted() && (!known || planned[in.Component] == in.Revision)
	})
	if err != nil {
		return pl.refuseChange(err)
	}
	return nil
}

// refuseChange returns a refusal, or only warns of it if the configuration is unchanged, since terraform
// destroy makes a plan first and must get past this.
func (pl *planner) refuseChange(refusal *api.Error) error {
	if !pl.hasSameConfiguration() {
		return refusal
	}
	pl.warn(pl.subject()+" cannot be changed now", refusal.Path, "%s", refusal.Message)
	return nil
}

// hasSameConfiguration reports whether the proposal is for a waveform that runs with just this configuration.
func (pl *planner) hasSameConfiguration() bool {
	w := pl.sch.Waveforms.Rows[pl.Name]
	return pl.Prior.ID != "" && w != nil && w.Current != nil && isUnchanged(w.Proposal().Spec, pl.Spec)
}

// warnOfUnknownExclusions tells of a not_with that names a component which its waveform does not have.
func (pl *planner) warnOfUnknownExclusions() {
	for name, c := range api.Sorted(pl.Waveform.Components) {
		for _, other := range c.NotWith {
			waveform, component := api.SplitQualified(pl.Waveform.Qualified(other))
			if alloc := pl.view.latest(api.KindWaveform, waveform); alloc != nil && waveform != pl.Name {
				if _, exists := alloc.Waveform.Components[component]; !exists {
					pl.warn("An exclusion names no component", api.Path{"components", name, "not_with"},
						"Waveform %s has no component %s; it has %s.", waveform, component, state.JoinKeys(alloc.Waveform.Components))
				}
			}
		}
	}
}
