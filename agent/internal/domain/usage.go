package domain

import (
	"cmp"
	"fmt"
	"slices"

	"terraform-provider-rh/internal/api"
)

// usage describes a joined agent.
func (v *view) usage(s *site) api.NodeStatus {
	spec, capacity, charged := s.spec(), s.capacity(false), v.charged(s).Total()
	occupied := false
	for _, stakes := range v.on(s.name) {
		occupied = occupied || stakes[0].Waveform != nil
	}
	return api.NodeStatus{
		Name: s.name, Address: s.agent.Facts.Address, Hardware: s.machine.Platform.Hardware, Connected: v.connected(s), Down: s.agent.Down,
		Admitted: s.admitted(), Retired: s.node != nil && s.node.Retired, Cordon: api.Value(spec.Cordon, false), Drain: s.draining(), Fenced: s.fenced(),
		DeployerRequires: spec.DeployerRequires, Labels: spec.Labels,
		UsageState: capacity.UsageState(charged, occupied), BusyReason: capacity.BusyReason(charged), Utilization: capacity.Utilization(charged),
		ReservedMemoryMB: charged.MemoryMB, ReservedDiskMB: charged.DiskMB, ReservedNetworkMbps: charged.NetworkMbps,
		Measurements: s.link.load.Gauges, MeasurementErrors: s.link.load.Errors, Storage: s.link.load.Disk,
	}
}

// watchUsage turns changes of thresholds and usage states into events.
func (d *Core) watchUsage() {
	v := d.viewNow()
	for _, s := range d.allSites() {
		if s.agent == nil || s.link.watched == s.link.changes {
			continue
		}
		s.link.watched = s.link.changes
		node := v.usage(s)
		// An agent that has only just started has not measured its rates yet.
		if _, measured := node.Measurements[api.CPUIdle]; !node.Connected || !measured && node.MeasurementErrors[api.CPUIdle] == "" {
			continue
		}
		a := s.agent
		var crossed []string
		for _, c := range s.capacity(false).Crossings() {
			if crossed = append(crossed, c.Name); !slices.Contains(a.Crossed, c.Name) {
				d.emit(api.Event{Kind: api.EventThresholdCrossed, Node: node.Name, Threshold: c.Name, Message: node.Name + ": " + c.Reason})
			}
		}
		for _, name := range a.Crossed {
			if !slices.Contains(crossed, name) {
				d.emit(api.Event{Kind: api.EventThresholdCleared, Node: node.Name, Threshold: name, Message: node.Name + ": its " + name + " is no longer past the threshold"})
			}
		}
		was := cmp.Or(a.UsageState, api.UsageIdle)
		if node.UsageState != was {
			message := fmt.Sprintf("%s went from %s to %s", node.Name, was, node.UsageState)
			if node.BusyReason != "" {
				message += ", as " + node.BusyReason
			}
			d.emit(api.Event{Kind: api.EventUsageState, Node: node.Name, UsageState: node.UsageState, Message: message})
		}
		if node.UsageState != was || !slices.Equal(crossed, a.Crossed) {
			a.UsageState, a.Crossed = node.UsageState, crossed
			d.agents.put(node.Name, a)
		}
	}
}
