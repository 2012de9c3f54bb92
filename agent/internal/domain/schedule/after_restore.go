package schedule

import (
	"fmt"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// An apply after a restore takes up processes that run already. It gets the checks of
// any other change, and this file has the two places where those need adjusting.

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

// checkLicensesOfRunning refuses to take up jobs whose pools have too little left. The queue
// keeps other jobs from overdrawing a pool, but it cannot hold back one that runs.
func (v *View) checkLicensesOfRunning(p api.Proposal) *Misfit {
	running := map[string]bool{}
	for _, o := range v.sch.reclaimable(p) {
		// An orphan whose grants are known is counted already. If it asks for more, it is queued again.
		running[o.Component] = o.Runs() && o.Job == nil
	}
	asked, measuringNodes := map[string]int64{}, map[string]string{}
	for part, runs := range api.Sorted(running) {
		if c := p.Waveform.Component(part); runs && c.Throttled() {
			for pool, count := range c.Licenses {
				asked[pool] += count
				measuringNodes[pool] = api.ComponentName(part)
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
			return &Misfit{Problem: api.Problem{Path: api.Path{"components", measuringNodes[pool], "licenses"}, Message: fmt.Sprintf(
				"What runs already cannot be queued, and needs %d of licence %s; that has %d free of %d%s. Raise its total, or set throttle = false to overdraw it.",
				count, pool, max(free, 0), total, HeldBy(holders))}}
		}
	}
	return nil
}
