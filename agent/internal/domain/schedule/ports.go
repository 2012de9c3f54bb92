package schedule

import (
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

type machinePort struct {
	machine string
	port    int
}

// AssignPorts gives each connection of next a port. One whose listener stays on
// its node keeps the port it has in current. taken lists, by node, the ports of
// other programs.
func (sch *Scheduler) AssignPorts(next, current *state.Version, taken map[string][]int) error {
	if len(next.Listeners) == 0 {
		return nil
	}
	facts := func(node string) model.Facts { return sch.NodeInfo(node).Facts() }
	used := sch.portsInUse(next)
	for node, ports := range taken {
		for _, port := range ports {
			used[machinePort{facts(node).Machine, port}] = true
		}
	}

	// lastGiven is by node. All ports below it are in use, so the next search starts there.
	lastGiven := map[string]int{}
	for name, l := range api.Sorted(next.Listeners) {
		if current != nil && current.Listeners[name].Node == l.Node {
			l.Port = current.Listeners[name].Port
			next.Listeners[name] = l
			continue
		}
		host := facts(l.Node)
		l.Port = max(host.Ports.First, lastGiven[l.Node])
		for used[machinePort{host.Machine, l.Port}] {
			l.Port++
		}
		if l.Port > host.Ports.Last {
			return api.Errorf(api.CodeNoFit, "connection %s needs a port; %s has none free in its --port-range %s", name, l.Node, host.Ports).At("connections", api.ComponentName(name))
		}
		used[machinePort{host.Machine, l.Port}], next.Listeners[name], lastGiven[l.Node] = true, l, l.Port
	}
	return nil
}

// portsInUse returns those of other versions, on the machines where next listens.
func (sch *Scheduler) portsInUse(next *state.Version) map[machinePort]bool {
	machines, used := map[string]bool{}, map[machinePort]bool{}
	for _, l := range next.Listeners {
		machines[sch.NodeInfo(l.Node).Facts().Machine] = true
	}
	for _, s := range sch.AllNodes() {
		if s.Agent == nil || !machines[s.Agent.Facts.Machine] {
			continue
		}
		for _, w := range sch.WaveformsOn(s.Name) {
			for _, v := range w.Versions() {
				for _, l := range v.Listeners {
					if l.Node == s.Name && v != next {
						used[machinePort{s.Agent.Facts.Machine, l.Port}] = true
					}
				}
			}
		}
	}
	return used
}
