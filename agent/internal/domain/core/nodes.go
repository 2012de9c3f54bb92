package core

import (
	"maps"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/pki"
	"terraform-provider-rh/internal/api"
)

// Assignments returns all of a node's work, without a cursor.
func (c *Core) Assignments(node string) (nodeapi.Assignments, error) {
	return c.AssignmentsSince(node, 0)
}

// AssignmentsSince is Assignments, but only names the instances that have not changed since the state's Clock had that value.
func (c *Core) AssignmentsSince(node string, clock int) (nodeapi.Assignments, error) {
	if c.State.Agents.Rows[node] == nil {
		return nodeapi.Assignments{}, api.Errorf(api.CodeUnauthenticated, "the domain has forgotten this agent")
	}
	if c.State.Unheard[node] {
		return nodeapi.Assignments{}, api.Errorf(api.CodeNotReady, "the domain has been restored, and needs this agent's report first")
	}
	work := nodeapi.Assignments{Holders: c.holders(), Filers: c.Queue.FilersFor(node), Slots: schedule.SlotsAtBoot(c.State.NodeInfo(node))}
	work.Hardware, work.SeatQueries = c.hardwareOf(node), c.Queue.SeatQueriesFor(node)
	// Bitstreams stay in the cache while they are idle, or being replaced.
	work.RollbackBundles = slices.Collect(maps.Values(c.State.NodeInfo(node).Spec().SourceHashes))
	waveforms, count := c.State.WaveformsOn(node), 0
	for _, w := range waveforms {
		if c.State.ChangedSince(clock, w, node) {
			count += len(w.InstancesOn(node))
		}
	}
	work.Instances = slices.Grow(work.Instances, count) // An assignment is too large to be copied each time that the list grows.
	for _, w := range waveforms {
		if from := c.State.RollingFrom[w.Name]; from != nil {
			work.RollbackBundles = slices.AppendSeq(work.RollbackBundles, maps.Keys(from.BundlesByNode()[node]))
		}
		for _, v := range w.Versions() {
			for _, from := range v.Inherited {
				if from.Node == node {
					work.Inherited = append(work.Inherited, from.Key)
				}
			}
		}
		changed := c.State.ChangedSince(clock, w, node)
		for _, in := range w.InstancesOn(node) {
			if in.Ending || in.Unassigned {
				continue
			}
			if changed {
				assignment := c.assignmentOf(w, in)
				if !c.State.SameSince(clock, w, in, assignment) {
					work.Instances = append(work.Instances, assignment)
					continue
				}
			}
			work.Unchanged = append(work.Unchanged, in.ID)
		}
	}
	slices.Sort(work.RollbackBundles)
	work.Inherited = append(work.Inherited, c.State.EnvironmentsInHandover(node)...)
	slices.Sort(work.Inherited)
	work.Tombstones = slices.Sorted(maps.Keys(c.State.TombstonesOn[node]))
	return work, nil
}

// assignmentOf adds to an instance's stored assignment what follows from other records.
func (c *Core) assignmentOf(w *state.Waveform, in *state.Instance) model.Assignment {
	assignment := in.Assignment
	assignment.Seen, assignment.Control = in.Status.State, c.Rollouts.Control(w, in)
	assignment.Suspension, assignment.Slots = c.Queue.Suspension(in), schedule.SlotsFor(c.State.NodeInfoFor(w, in), in.Holding)
	assignment.Share, assignment.Application = c.State.ShareOf(w, in), w.ApplicationOf(in)
	assignment.Allocations = c.State.AllocationsFor(w, in)
	if in.Status.State == api.StateNodeDown {
		assignment.Seen = in.LastHeard
	}
	return assignment
}

// Report takes in a valid report of a node. The next commit moves on the roll-outs that waited
// for it. If changed is false it had only measurements, and its receipt need wait for no commit.
func (c *Core) Report(node string, report nodeapi.Report) (receipt nodeapi.Receipt, changed bool, err error) {
	before := c.reportedChanges()
	if a := c.State.Agents.Rows[node]; a == nil || a.Facts.Machine == "" && report.Facts == nil {
		return receipt, false, api.Errorf(api.CodeNotReady, "the domain needs this agent's facts")
	}
	// When a partition heals, the kernel still delivers what the node gave up on long ago.
	// A machine that was rolled back to a snapshot is believed once it would be down.
	if l := c.State.Session(node); report.Made.Before(l.Made) && c.State.Connected(node) {
		return receipt, false, api.Errorf(api.CodeNotReady, "the domain has a later report")
	}
	c.State.Session(node).Made = report.Made
	if a := c.State.Agents.Rows[node]; report.Facts != nil && !state.SameJSON(a.Facts, report.Facts) {
		c.State.Agents.Change(node, func(a *state.Agent) { a.Facts = *report.Facts })
	}
	c.takeEvents(node, report.Events)
	receipt = c.Liveness.HeardFrom(node, report.OnLine)
	c.takeInstances(node, report)
	c.Queue.TakeSeatCounts(node, report.SeatCounts)
	if c.State.Unheard[node] {
		c.reconcileAfterRestore(node, report)
	}
	for _, ended := range report.Ended {
		c.acknowledge(node, ended)
	}
	return receipt, c.reportedChanges() != before || len(report.Events) > 0, nil
}

// Heartbeat takes note that the agent with a certificate was there at an earlier time.
func (c *Core) Heartbeat(from pki.NodeCert, at time.Time) {
	if a := c.State.Agents.Rows[from.Name]; a != nil && a.Key == from.Key && !a.Down {
		c.Liveness.Heartbeat(from.Name, at)
	}
}

// reportedChanges counts the changes to the tables that a report can change.
func (c *Core) reportedChanges() int {
	return c.State.Agents.Changes + c.State.Statuses.Changes + c.State.Tombstones.Changes + c.State.Orphans.Changes + c.State.AllocationReports.Changes
}

func (c *Core) takeInstances(node string, report nodeapi.Report) {
	l := c.State.Session(node)
	var orphans []nodeapi.InstanceReport
	c.State.SetLoad(node, report.Load)
	l.Cores = make(map[state.ComponentKey]*gpp.Millicores, len(report.Instances))
	l.Samples, l.FilerLoads, l.MemoryMB = report.Samples, nil, map[state.ComponentKey]int64{}
	for _, reported := range report.Instances {
		w, in := c.State.InstanceOn(node, reported.Waveform, reported.ID)
		l.RecordMemory(state.ComponentKey{Waveform: reported.Waveform, Component: reported.Component}, reported.MemoryMB, w, in)
		if in == nil || in.Reclaimed {
			// An instance that has a tombstone and no process takes up no room, since no roll-out waits for its end.
			if c.State.Tombstones.Rows[reported.ID] == nil || (state.Orphan{InstanceReport: reported}).Runs() {
				orphans = append(orphans, reported)
			}
		}
		if in == nil {
			l.RecordUsage(reported, []string{reported.Component})
			continue
		}
		l.RecordUsage(reported, w.Sharers(in))
		c.State.SetAllocationReport(in, reported.Allocations)
		if in.Status != reported.InstanceStatus {
			c.State.SetStatus(in, reported.InstanceStatus)
			c.State.ReleaseOwnerless(w)
			if w.Rollout != nil && len(reported.TakenPorts) > 0 {
				w.Rollout.TakenPorts[node] = append(w.Rollout.TakenPorts[node], reported.TakenPorts...)
				c.State.Waveforms.Put(w.Name, w)
			}
		}
	}
	c.State.SetOrphans(node, orphans)
}

// acknowledge drops a tombstone, and has the next commit advance the waveform that waited for that.
func (c *Core) acknowledge(node string, ended nodeapi.Ended) {
	t := c.State.Tombstones.Rows[ended.ID]
	if t == nil || t.Node != node {
		return
	}
	c.State.Tombstones.Delete(ended.ID)
	c.State.DropStatus(node, ended.ID)
	if w, in := c.State.InstanceOn(node, t.Waveform, ended.ID); in != nil {
		w.Remove(in)
		w.Rollout.Ended = append(w.Rollout.Ended, state.EndedInstance{Ended: ended, Component: in.Component, Node: node})
		c.State.Waveforms.Put(w.Name, w)
		c.State.Reported[w.Name] = true
	}
}
