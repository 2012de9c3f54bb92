package schedule

import (
	"cmp"
	"fmt"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// Usage describes a joined agent.
func (v *View) Usage(s *state.NodeInfo) api.NodeStatus {
	spec, capacity, charged := s.Spec(), s.Capacity(false), v.Charged(s).Total()
	occupied := false
	for _, allocations := range v.on(s.Name) {
		occupied = occupied || allocations[0].Waveform != nil
	}
	return api.NodeStatus{
		Name: s.Name, Address: s.Agent.Facts.Address, Hardware: s.Machine.Platform.Hardware, Connected: v.Connected(s), Down: s.Agent.Down,
		Admitted: s.Admitted(), Retired: s.Node != nil && s.Node.Retired, Cordon: api.Value(spec.Cordon, false), Drain: s.Draining(), Fenced: s.Fenced(),
		DeployerRequires: spec.DeployerRequires, Labels: spec.Labels,
		UsageState: capacity.UsageState(charged, occupied), BusyReason: capacity.BusyReason(charged), Utilization: capacity.Utilization(charged),
		ReservedCores: charged.CPU.Cores(), ReservedMemoryMB: charged.MemoryMB, ReservedDiskMB: charged.DiskMB, ReservedNetworkMbps: charged.NetworkMbps,
		Measurements: s.Session.Load.Gauges, MeasurementErrors: s.Session.Load.Errors, Storage: s.Session.Load.Disk,
		IsolationGaps: s.Agent.Facts.MissingIsolation(),
	}
}

// ReservationUsers returns the cores that each component draws on a reservation.
func (v *View) ReservationUsers(reservation string, s *state.NodeInfo) map[string]float64 {
	users := map[string]float64{}
	for _, allocations := range v.About(state.TopicUses(api.KindReservation, reservation)) {
		for _, alloc := range allocations {
			for _, unit := range alloc.ByNode[s.Name] {
				if unit.Reservation != reservation {
					continue
				}
				for _, member := range unit.Members {
					// During a roll-out a part has two versions, and is charged the larger.
					name, alone := alloc.Name()+"/"+member.Name, placement.Unit{Members: []placement.Member{member}, Reservation: reservation}
					users[name] = max(users[name], v.chargeUnit(alloc, alone, s).Total().CPU.Cores())
				}
			}
		}
	}
	return users
}

// WatchUsage turns changes of thresholds and usage states into events.
func (sch *Scheduler) WatchUsage() {
	v := sch.CurrentView()
	for _, s := range sch.AllNodes() {
		if s.Agent == nil || s.Session.Watched == s.Session.Version {
			continue
		}
		s.Session.Watched = s.Session.Version
		node := v.Usage(s)
		// An agent that has only just started has not measured its rates yet.
		if _, measured := node.Measurements[api.CPUIdle]; !node.Connected || !measured && node.MeasurementErrors[api.CPUIdle] == "" {
			continue
		}
		a := s.Agent
		var crossed []string
		for _, c := range s.Capacity(false).Crossings() {
			crossed = append(crossed, c.Name)
			if !slices.Contains(a.Crossed, c.Name) {
				sch.Emit(api.Event{Kind: api.EventThresholdCrossed, Node: node.Name, Threshold: c.Name, Message: node.Name + ": " + c.Reason})
			}
		}
		for _, name := range a.Crossed {
			if !slices.Contains(crossed, name) {
				sch.Emit(api.Event{Kind: api.EventThresholdCleared, Node: node.Name, Threshold: name, Message: node.Name + ": its " + name + " is no longer past the threshold"})
			}
		}
		was := cmp.Or(a.UsageState, api.UsageIdle)
		if node.UsageState != was {
			message := fmt.Sprintf("%s went from %s to %s", node.Name, was, node.UsageState)
			if node.BusyReason != "" {
				message += ", as " + node.BusyReason
			}
			sch.Emit(api.Event{Kind: api.EventUsageState, Node: node.Name, UsageState: node.UsageState, Message: message})
		}
		if node.UsageState != was || !slices.Equal(crossed, a.Crossed) {
			a.UsageState, a.Crossed = node.UsageState, crossed
			sch.Agents.Put(node.Name, a)
		}
	}
}
