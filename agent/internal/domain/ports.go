package domain

import (
	"slices"

	"terraform-provider-rh/internal/api"
)

type machinePort struct {
	machine string
	port    int
}

// assignPorts gives each connection of next a port. One whose listener stays on
// its node keeps the port it has in current. taken lists, by node, the ports of
// other programs.
func (d *Core) assignPorts(next, current *version, taken map[string][]int) error {
	if len(next.Listeners) == 0 {
		return nil
	}
	facts := func(node string) api.Facts { return d.site(node).facts() }
	used := d.portsInUse(next)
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
func (d *Core) portsInUse(next *version) map[machinePort]bool {
	machines, used := map[string]bool{}, map[machinePort]bool{}
	for _, l := range next.Listeners {
		machines[d.site(l.Node).facts().Machine] = true
	}
	for _, s := range d.allSites() {
		if s.agent == nil || !machines[s.agent.Facts.Machine] {
			continue
		}
		for _, w := range d.waveformsOn(s.name) {
			for _, v := range w.versions() {
				for _, l := range v.Listeners {
					if l.Node == s.name && v != next {
						used[machinePort{s.agent.Facts.Machine, l.Port}] = true
					}
				}
			}
		}
	}
	return used
}

// newPorts returns the ports that a component listens on in v and that no
// component of current has.
func (v *version) newPorts(ports []api.PortVariable, current *version) []int {
	var fresh []int
	for _, port := range ports {
		if l := v.Listeners[port.Stream]; port.Listens && (current == nil || current.Listeners[port.Stream].Node != l.Node) {
			fresh = append(fresh, l.Port)
		}
	}
	return fresh
}

// dodgeTakenPorts starts a roll-out over with other ports, if a node has found
// one of the new ones in use. Nothing has been stopped or launched by then.
func (d *Core) dodgeTakenPorts(w *waveform) error {
	r, clash := w.Rollout, false
	if len(r.TakenPorts) == 0 {
		return nil
	}
	for _, in := range w.Instances {
		clash = clash || in.Goal == api.GoalFetch && slices.ContainsFunc(in.NewPorts, func(port int) bool {
			return slices.Contains(r.TakenPorts[in.Node], port)
		})
	}
	if !clash {
		return nil
	}
	if err := d.assignPorts(r.Next, w.Current, r.TakenPorts); err != nil {
		return err
	}
	d.staff(w, r.Next)
	return nil
}
