package core

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// A restored domain has old records, and the nodes know better. So it launches nothing by itself,
// and gives a node no orders until it has compared that node's first report with the records.

// noteRestore acts on the mark that a restore has left in the store.
func (c *Core) noteRestore() {
	mark := c.State.Restores.Rows[state.RestoreKey]
	if mark == nil {
		return
	}
	c.State.Restores.Delete(state.RestoreKey)
	c.State.Emit(api.Event{Kind: api.EventRestore, By: mark.By, Message: "the domain was restored from a backup" + c.describeRestoredTokens()})
	for name := range api.Sorted(c.State.Agents.Rows) {
		c.State.Agents.Change(name, func(a *state.Agent) { a.Unheard = true })
	}
	for _, w := range api.Sorted(c.State.Waveforms.Rows) {
		c.Rollouts.DropAfterRestore(w)
	}
}

// rememberDisplaced is called for a destroy and for the first change to an import, after which Terraform no longer tells that parts
// may run on a silent node. A tombstone there, though it names no instance, keeps parts of that name from starting until the node reports.
func (c *Core) rememberDisplaced(p api.Proposal) {
	if p.Kind != api.KindWaveform {
		return
	}
	for node := range api.Sorted(c.State.Unheard) {
		mayRunThere := p.IsImported() || slices.Contains(slices.Collect(maps.Values(p.Displaced)), node)
		if mayRunThere && !c.State.HasTombstone(node, p.Name) {
			c.State.Tombstones.Put(c.State.NewID(), &state.Tombstone{Node: node, Waveform: p.Name})
		}
	}
}

// describeRestoredTokens names those that are in force, since the domain cannot know of every revocation after the backup.
func (c *Core) describeRestoredTokens() string {
	names := map[string]bool{}
	for _, hash := range c.activeTokens(anyToken) {
		names[c.State.Tokens.Rows[hash].Name] = true
	}
	if len(names) == 0 {
		return ""
	}
	return ". These tokens are in force, so revoke any of them that was revoked after the backup: " + strings.Join(slices.Sorted(maps.Keys(names)), ", ")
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
