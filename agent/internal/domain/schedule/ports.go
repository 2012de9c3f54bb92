package schedule

import (
	"iter"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// addListeners works out where each stream of next listens, except for the ports that the domain chooses.
func (v *View) addListeners(next *state.Version, was state.Version, from Basis) {
	for _, stream := range next.Spec.Streams() {
		if stream.Crosses {
			v.addPeer(next, was, stream.Connection, from)
			continue
		}
		l := state.Listener{Node: next.Placement[stream.Listener], Host: state.Loopback, Port: stream.Fixed.Number, FixedFor: stream.Fixed.Protocol}
		old := was.Listeners[stream.Key]
		stays := old.Node == l.Node
		// A stream within one node is not opened to the network. One that has been stays
		// so, which spares the listener a restart when its peer moves in.
		l.Open = stream.External || stream.FollowsNodes || old.Open && stays ||
			slices.ContainsFunc(stream.Dialers, func(dialer string) bool { return next.Placement[dialer] != l.Node })
		if l.Open {
			l.Host = v.NodeInfo(l.Node).Facts().Host()
		}
		if stays && l.FixedFor == "" {
			l.Renewals = old.Renewals
			if v.sch.hasLostPort(old) && !from.KeepsSettings {
				l.Renewals++
			}
		}
		l.Replaced = stream.External && from.KeepsSettings && (old.Replaced || !stays)
		next.Listeners[stream.Key] = l
	}
}

// hasLostPort reports whether another program has taken the port that the domain chose for a listener.
func (sch *Scheduler) hasLostPort(l state.Listener) bool {
	return l.FixedFor == "" && sch.NodeInfo(l.Node).Session.TakenPorts[l.SocketPort()]
}

// machinePort is a port's number on a machine, which is named by the PortSpace of its agents.
type machinePort struct {
	machine string
	port    int
}

func (sch *Scheduler) machinePort(node string, port int) machinePort {
	return machinePort{sch.NodeInfo(node).Facts().PortSpace(), port}
}

// AssignPorts gives each stream of next a port, and notes which are new. One whose
// listener stays on its node keeps the port that it has in current, which may be nil.
func (sch *Scheduler) AssignPorts(next, current *state.Version) error {
	if len(next.Listeners) == 0 {
		return nil
	}
	was, uses := api.Value(current, state.Version{}), sch.portUses(maps.Values(next.Placement))
	held := map[machinePort]bool{}
	for _, l := range was.Listeners {
		held[sch.machinePort(l.Node, l.Port)] = true
	}
	next.NewPorts = map[string]bool{}
	for _, stream := range next.Spec.Streams() {
		l, old := next.Listeners[stream.Key], was.Listeners[stream.Key]
		// After a restore, the port of a listener that turned out to be gone may be another waveform's.
		givenAway := was.Lost[stream.Listener] && slices.ContainsFunc(uses[sch.machinePort(old.Node, old.Port)], func(use portUse) bool { return use.waveform != next.Spec.Name })
		switch {
		case stream.Crosses:
		case l.FixedFor != "":
			next.NewPorts[stream.Key] = !held[sch.machinePort(l.Node, l.Port)]
		case old.Node == l.Node && old.FixedFor == "" && old.Renewals == l.Renewals && !givenAway:
			l.Port = old.Port
			next.Listeners[stream.Key] = l
		}
	}
	if err := sch.checkOwnPorts(next); err != nil {
		return err
	}
	return sch.choosePorts(next, uses, nil)
}

// ReplaceTakenPorts chooses again the new ports of next that nodes have found in use. taken lists those by node.
func (sch *Scheduler) ReplaceTakenPorts(next *state.Version, taken map[string][]int) error {
	return sch.choosePorts(next, sch.portUses(maps.Values(next.Placement)), taken)
}

// choosePorts gives a free port to each listener that has none, or one that is taken.
func (sch *Scheduler) choosePorts(next *state.Version, uses map[machinePort][]portUse, taken map[string][]int) error {
	used := map[machinePort]bool{}
	for _, l := range next.Listeners {
		used[sch.machinePort(l.Node, l.Port)] = true
	}
	for node, ports := range taken {
		for _, port := range ports {
			used[sch.machinePort(node, port)] = true
		}
	}
	promised, dialled := sch.plannedPorts(), sch.dialledPorts()
	// lastGiven is by node. All ports below it are in use, so the next search starts there.
	lastGiven := map[string]int{}
	for name, l := range api.Sorted(next.Listeners) {
		if l.Port != 0 && (l.FixedFor != "" || !slices.Contains(taken[l.Node], l.Port)) {
			continue
		}
		isFree := func(port machinePort) bool {
			meant, isDialled := dialled[port]
			return !used[port] && uses[port] == nil && !promised[port] && (!isDialled || meant == api.End{Waveform: next.Spec.Name, Port: name})
		}
		ports := sch.NodeInfo(l.Node).Facts().Ports
		port := sch.machinePort(l.Node, max(ports.First, lastGiven[l.Node]))
		for !isFree(port) {
			port.port++
		}
		if port.port > ports.Last {
			return api.Errorf(api.CodeNoFit, "connection %s needs a port; %s has none free in its --port-range %s", name, l.Node, ports).At(next.Spec.ConnectionPath(api.ComponentName(name))...)
		}
		if next.NewPorts == nil {
			next.NewPorts = map[string]bool{}
		}
		l.Port = port.port
		used[port], next.Listeners[name], next.NewPorts[name], lastGiven[l.Node] = true, l, true, l.Port
	}
	return nil
}

// portUse is a listener that a waveform has, or has left unmanaged.
type portUse struct {
	state.Listener
	waveform, stream string
	orphan           bool
}

// portUses returns the listeners on the machines of some nodes.
func (sch *Scheduler) portUses(nodes iter.Seq[string]) map[machinePort][]portUse {
	machines, uses := map[string]bool{}, map[machinePort][]portUse{}
	for node := range nodes {
		machines[sch.NodeInfo(node).Facts().PortSpace()] = true
	}
	for _, s := range sch.AllNodes() {
		if s.Agent == nil || !machines[s.Agent.Facts.PortSpace()] {
			continue
		}
		add := func(waveform string, listeners map[string]state.Listener, orphan bool) {
			for stream, l := range listeners {
				if port := (machinePort{s.Agent.Facts.PortSpace(), l.Port}); l.Node == s.Name {
					uses[port] = append(uses[port], portUse{l, waveform, stream, orphan})
				}
			}
		}
		for _, o := range s.Session.Orphans {
			add(o.Waveform, o.Listeners, true)
		}
		for _, w := range sch.WaveformsOn(s.Name) {
			for _, v := range w.Versions() {
				add(w.Name, v.Listeners, false)
			}
		}
	}
	return uses
}

// plannedPorts returns the fixed ports that plans have found free, so that the domain does not choose one before their apply.
func (sch *Scheduler) plannedPorts() map[machinePort]bool {
	planned := map[machinePort]bool{}
	for key := range sch.MemosWithPorts {
		m := sch.Memos.Rows[key]
		ports := m.Waveform.FixedPorts()
		for part, node := range m.Placement {
			for _, port := range ports[api.ComponentName(part)] {
				planned[sch.machinePort(node, port.Number)] = true
			}
		}
	}
	return planned
}

// dialledPorts returns the ports that waveforms dial in others, each with the external port that is meant.
// If that has moved or gone, its number must go to no other, which would then be sent the wrong data.
func (sch *Scheduler) dialledPorts() map[machinePort]api.End {
	dialled := map[machinePort]api.End{}
	for name := range api.Sorted(sch.WithPeers) {
		for _, v := range sch.Waveforms.Rows[name].Versions() {
			for _, peer := range api.Sorted(v.Peers) {
				dialled[sch.machinePort(peer.Node, peer.Port)] = peer.End
			}
		}
	}
	return dialled
}
