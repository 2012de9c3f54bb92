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
		w, in := v.sch.InstanceOn(o.Node, o.Waveform, o.ID)
		return planned || slices.ContainsFunc(subjects, func(c state.Workload) bool { return c.Key() == key }) ||
			in != nil && !in.Unassigned && !addsToRollback(w, o) || v.base == v.sch.Projected && !v.sch.IsUnmanaged(o)
	})
}

// addsToRollback reports whether an orphan that a roll-out has taken up needs room of its own. After a rollback it
// would run on beside the node's parts of the version on record, and neither version's charge covers both.
func addsToRollback(w *state.Waveform, o state.Orphan) bool {
	if w.Rollout == nil || w.Current == nil {
		return false
	}
	for part, node := range w.Current.Placement {
		if node == o.Node && part != o.Component && !w.Current.Lost[part] {
			return true
		}
	}
	return false
}

// chargeOrphans returns what some orphans of one node cost there, by the same rules as other components.
// One that is over costs nothing, and neither does a job that waits for its turn.
func (v *View) chargeOrphans(orphans ...state.Orphan) (ledger gpp.Ledger) {
	if len(orphans) == 0 {
		return ledger
	}
	s, groups := v.NodeInfo(orphans[0].Node), map[string]gpp.Group{}
	for _, o := range orphans {
		if o.State.Over() || !o.Launched() && o.Job != nil && o.Job.IsJob() {
			continue
		}
		d, key := api.Value(o.Demand, state.Demand{}), o.ID
		if d.Collocation != "" {
			key = o.Waveform + "/" + d.Collocation
		}
		part := state.ComponentKey{Waveform: o.Waveform, Component: o.Component}
		member := gpp.Component{
			Floor: gpp.Optional(d.Cores), MemoryMB: d.MemoryMB, DiskMB: d.DiskMB, NetworkMbps: d.NetworkMbps,
			Measured: s.Session.Cores[part], MeasuredMB: s.Session.MemoryMB[part],
		}
		groups[key] = gpp.Group{Members: append(groups[key].Members, member), Floor: gpp.Optional(d.CollocationCores), Reservation: d.Reservation}
	}
	for _, group := range groups {
		ledger = ledger.Plus(s.Capacity(v.ignoreLoad).Charge(group))
	}
	return ledger
}

// warnOfOrphans says what the apply does with them.
func (pl *planner) warnOfOrphans(planned map[string]string) {
	kept, ended := map[string]bool{}, map[string]bool{}
	for _, o := range pl.sch.OrphansOf(pl.Name) {
		if label := api.Printable(o.Component) + " on " + o.Node; planned[o.Component] == o.Revision && !pl.sch.IsSecondCopy(o) {
			kept[label] = true
		} else if api.ValidPartName(o.Component) {
			ended[label] = true
		}
	}
	if len(kept) > 0 {
		pl.warn(pl.subject()+" takes up what the domain had lost", nil, "These run as configured, and are not restarted: %s.", state.JoinKeys(kept))
	}
	if len(ended) > 0 {
		pl.warn("The configuration of "+pl.Name+" differs from what runs", nil, "The domain had lost its record of these, and the apply ends or restarts them: %s.", state.JoinKeys(ended))
	}
}
