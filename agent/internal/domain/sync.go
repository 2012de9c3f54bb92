package domain

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// Assignments returns a node's work, once it differs from that at cursor.
func (d *Domain) Assignments(ctx context.Context, node, cursor string) (api.Assignments, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if cursor == d.cursor(node) {
		d.waitOn(ctx, d.link(node).changed, time.Now().Add(nodePoll))
	}
	if d.agents.rows[node] == nil {
		return api.Assignments{}, api.Errorf(api.CodeUnauthenticated, "the domain has forgotten this agent")
	}
	d.link(node).fetched = d.link(node).generation
	work := api.Assignments{Cursor: d.cursor(node), Holders: d.holders(), Filers: d.filersFor(node), Slots: d.site(node).slotsAtBoot()}
	for _, w := range d.waveformsOn(node) {
		work.RollbackBundles = slices.AppendSeq(work.RollbackBundles, maps.Keys(w.rollbackBundles()[node]))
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
	d.backlog.sent(len(work.Instances))
	work.Tombstones = slices.Collect(maps.Keys(d.tombstonesOn[node]))
	return committed(d, work)
}

func (d *Domain) cursor(node string) string {
	return fmt.Sprintf("%s.%d", d.epoch, d.link(node).generation)
}

// Report takes in what a node has, and moves on the roll-outs that waited for it.
func (d *Domain) Report(node string, report api.Report) (api.Receipt, error) {
	if report.Facts != nil {
		if err := report.Facts.Validate(); err != nil {
			return api.Receipt{}, err
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return api.Receipt{ReportEvery: d.reportEvery()}, d.takeReport(node, report)
}

func (d *Domain) takeReport(node string, report api.Report) error {
	before := d.changes()
	if a := d.agents.rows[node]; a == nil || a.Facts.Machine == "" && report.Facts == nil {
		return api.Errorf(api.CodeNotReady, "the domain needs this agent's facts")
	}
	// When a partition heals, the kernel still delivers what the node gave up on long ago.
	// A machine that was rolled back to a snapshot is believed once it would be down.
	if l := d.link(node); report.Made.Before(l.made) && d.connected(node) {
		return api.Errorf(api.CodeNotReady, "the domain has a later report")
	}
	d.link(node).made = report.Made
	if a := d.agents.rows[node]; report.Facts != nil && !sameJSON(a.Facts, report.Facts) {
		a.Facts = *report.Facts
		d.agents.put(node, a)
		d.forgetSite(node)
	}
	d.takeEvents(node, report.Events)
	d.heardFrom(node)
	d.takeInstances(node, report)
	for _, ended := range report.Ended {
		d.acknowledge(node, ended)
	}
	// A heartbeat does not wait for others' changes.
	if d.changes() == before && len(report.Events) == 0 {
		return nil
	}
	return d.commit()
}

// changes counts those that a report can make.
func (d *Domain) changes() int { return d.agents.changes + d.statuses.changes + d.tombstones.changes }

func (d *Domain) takeInstances(node string, report api.Report) {
	l, reborn, earlier := d.link(node), false, d.link(node).orphans
	l.load, l.cores, l.orphans = report.Load, make(map[componentKey]*gpp.Millicores, len(report.Instances)), nil
	l.samples, l.ioRates = report.Samples, nil
	d.unsettle(node)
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
			reborn = reborn || in.Status.IOR != reported.IOR || in.SpeaksCORBA() && reported.State.Over()
			if d.setStatus(in, reported.InstanceStatus); w.Rollout != nil && len(reported.TakenPorts) > 0 {
				w.Rollout.TakenPorts[node] = append(w.Rollout.TakenPorts[node], reported.TakenPorts...)
				d.waveforms.put(w.Name, w)
			}
		}
	}
	if delete(d.strays, node); l.orphans != nil {
		d.strays[node] = true
	}
	if reborn {
		d.notifyWired()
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
func (d *Domain) instanceOn(node, waveform, id string) (*waveform, *instance) {
	if w := d.waveforms.rows[waveform]; w != nil && w.Instances[id] != nil && w.Instances[id].Node == node {
		return w, w.Instances[id]
	}
	return nil, nil
}

// acknowledge drops a tombstone, and has the next commit advance the waveform that waited for that.
func (d *Domain) acknowledge(node string, ended api.Ended) {
	t := d.tombstones.rows[ended.ID]
	if t == nil || t.Node != node {
		return
	}
	d.tombstones.delete(ended.ID)
	d.dropStatus(node, ended.ID)
	d.notify(node)
	if w, in := d.instanceOn(node, t.Waveform, ended.ID); in != nil {
		w.remove(in)
		w.Rollout.Ended = append(w.Rollout.Ended, endedInstance{ended, in.Component, node})
		d.waveforms.put(w.Name, w)
		d.reported[w.Name] = true
	}
}
