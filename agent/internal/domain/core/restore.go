package core

import (
	"cmp"
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// A restored domain has old records, and the nodes know better. So it launches nothing by itself,
// and gives a node no orders until it has compared that node's first report with the records.

// noteRestore acts on the mark that a restore has left in the store.
func (c *Core) noteRestore() {
	if len(c.State.Restores.Rows) == 0 {
		return
	}
	c.State.Restores.Delete(state.RestoreMark().Key)
	for name := range api.Sorted(c.State.Agents.Rows) {
		c.State.Agents.Change(name, func(a *state.Agent) { a.Unheard = true })
	}
	for _, w := range api.Sorted(c.State.Waveforms.Rows) {
		c.Rollouts.DropAfterRestore(w)
	}
}

// reconcileAfterRestore corrects the records of a node by its first report, whose statuses they have already.
func (c *Core) reconcileAfterRestore(node string, report nodeapi.Report) {
	// A node sends the recovery info of all its instances once it has been refused its assignments.
	if slices.ContainsFunc(c.State.Session(node).Orphans, func(o state.Orphan) bool { return o.Recovery == nil }) {
		return
	}
	c.State.Agents.Change(node, func(a *state.Agent) { a.Unheard = false })
	goals := map[string]model.Goal{}
	for _, reported := range report.Instances {
		goals[reported.ID] = state.Orphan{InstanceReport: reported}.Reached()
	}
	for _, w := range c.State.WaveformsOn(node) {
		for _, in := range w.InstancesOn(node) {
			goal, listed := goals[in.ID]
			if !listed {
				c.State.MarkLost(w, in)
				continue
			}
			if goal == model.GoalRun && in.Job != nil {
				in.Job.Admitted = cmp.Or(in.Job.Admitted, c.State.Now)
			}
			in.Goal = max(in.Goal, goal)
			in.AdoptSuspension()
			c.State.PutInstance(w, in)
		}
	}
}
