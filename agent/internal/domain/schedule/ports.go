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
	used, ofOthers := sch.portsInUse(next)
	lost := lostStreams(next, current)
	for node, ports := range taken {
		for _, port := range ports {
			used[machinePort{facts(node).Machine, port}] = true
		}
	}

	// lastGiven is by node. All ports below it are in use, so the next search starts there.
	lastGiven := map[string]int{}
	for name, l := range api.Sorted(next.Listeners) {
		was := api.Value(current, state.Version{}).Listeners[name]
		givenAway := lost[name] && ofOthers[machinePort{facts(l.Node).Machine, was.Port}]
		if was.Node == l.Node && !givenAway {
			l.Port = was.Port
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

// lostStreams returns the streams of next whose listeners a restore has found gone from current.
func lostStreams(next, current *state.Version) map[string]bool {
	if current == nil || len(current.Lost) == 0 {
		return nil
	}
	lost := map[string]bool{}
	for _, stream := range next.Spec.Streams() {
		lost[stream.Key] = current.Lost[stream.Listener]
	}
	return lost
}

// portsInUse returns those of other versions and of orphans, on the machines where next listens.
// ofOthers has those among them that belong to other waveforms.
func (sch *Scheduler) portsInUse(next *state.Version) (used, ofOthers map[machinePort]bool) {
	machines := map[string]bool{}
	used, ofOthers = map[machinePort]bool{}, map[machinePort]bool{}
	for _, l := range next.Listeners {
		machines[sch.NodeInfo(l.Node).Facts().Machine] = true
	}
	for _, s := range sch.AllNodes() {
		if s.Agent == nil || !machines[s.Agent.Facts.Machine] {
			continue
		}
		add := func(waveform string, listeners map[string]state.Listener) {
			for _, l := range listeners {
				if port := (machinePort{s.Agent.Facts.Machine, l.Port}); l.Node == s.Name {
					used[port], ofOthers[port] = true, ofOthers[port] || waveform != next.Spec.Name
				}
			}
		}
		for _, o := range s.Session.Orphans {
			add(o.Waveform, o.Listeners)
		}
		for _, w := range sch.WaveformsOn(s.Name) {
			for _, v := range w.Versions() {
				if v != next {
					add(w.Name, v.Listeners)
				}
			}
		}
	}
	return used, ofOthers
}
