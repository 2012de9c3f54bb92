package schedule

import (
	"fmt"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// An apply after a restore takes up processes that run already. It gets the checks of
// any other change, and this file has the places where those need adjusting.

// checkNoUnknownCopy refuses to launch a part that may already run on a node which has not reported since a
// restore. That is so if the domain's records or Terraform's state have it there, or if there is no state to ask.
func (v *View) checkNoUnknownCopy(p api.Proposal, at api.Placement, revisions map[string]string) error {
	if len(v.sch.Unheard) == 0 || !p.Waveform.IsStarted() && p.Waveform.Assembly == nil { // REDHAWK components are launched even so.
		return nil
	}
	// A part is safe if the change does not launch it, or if it runs on a node that has reported.
	safe, suspects := map[string]bool{}, map[string]*state.NodeInfo{}
	suspect := func(part, node string) {
		if s := v.NodeInfo(node); v.sch.Unheard[node] && !s.MayBeReplaced(p.Waveform) {
			suspects[part] = s
		}
	}
	for _, o := range v.sch.reclaimable(p) {
		stays := o.Launched() && o.Revision == revisions[o.Component] && o.State != api.StateFailed
		safe[o.Component] = safe[o.Component] || stays || o.Runs() && !v.sch.Unheard[o.Node]
		suspect(o.Component, o.Node)
	}
	if w := v.sch.Waveforms.Rows[p.Name]; w != nil {
		for _, in := range w.InOrder() {
			stays := (in.Goal == model.GoalRun || in.Queued()) && in.Revision == revisions[in.Component] && in.Status.State != api.StateFailed
			safe[in.Component] = safe[in.Component] || stays || in.MayRun() && !v.sch.Unheard[in.Node]
			suspect(in.Component, in.Node)
		}
	}
	for part, node := range p.Displaced {
		suspect(part, node)
	}
	// Any part may run on a node that has yet to confirm the end of something under the waveform's name.
	var unconfirmed []string
	for node := range api.Sorted(v.sch.Unheard) {
		if p.IsImported() || v.sch.HasTombstone(node, p.Name) {
			unconfirmed = append(unconfirmed, node)
		}
	}
	for part := range api.Sorted(at) {
		for _, node := range unconfirmed {
			suspect(part, node)
		}
		if silent := suspects[part]; silent != nil && !safe[part] {
			err := api.Errorf(api.CodeNotReady, "The domain was restored, and has not heard from %s since. So %s of %s %s may already run there, and is not started. %s",
				silent.Name, part, api.Value(p.Waveform, api.WaveformSpec{}).Kind(), p.Name, state.FenceAdvice(silent.Name))
			err.Retryable = !silent.Down()
			return err
		}
	}
	return nil
}

// countAsHeld lets the running processes that a proposal takes up stay on a BUSY node, if the node is
// large enough for them. They add no load, and may be its cause. held is by node.
func (v *View) countAsHeld(held map[string]gpp.Ledger, p api.Proposal, c state.Workload, subjects []state.Workload) {
	nodes := map[string]bool{}
	for _, o := range v.sch.reclaimable(p) {
		nodes[o.Node] = true
	}
	if len(nodes) == 0 {
		return
	}
	c.Placement = c.Homes
	atHome := state.NewAllocation(c)
	for node := range nodes {
		s := v.NodeInfo(node)
		asked := v.charge(atHome, s)
		if s.Capacity(v.ignoreLoad).Holds(v.ChargedBeside(s, subjects, true).Plus(asked).Total()) {
			held[node] = held[node].Max(asked)
		}
	}
}

// checkReservedRoom refuses to place more work in a reservation whose cores other workloads are using. That can happen
// if a restore brings back a reservation that was destroyed, and whose cores were given away.
func (v *View) checkReservedRoom(subjects []Subject, units []placement.Unit, nodes []string) *Misfit {
	idle := *v
	idle.ignoreLoad = true
	checked := map[string]bool{}
	for i, unit := range units {
		if unit.Reservation == "" || unit.IsReservation || checked[nodes[i]] {
			continue
		}
		checked[nodes[i]] = true
		s := v.NodeInfo(nodes[i])
		var workloads []state.Workload
		for _, subject := range subjects {
			workloads = append(workloads, state.Workload{Spec: subject.Spec})
		}
		after, node := idle.ChargedBeside(s, workloads, true), &placement.Node{Machine: s.Machine, GPP: s.Capacity(true)}
		for j, other := range units {
			if nodes[j] == s.Name {
				other.Members = slices.Clone(other.Members)
				idle.measure(&other, "")
				after = after.Plus(other.Charge(node))
			}
		}
		if after.CPUInUse() > idle.Charged(s).CPUInUse() && !node.GPP.Holds(gpp.Amount{CPU: after.CPUInUse()}) {
			return &Misfit{unit: &unit, crowded: true, Problem: api.Problem{Message: fmt.Sprintf(
				"%s needs reservation %s, whose cores on %s are in use by others. Make room there, or replace the reservation.", unit.Label, unit.Reservation, s.Name)}}
		}
	}
	return nil
}

// checkLicensesOfRunning refuses to take up jobs whose pools have too little left. The queue
// keeps other jobs from overdrawing a pool, but it cannot hold back one that runs.
func (v *View) checkLicensesOfRunning(p api.Proposal) *Misfit {
	running := map[string]bool{}
	for _, o := range v.sch.reclaimable(p) {
		// An orphan whose grants are known is counted already. If it asks for more, it is queued again.
		running[o.Component] = o.Runs() && o.Job == nil
	}
	asked, askedBy := map[string]int64{}, map[string]string{}
	for part, runs := range api.Sorted(running) {
		if c := p.Waveform.Component(part); runs && c.Throttled() {
			for pool, count := range c.Licenses {
				asked[pool] += count
				askedBy[pool] = api.ComponentName(part)
			}
		}
	}
	for pool, count := range api.Sorted(asked) {
		total, known := v.licenseTotal(pool)
		holders, free := v.sch.LicenseHolders(pool, p.Name), total
		for _, h := range holders {
			free -= h.amount
		}
		if known && count > free {
			return &Misfit{Problem: api.Problem{Path: api.Path{"components", askedBy[pool], "licenses"}, Message: fmt.Sprintf(
				"What runs already cannot be queued, and needs %d of licence %s; that has %d free of %d%s. Raise its total, or set throttle = false to overdraw it.",
				count, pool, max(free, 0), total, HeldBy(holders))}}
		}
	}
	return nil
}
