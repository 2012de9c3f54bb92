package schedule

import (
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// rebalance returns a layout with the replicas evened out, for a waveform with rebalance = true.
//
// The moves are chosen by what the configurations ask for, as if all machines were idle. So they are
// the same under any load, and once they are made there are no more. Load can only put them off.
func (pl *planner) rebalance(from state.Layout) state.Layout {
	if pl.Waveform == nil || !pl.Waveform.Rebalances() || pl.Prior.ID == "" {
		return from
	}
	idle := *pl.view
	idle.ignoreLoad, idle.heedsContact = true, true
	s := Subject{Proposal: pl.Proposal, Pins: state.Layout{Placement: maps.Clone(from.Placement), Holdings: from.Holdings}, pinsAllReplicas: true, rebalanceFrom: from}
	maps.DeleteFunc(s.Pins.Placement, pl.movableParts())
	layouts, m := idle.Solve(s)
	even := layouts[pl.workload.Key()]
	if m != nil || maps.Equal(even.Placement, from.Placement) {
		return from
	}

	why := ""
	for _, node := range api.Sorted(from.Placement) {
		// A move may restart the replica's peers, which a node that is down could not do.
		if pl.view.NodeInfo(node).Down() {
			why = "node " + node + ", which has a part of it, is down"
		}
	}
	if m := pl.view.check(pl.Proposal, even); m != nil {
		why = m.Message
	}
	if why != "" {
		pl.rebalanceWaitsFor = why
		return from
	}
	return even
}

// movableParts returns a test for the parts that may move only to even things out. A move starts a
// replica anew and may restart its peers, so neither it nor they may be meant to run once.
func (pl *planner) movableParts() func(part, node string) bool {
	runsOnce := map[string]bool{}
	for name, c := range pl.Waveform.Components {
		runsOnce[name] = c.IsJob() || api.Value(c.Restart, "") == api.RestartNever
	}
	if w := pl.sch.Waveforms.Rows[pl.Name]; w != nil {
		for _, in := range w.Instances {
			if in.Status.State == api.StateFinished {
				runsOnce[api.ComponentName(in.Component)] = true
			}
		}
	}
	fixed := maps.Clone(runsOnce)
	for _, connection := range pl.Waveform.Connections {
		listener, dialer := connection.Ends()
		fixed[listener], fixed[dialer] = fixed[listener] || runsOnce[dialer], fixed[dialer] || runsOnce[listener]
	}
	return func(part, _ string) bool {
		c := pl.Waveform.Component(part)
		return c.Replicas != nil && c.Collocation == nil && !fixed[api.ComponentName(part)]
	}
}

// startFrom lets the solver rebalance a unit that is not pinned, from its place in a layout.
func startFrom(unit *placement.Unit, from state.Layout) {
	if from.Placement != nil && unit.Pin == "" {
		member := &unit.Members[0]
		unit.Movable, member.Home, member.Holding = true, from.Placement[member.Name], from.Holdings[member.Name].Resources()
		member.HadTuners = from.Holdings[member.Name].Tuners()
	}
}

func (pl *planner) warnOfPostponedRebalance() {
	if pl.rebalanceWaitsFor != "" {
		pl.warn(pl.subject()+" is not rebalanced yet", api.Path{"rebalance"}, "Its replicas are uneven, and a later plan moves them. For now, %s", pl.rebalanceWaitsFor)
	}
}

// followsNodes reports whether a node can change the proposal's placement just by being there.
func (pl *planner) followsNodes() bool {
	return pl.Waveform != nil && (pl.Waveform.HasPerNode() || pl.Waveform.Rebalances())
}

// changesSameParts reports whether two placements have the same parts, and leave the same ones where they run.
func (pl *planner) changesSameParts(a, b api.Placement) bool {
	return len(a) == len(b) && !slices.ContainsFunc(slices.Collect(maps.Keys(a)), func(part string) bool {
		home := pl.workload.Homes[part]
		return b[part] == "" || (a[part] == home) != (b[part] == home)
	})
}
