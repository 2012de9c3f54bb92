package schedule

import (
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// Only a node can tell which ports other programs have. A plan asks just before it is made, and only about
// the ports that bear on it. The answers stay in the nodes' sessions, so that the apply comes to the same result.

// ProbePorts returns, by node, the questions that a plan needs answered, and forgets the answers that no longer count.
func (sch *Scheduler) ProbePorts(request api.PreviewRequest) map[string]nodeapi.Query {
	queries := map[string]nodeapi.Query{}
	ask := func(node string, probe nodeapi.PortProbe) {
		if s := sch.NodeInfo(node); s.Facts().Protocol > 0 && sch.Connected(node) && !sch.Unheard[node] {
			queries[node] = nodeapi.Query{Probes: append(queries[node].Probes, probe)}
		}
	}
	// What is taken over may hold its port already.
	if ports := request.Waveform.FixedPorts(); len(ports) > 0 && request.Takeover == nil {
		uses, wanted := sch.portUses(maps.Keys(sch.Agents.Rows)), slices.Concat(slices.Collect(maps.Values(ports))...)
		for node := range sch.Agents.Rows {
			for _, port := range wanted {
				known := overlapping(uses[sch.machinePort(node, port.Number)], port)
				switch {
				case !isCandidate(request.Spec, node):
				case len(known) == 0:
					ask(node, nodeapi.PortProbe{SocketPort: port})
				case known[0].Node == node && sch.downListener(known[0]) != nil:
					ask(node, nodeapi.PortProbe{SocketPort: port, Instance: sch.downListener(known[0]).ID})
				default:
					delete(sch.Session(node).TakenPorts, port)
				}
			}
		}
	}
	current := sch.recordedVersion(request.Proposal)
	if current == nil || api.Value(request.Applying, false) {
		return queries
	}
	for _, stream := range current.Spec.Streams() {
		l := current.Listeners[stream.Key]
		if stream.Crosses || l.FixedFor != "" {
			continue
		}
		if in := sch.downInstance(request.Name, stream.Listener); in != nil {
			ask(l.Node, nodeapi.PortProbe{SocketPort: l.SocketPort(), Instance: in.ID})
		} else {
			delete(sch.NodeInfo(l.Node).Session.TakenPorts, l.SocketPort())
		}
	}
	return queries
}

// downInstance returns the instance of a part if that is down and meant to run again, so that
// another program may have taken its ports. It returns nil if the waveform may not run as on record.
func (sch *Scheduler) downInstance(waveform, part string) *state.Instance {
	w := sch.Waveforms.Rows[waveform]
	in := w.InstanceOf(w.Current, part)
	down := []api.State{api.StateStaged, api.StateRestarting, api.StateCrashLoop, api.StateFailed}
	switch {
	case in == nil || !slices.Contains(down, in.Status.State) || in.Policy.Restart == api.RestartNever && in.WasLaunched():
	case w.Rollout != nil || len(w.Current.Lost) > 0 || len(sch.OrphansOf(waveform)) > 0:
	default:
		return in
	}
	return nil
}

// downListener is downInstance for the part that has a port.
func (sch *Scheduler) downListener(use portUse) *state.Instance {
	if use.orphan {
		return nil
	}
	current := api.Value(sch.Waveforms.Rows[use.waveform].Current, state.Version{})
	for _, stream := range current.Spec.Streams() {
		if stream.Key == use.stream {
			return sch.downInstance(use.waveform, stream.Listener)
		}
	}
	return nil
}

// NoteTakenPorts takes in the answers to ProbePorts.
func (sch *Scheduler) NoteTakenPorts(answers map[string]nodeapi.Answer) {
	for node, answer := range answers {
		session := sch.Session(node)
		for _, probe := range answer.Probes {
			switch {
			case !probe.Taken:
				delete(session.TakenPorts, probe.SocketPort)
			case session.TakenPorts == nil:
				session.TakenPorts = map[api.SocketPort]bool{probe.SocketPort: true}
			default:
				session.TakenPorts[probe.SocketPort] = true
			}
		}
	}
}

// warnOfRenewals tells why connections whose configuration is the same restart their ends.
func (pl *planner) warnOfRenewals(next *state.Version) {
	current := api.Value(pl.sch.recordedVersion(pl.Proposal), state.Version{})
	for name, l := range api.Sorted(next.Listeners) {
		if old := current.Listeners[name]; old.Node == l.Node && l.Renewals > old.Renewals {
			pl.warn("Connection "+name+" of "+pl.Name+" gets a new port", next.Spec.ConnectionPath(api.ComponentName(name)),
				"Another program has taken port %d on %s while the listener of connection %s was down. Both its ends get a new port.", old.Port, old.Node, name)
		}
	}
}
