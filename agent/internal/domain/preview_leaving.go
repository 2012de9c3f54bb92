package domain

import (
	"maps"

	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

// strand takes the placement in which only what can run nowhere else stays on a node
// that is being left, and reports whether there is one.
func (pl *planner) strand() bool {
	if pl.view.leavers(pl.Proposal, pl.claim.Homes) == 0 {
		return false
	}
	at, stranded, m := pl.view.placeLeaving(subject{Proposal: pl.Proposal, pins: pl.view.finishedJobs(pl.Proposal)})
	if m != nil || len(stranded) == 0 {
		return false
	}
	pl.memo.layout = at
	var labels []string
	for _, m := range stranded {
		labels = append(labels, m.unit.Label+" on "+m.unit.Members[0].Home)
	}
	pl.warn("A part of "+pl.claim.key()+" cannot leave its node", stranded[0].Path, "This can run nowhere else, and stays: %s.\n\n%s", placement.Abridge(labels), stranded[0].Message)
	return true
}

// checkStoppable refuses at plan what an apply could only wait for.
func (pl *planner) checkStoppable(next *version, planned map[string]string) error {
	w := pl.d.waveforms.rows[pl.Name]
	if w == nil || w.Current == nil || pl.Prior.ID == "" && !pl.Managed {
		return nil
	}
	err := pl.view.unstoppable(w, pl.Waveform, func(in *instance) bool {
		_, known := planned[in.Component]
		_, stays := next.Placement[in.Component]
		return in.IsHost() || pl.Prior.ID != "" && stays && pl.Waveform.IsStarted() == w.Current.Spec.IsStarted() && (!known || planned[in.Component] == in.Revision)
	})
	switch {
	case err == nil:
	case pl.Prior.ID != "" && sameJSON(withoutSourcePaths(w.proposal().Spec), withoutSourcePaths(pl.Spec)):
		pl.warn("Waveform "+pl.Name+" cannot be changed now", nil, "%s", err.Message) // terraform destroy must get past this
	default:
		return err
	}
	return nil
}

// promiseNoRepair keeps the plan empty, and the status degraded, where all that is amiss
// is a node that is down and no apply could do anything about it.
func (pl *planner) promiseNoRepair(preview *api.Preview) {
	now, exists := pl.d.resource(pl.Kind, pl.Name)
	if !exists || now.Status != api.StatusDegraded || pl.Prior.ID == "" || pl.d.waveforms.rows[pl.Name].Current == nil {
		return
	}
	hopeless := preview.Computed
	hopeless.Status, hopeless.Revisions = now.Status, maps.Clone(preview.Revisions)
	for part, revision := range preview.Revisions {
		if now.Revisions[part] == string(api.StateNodeDown) && revision == pl.d.waveforms.rows[pl.Name].Current.Revisions[part] {
			hopeless.Revisions[part] = now.Revisions[part]
		}
	}
	if pl.d.changesNothing(pl.PreviewRequest, hopeless) {
		preview.Computed = hopeless
	}
}

// warnOfUnknownRivals tells of an exclusion that can only be a slip.
func (pl *planner) warnOfUnknownRivals() {
	for name, c := range api.Sorted(pl.Waveform.Components) {
		for _, other := range c.NotWith {
			waveform, component := api.SplitQualified(pl.Waveform.Qualified(other))
			if st := pl.view.latest(api.KindWaveform, waveform); st != nil && waveform != pl.Name {
				if _, exists := st.Waveform.Components[component]; !exists {
					pl.warn("An exclusion names no component", api.Path{"components", name, "not_with"},
						"Waveform %s has no component %s; it has %s.", waveform, component, joinKeys(st.Waveform.Components))
				}
			}
		}
	}
}
