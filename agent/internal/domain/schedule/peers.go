package schedule

import (
	"fmt"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// A component with a command may dial an external port of another waveform. The address is in its
// variables and so in its revision. Terraform plans the other waveform first, so if that moves, the
// same plan shows the dialer's restart. The listener is told nothing of those who dial it.

// peerOf returns what a connection has to dial in the view. Its Port is 0 if only the other waveform's apply will tell.
func (v *View) peerOf(c api.Connection) (state.Peer, error) {
	end, _ := c.Peer()
	if v.plan.deferred[end.Waveform] {
		return state.Peer{End: end}, nil
	}
	current, err := v.sch.CurrentPeer(c)
	if _, planned := v.plan.ByKey[state.ResourceKey(api.KindWaveform, end.Waveform)]; !planned {
		return current, err
	}
	alloc := v.latest(api.KindWaveform, end.Waveform)
	if alloc == nil {
		return state.Peer{}, fmt.Errorf("this plan destroys waveform %s", end.Waveform)
	}
	peer, err := state.PeerIn(*alloc.Waveform, c)
	peer.Node = alloc.Placement[peer.Part]
	peer.Host, peer.Port = v.NodeInfo(peer.Node).Facts().Host(), alloc.Waveform.ExternalPorts[end.Port].Connection().FixedPort().Number
	// A waveform that is replaced has no homes, and after a restore the current version may not be what runs.
	w := v.sch.Waveforms.Rows[end.Waveform]
	continues := alloc.Homes != nil && w != nil && w.Current != nil && len(w.Current.Lost) == 0 && len(v.sch.OrphansOf(w.Name)) == 0
	if peer.Port == 0 && continues && current.Node == peer.Node && current.FixedFor == "" && !v.sch.hasLostPort(current.Listener) {
		peer.Port = current.Port
	}
	return peer, err
}

// addPeer gives next the address that one of its connections dials. It keeps the old one if the peer has gone, so that nothing restarts for that.
func (v *View) addPeer(next *state.Version, was state.Version, connection string, from Basis) {
	peer, err := v.peerOf(next.Spec.Connections[connection])
	if err != nil || from.KeepsSettings && !peer.Replaced {
		peer = was.Peers[connection]
	}
	if next.Peers == nil {
		next.Peers = map[string]state.Peer{}
	}
	next.Peers[connection] = peer
}

// checkPeers refuses a new or changed connection to an external port that does not take it. Of one
// that runs already it only warns, so that the waveforms can be changed and destroyed in any order.
func (v *View) checkPeers(p api.Proposal) (warnings []api.Warning, refusal *api.Error) {
	current := api.Value(v.sch.recordedVersion(p), state.Version{})
	for name, c := range api.Sorted(p.Waveform.Connections) {
		end, crosses := c.Peer()
		if !crosses {
			continue
		}
		at := api.Path{"connections", name}
		switch _, err := v.peerOf(c); {
		case err == nil:
		case state.SameJSON(c, current.Spec.Connections[name]):
			warnings = append(warnings, state.Warning(staysUnconnected(p.Name), at, "Connection %s of waveform %s stays unconnected, as %v.", name, p.Name, err))
		case v.latest(api.KindWaveform, end.Waveform) == nil:
			return nil, api.Errorf(api.CodeInvalid, "connection %s: %v", name, noWaveform(end.Waveform)).At(at...)
		default:
			return nil, api.Errorf(api.CodeInvalid, "connection %s: %v", name, err).At(at...)
		}
	}
	return warnings, nil
}

// awaitingAddresses returns the components of next that dial a port whose number is not known yet.
func awaitingAddresses(next *state.Version) map[string]bool {
	dialers := map[string]bool{}
	for name, peer := range next.Peers {
		_, dialer := next.Spec.Connections[name].Ends()
		dialers[dialer] = dialers[dialer] || peer.Port == 0
	}
	return dialers
}

// neighbours returns, in order, the other waveforms that are connected to external ports of one.
func (v *View) neighbours(waveform string) (found []*state.Allocation) {
	for _, allocations := range api.Sorted(maps.Collect(v.About(state.TopicLinks + waveform))) {
		found = append(found, allocations[len(allocations)-1])
	}
	return slices.DeleteFunc(found, func(alloc *state.Allocation) bool { return alloc.Name() == waveform })
}
