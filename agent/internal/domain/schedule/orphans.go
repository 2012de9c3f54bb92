package schedule

import (
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// orphansBeside returns the orphans that take up room on a node in this view, and that no workload
// accounts for.
func (v *View) orphansBeside(s *state.NodeInfo, subjects []state.Workload) []state.Orphan {
	return slices.DeleteFunc(slices.Clone(s.Session.Orphans), func(o state.Orphan) bool {
		key := state.ResourceKey(api.KindWaveform, o.Waveform)
		_, planned := v.plan.ByKey[key]
		_, in := v.sch.InstanceOn(o.Node, o.Waveform, o.ID)
		return planned || slices.ContainsFunc(subjects, func(c state.Workload) bool { return c.Key() == key }) ||
			in != nil && !in.Unassigned || v.base == v.sch.Projected && !v.sch.IsUnmanaged(o)
	})
}

// chargeOrphan charges an orphan its measured load, since its floor was lost with the record. One that has
// taken the place of a component in an older record costs nothing more than that component.
func (v *View) chargeOrphan(o state.Orphan, s *state.NodeInfo) gpp.Ledger {
	if alloc := v.latest(api.KindWaveform, o.Waveform); o.State.Over() || alloc != nil && alloc.Placement[o.Component] == o.Node {
		return gpp.Ledger{}
	}
	return s.Capacity(v.ignoreLoad).Charge(gpp.Group{Members: []gpp.Component{{Measured: s.Session.Cores[state.ComponentKey{Waveform: o.Waveform, Component: o.Component}]}}})
}

// warnOfOrphans says what the apply does with them.
func (pl *planner) warnOfOrphans(planned map[string]string) {
	kept, ended := map[string]bool{}, map[string]bool{}
	for _, o := range pl.sch.OrphansOf(pl.Name) {
		if label := api.Printable(o.Component) + " on " + o.Node; planned[o.Component] == o.Revision {
			kept[label] = true
		} else if api.ValidPartName(o.Component) {
			ended[label] = true
		}
	}
	if len(kept) > 0 {
		pl.warn("Waveform "+pl.Name+" takes up what the domain had lost", nil, "These run as configured, and are not restarted: %s.", state.JoinKeys(kept))
	}
	if len(ended) > 0 {
		pl.warn("The configuration of "+pl.Name+" differs from what runs", nil, "The domain had lost its record of these, and the apply ends or restarts them: %s.", state.JoinKeys(ended))
	}
}
