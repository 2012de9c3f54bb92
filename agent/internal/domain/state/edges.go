package state

import (
	"cmp"

	"terraform-provider-rh/internal/api"
)

// Loopback is the host of what is not opened to the network.
const Loopback = "127.0.0.1"

// EdgesOf returns the connections of a version, with the addresses of their ends.
func (db *DB) EdgesOf(v *Version) []api.Edge {
	listeners := map[string][]api.EndAddress{}
	for _, stream := range v.Spec.Streams() {
		l, part := v.ListenerOf(stream.Key), cmp.Or(stream.Listener, v.Peers[stream.Key].Part)
		listeners[stream.Connection] = append(listeners[stream.Connection], api.EndAddress{Part: part, Node: l.Node, Host: l.Host, Port: l.Port})
	}
	edges := v.Spec.Edges()
	for i := range edges {
		edge := &edges[i]
		if peer, crosses := v.Peers[edge.Name]; crosses {
			edge.Protocol = peer.Protocol
		}
		for _, end := range []*api.EdgeEnd{&edge.From, &edge.To} {
			switch {
			case edge.Protocol == api.ProtocolCORBA:
				end.Addresses = db.corbaAddresses(v, *end)
			case end.Listens:
				end.Addresses = listeners[edge.Name]
			case end.Component != "":
				end.Addresses = db.dialerAddresses(v, end.Component)
			}
		}
	}
	return edges
}

func (db *DB) dialerAddresses(v *Version, component string) (addresses []api.EndAddress) {
	for _, part := range v.Spec.PartsOf(component) {
		node := v.Placement[part]
		addresses = append(addresses, api.EndAddress{Part: part, Node: node, Host: db.NodeInfo(node).Facts().Host()})
	}
	return addresses
}

// corbaAddresses returns that of the component at an end, or nil if the end is no component of any waveform.
func (db *DB) corbaAddresses(v *Version, end api.EdgeEnd) []api.EndAddress {
	part := end.Component
	if w := db.Waveforms.Rows[end.Waveform]; w != nil && w.Current != nil {
		v, part = w.Current, w.ExternalPort(end.Port).Component
	}
	node, placed := v.Placement[part]
	if !placed {
		return nil
	}
	return []api.EndAddress{{Part: part, Node: node, Host: cmp.Or(v.Nodes[node].CORBAAddress, Loopback)}}
}
