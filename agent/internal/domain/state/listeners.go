package state

import (
	"cmp"
	"fmt"
	"net"
	"strconv"

	"terraform-provider-rh/internal/api"
)

// Listener is the address of a stream.
type Listener struct {
	Node string `json:"node"`
	Host string `json:"host"`
	Port int    `json:"port,omitempty"`
	// Open is set once it has been dialled from another node, and for an external port.
	Open bool `json:"open,omitempty"`
	// FixedFor is the protocol of a port that the configuration sets. It is empty if the domain chose the port.
	FixedFor string `json:"fixed_for,omitempty"`
	// Renewals counts how often it needed a new port, as another program took the old one while it was down.
	Renewals int `json:"renewals,omitempty"`
	// Replaced is set for an external port that the domain has moved off a lost node, until the next apply.
	Replaced bool `json:"replaced,omitempty"`
}

// SocketPort returns the port that it holds. One that the domain chose is held for both protocols.
func (l Listener) SocketPort() api.SocketPort {
	return api.SocketPort{Protocol: l.FixedFor, Number: l.Port}
}

// Address returns it as HOST:PORT.
func (l Listener) Address() string { return net.JoinHostPort(l.Host, strconv.Itoa(l.Port)) }

// SameAddress reports whether those who dial one reach the other.
func (l Listener) SameAddress(other Listener) bool {
	return l.Node == other.Node && l.Host == other.Host && l.Port == other.Port
}

// Peer is an external port of another waveform, as it was when a version that dials it was made.
type Peer struct {
	Listener
	// End has the waveform and the port's name, and Part is the component that listens.
	End      api.End `json:"end"`
	Part     string  `json:"part"`
	Protocol string  `json:"protocol"`
}

// ListenerOf returns the address of a stream, in this waveform or another.
func (v *Version) ListenerOf(stream string) Listener {
	return cmp.Or(v.Listeners[stream], v.Peers[stream].Listener)
}

// PeerIn returns what a connection dials in the other waveform's spec, still without an address.
func PeerIn(other api.WaveformSpec, c api.Connection) (Peer, error) {
	end, _ := c.Peer()
	port := other.ExternalPorts[end.Port]
	part, _ := port.Connection().Ends()
	return Peer{End: end, Part: part, Protocol: api.Value(port.Protocol, api.ProtocolTCP)}, other.CheckAccepts(c)
}

// CurrentPeer returns what a connection has to dial in the current version of the other waveform.
func (db *DB) CurrentPeer(c api.Connection) (Peer, error) {
	end, _ := c.Peer()
	w := db.Waveforms.Rows[end.Waveform]
	if w == nil || w.Current == nil {
		return Peer{}, fmt.Errorf("there is no waveform %s", end.Waveform)
	}
	peer, err := PeerIn(w.Current.Spec, c)
	peer.Listener = w.Current.Listeners[end.Port]
	return peer, err
}

// cutOffDialers says, by component of v, why it does not have the address of a peer in another waveform.
func (db *DB) cutOffDialers(v *Version) map[string]string {
	causes := map[string]string{}
	for name, dialled := range api.Sorted(v.Peers) {
		_, dialer := v.Spec.Connections[name].Ends()
		switch peer, err := db.CurrentPeer(v.Spec.Connections[name]); {
		case err != nil:
			causes[dialer] = fmt.Sprintf("has lost connection %s, as %v", name, err)
		case !peer.SameAddress(dialled.Listener):
			causes[dialer] = fmt.Sprintf("has the old address of %s, which is now at %s on %s", peer.End.Label(), peer.Address(), peer.Node)
		}
	}
	return causes
}
