package schedule

import (
	"maps"
	"net"
	"slices"
	"strconv"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// portResidents returns all that has one of the units' fixed ports, apart from the workloads themselves.
func (v *View) portResidents(workloads []state.Workload, units []placement.Unit) (residents []placement.Resident) {
	wanted := map[string]api.SocketPort{}
	for _, unit := range units {
		for _, m := range unit.Members {
			for _, port := range m.Ports {
				wanted[port.String()] = port
			}
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	own := map[string]bool{}
	for _, c := range workloads {
		own[c.Key()] = true
	}
	uses := v.sch.portUses(maps.Keys(v.sch.Agents.Rows))
	for _, port := range api.Sorted(wanted) {
		holders := v.holdersOfPort(port, own, uses)
		for _, s := range v.sch.AllNodes() {
			if holder := holders[s.Facts().PortSpace()]; holder != "" {
				residents = append(residents, placement.Resident{Machine: s.Machine, AntiAffinity: placement.AntiAffinity{Key: holder, Ports: []api.SocketPort{port}}})
			}
		}
	}
	return residents
}

// holdersOfPort says, by machine, what has a port there. It leaves out the workloads whose keys are in own.
func (v *View) holdersOfPort(port api.SocketPort, own map[string]bool, uses map[machinePort][]portUse) map[string]string {
	holders := map[string]string{}
	for _, s := range v.sch.AllNodes() {
		machine := s.Facts().PortSpace()
		known := overlapping(uses[machinePort{machine, port.Number}], port)
		for _, use := range known {
			// The fixed ports of waveforms come last, as the view has them.
			key := state.ResourceKey(api.KindWaveform, use.waveform)
			if !own[key] && (use.orphan || use.FixedFor == "" && len(v.allocations(key)) > 0) {
				holders[machine] = "connection " + use.stream + " of " + key
			}
		}
		_, agentPort, _ := net.SplitHostPort(s.Facts().Address)
		switch {
		case port.Protocol == api.ProtocolTCP && agentPort == strconv.Itoa(port.Number):
			holders[machine] = "the agent of " + s.Name
		case s.Session.TakenPorts[port] && holders[machine] == "" && (len(known) == 0 || v.sch.downListener(known[0]) != nil):
			holders[machine] = "another program"
		}
	}
	for key, allocations := range api.Sorted(maps.Collect(v.About(state.TopicPort + port.String()))) {
		for _, alloc := range allocations {
			ports := alloc.Waveform.FixedPorts()
			for part, node := range api.Sorted(alloc.Placement) {
				if !own[key] && !alloc.Lost[part] && slices.Contains(ports[api.ComponentName(part)], port) {
					holders[v.NodeInfo(node).Facts().PortSpace()] = alloc.Waveform.Qualified(part)
				}
			}
		}
	}
	return holders
}

func overlapping(uses []portUse, port api.SocketPort) []portUse {
	return slices.DeleteFunc(slices.Clone(uses), func(use portUse) bool { return !use.SocketPort().Overlaps(port) })
}

// checkOwnPorts finds the clashes within a version that the solver cannot see: with a port that
// the domain has chosen, and between two agents of one machine.
func (sch *Scheduler) checkOwnPorts(next *state.Version) error {
	streams := map[machinePort][]string{}
	for name, l := range api.Sorted(next.Listeners) {
		if l.Port == 0 {
			continue
		}
		port := sch.machinePort(l.Node, l.Port)
		for _, other := range streams[port] {
			if next.Listeners[other].SocketPort().Overlaps(l.SocketPort()) {
				return api.Errorf(api.CodeNoFit, "Connections %s on %s and %s on %s would both listen on port %d of one machine.",
					other, next.Listeners[other].Node, name, l.Node, l.Port).At(next.Spec.ConnectionPath(api.ComponentName(name))...)
			}
		}
		streams[port] = append(streams[port], name)
	}
	return nil
}

// fixedPortPath returns the attribute that sets the first fixed port of a component.
func fixedPortPath(spec api.WaveformSpec, component string) api.Path {
	for name, c := range api.Sorted(spec.PlainConnections()) {
		if listener, _ := c.Ends(); listener == component && c.Port != nil {
			return spec.ConnectionPath(name).To("port")
		}
	}
	return nil
}

// fixedPortClashes says, by part, which fixed port its old and its new copy would both listen on.
func (sch *Scheduler) fixedPortClashes(current, next *state.Version) map[string]string {
	before, after, clashes := current.Spec.FixedPorts(), next.Spec.FixedPorts(), map[string]string{}
	for part, node := range next.Placement {
		for _, port := range after[api.ComponentName(part)] {
			sameMachine := sch.machinePort(node, port.Number) == sch.machinePort(current.Placement[part], port.Number)
			if sameMachine && slices.Contains(before[api.ComponentName(part)], port) {
				clashes[part] = "both would listen on " + port.String() + " on " + node
			}
		}
	}
	return clashes
}

// decidesFixedPort reports whether an attribute is the port of a connection, or belongs to a connection that has one.
func decidesFixedPort(spec *api.WaveformSpec, path api.Path) bool {
	return spec != nil && len(path) > 2 && path[0] == "connections" && (path[2] == "port" || spec.Connections[path[1]].Port != nil)
}
