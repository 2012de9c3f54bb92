package domain

import (
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// Assignments returns a node's work, without a cursor.
func (d *Core) Assignments(node string) (api.Assignments, error) {
	if d.agents.rows[node] == nil {
		return api.Assignments{}, api.Errorf(api.CodeUnauthenticated, "the domain has forgotten this agent")
	}
	work := api.Assignments{Holders: d.holders(), Filers: d.filersFor(node), Slots: d.site(node).slotsAtBoot()}
	for _, w := range d.waveformsOn(node) {
		work.RollbackBundles = slices.AppendSeq(work.RollbackBundles, maps.Keys(d.rollingFrom[w.Name].bundlesByNode()[node]))
		for _, v := range w.versions() {
			for _, from := range v.Inherited {
				if from.Node == node {
					work.Inherited = append(work.Inherited, from.Key)
				}
			}
		}
		for _, in := range w.instancesOn(node) {
			if !in.Ending && !in.Unassigned {
				assignment := in.Assignment
				assignment.Seen, assignment.Control = in.Status.State, d.control(w, in)
				assignment.Suspension, assignment.Slots = d.suspension(in), d.site(node).slotsFor(in.Holding)
				if in.Status.State == api.StateNodeDown {
					assignment.Seen = in.LastHeard
				}
				work.Instances = append(work.Instances, assignment)
			}
		}
	}
	slices.Sort(work.RollbackBundles)
	slices.Sort(work.Inherited)
	work.Tombstones = slices.Sorted(maps.Keys(d.tombstonesOn[node]))
	return work, nil
}

// Report takes in a valid report of a node. The next commit moves on the roll-outs that waited
// for it. If changed is false it was a mere heartbeat, whose receipt need wait for no commit.
func (d *Core) Report(node string, report api.Report) (receipt api.Receipt, changed bool, err error) {
	receipt.ReportEvery = reportEvery(len(d.agents.rows), d.downAfter)
	before := d.changes()
	if a := d.agents.rows[node]; a == nil || a.Facts.Machine == "" && report.Facts == nil {
		return receipt, false, api.Errorf(api.CodeNotReady, "the domain needs this agent's facts")
	}
	// When a partition heals, the kernel still delivers what the node gave up on long ago.
	// A machine that was rolled back to a snapshot is believed once it would be down.
	if l := d.link(node); report.Made.Before(l.made) && d.connected(node) {
		return receipt, false, api.Errorf(api.CodeNotReady, "the domain has a later report")
	}
	d.link(node).made = report.Made
	if a := d.agents.rows[node]; report.Facts != nil && !sameJSON(a.Facts, report.Facts) {
		d.agents.change(node, func(a *agent) { a.Facts = *report.Facts })
	}
	d.takeEvents(node, report.Events)
	d.heardFrom(node)
	d.takeInstances(node, report)
	for _, ended := range report.Ended {
		d.acknowledge(node, ended)
	}
	return receipt, d.changes() != before || len(report.Events) > 0, nil
}

// changes counts those that a report can make.
func (d *Core) changes() int { return d.agents.changes + d.statuses.changes + d.tombstones.changes }

func (d *Core) takeInstances(node string, report api.Report) {
	l, earlier := d.link(node), d.link(node).orphans
	d.setLoad(node, report.Load)
	l.cores, l.orphans = make(map[componentKey]*gpp.Millicores, len(report.Instances)), nil
	l.samples, l.ioRates = report.Samples, nil
	for _, reported := range report.Instances {
		w, in := d.instanceOn(node, reported.Waveform, reported.ID)
		if in == nil || in.Reclaimed {
			// No roll-out waits for the end of what has no process, so that must hold nothing.
			if o := newOrphan(node, reported, in, earlier); d.tombstones.rows[o.ID] == nil || o.runs() {
				l.orphans = append(l.orphans, o)
			}
		}
		if in == nil {
			l.takeUsage(reported, []string{reported.Component})
			continue
		}
		l.takeUsage(reported, w.sharers(in))
		if in.Status != reported.InstanceStatus {
			if d.setStatus(in, reported.InstanceStatus); w.Rollout != nil && len(reported.TakenPorts) > 0 {
				w.Rollout.TakenPorts[node] = append(w.Rollout.TakenPorts[node], reported.TakenPorts...)
				d.waveforms.put(w.Name, w)
			}
		}
	}
	if delete(d.strays, node); l.orphans != nil {
		d.strays[node] = true
	}
}

// takeUsage shares the load evenly, as that of a host's guests cannot be told apart.
func (l *link) takeUsage(reported api.InstanceReport, sharers []string) {
	if reported.IORate > 0 {
		if l.ioRates == nil {
			l.ioRates = map[string]float64{}
		}
		l.ioRates[reported.ID] = reported.IORate
	}
	if reported.Cores != nil {
		for _, component := range sharers {
			l.cores[componentKey{reported.Waveform, component}] = new(gpp.FromCores(min(max(*reported.Cores, 0), api.MaxCores) / float64(len(sharers))))
		}
	}
}

// instanceOn finds an instance only if it is that node's, so that no node can
// speak for another.
func (d *Core) instanceOn(node, waveform, id string) (*waveform, *instance) {
	if w := d.waveforms.rows[waveform]; w != nil && w.Instances[id] != nil && w.Instances[id].Node == node {
		return w, w.Instances[id]
	}
	return nil, nil
}

// acknowledge drops a tombstone, and has the next commit advance the waveform that waited for that.
func (d *Core) acknowledge(node string, ended api.Ended) {
	t := d.tombstones.rows[ended.ID]
	if t == nil || t.Node != node {
		return
	}
	d.tombstones.delete(ended.ID)
	d.dropStatus(node, ended.ID)
	if w, in := d.instanceOn(node, t.Waveform, ended.ID); in != nil {
		w.remove(in)
		w.Rollout.Ended = append(w.Rollout.Ended, endedInstance{ended, in.Component, node})
		d.waveforms.put(w.Name, w)
		d.reported[w.Name] = true
	}
}
