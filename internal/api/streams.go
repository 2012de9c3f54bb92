package api

import (
	"slices"
	"strconv"
	"strings"
)

// Stream is one address of a connection: each replica at its listening end has its
// own, and all at the other end dial every one. But if both ends are per_node, each
// replica dials only the one on its own node.
type Stream struct {
	// Key is the connection's name, with the listener's index if that is a replica.
	Key        string
	Connection string
	Listener   string
	Dialers    []string
	// FollowsNodes is set if a dialer on another node may come at any time, with its node.
	FollowsNodes bool
	// External is set for an external port, which has no Dialers in its own waveform.
	External bool
	// Crosses is set if the listener is in another waveform. Listener is then empty.
	Crosses bool
	// Fixed is the port that the connection sets, if it does.
	Fixed SocketPort
}

// Streams are in the order of their connections' names, and then of the replicas.
func (s WaveformSpec) Streams() []Stream {
	streams := make([]Stream, 0, len(s.Connections))
	for name, connection := range Sorted(s.PlainConnections()) {
		listener, dialer := connection.Ends()
		if s.size(listener) == 0 {
			continue
		}
		_, external := s.ExternalPorts[name]
		_, crosses := connection.Peer()
		var dialers []string
		if !external {
			dialers = s.PartsOf(dialer)
		}
		followsNodes, pairsByNode := s.Components[dialer].IsPerNode(), s.pairsByNode(connection)
		for _, part := range s.PartsOf(listener) {
			index := strings.TrimPrefix(part, listener)
			stream := Stream{name + index, name, part, dialers, followsNodes, external, crosses, connection.FixedPort()}
			if pairsByNode {
				stream.Dialers, stream.FollowsNodes = nil, false
				if slices.Contains(dialers, dialer+index) {
					stream.Dialers = []string{dialer + index}
				}
			}
			streams = append(streams, stream)
		}
	}
	return streams
}

// pairsByNode reports whether both ends of a connection are per_node.
func (s WaveformSpec) pairsByNode(c Connection) bool {
	listener, dialer := c.Ends()
	return s.Components[listener].IsPerNode() && s.Components[dialer].IsPerNode()
}

// PortVariable is the variable through which a part learns the address of a stream.
type PortVariable struct {
	Variable string
	Stream   string
	Listens  bool
}

// PortVariables returns the variables of each part. They are indexed, in the order
// of the streams, at a port that has several connections or dials replicas.
func (s WaveformSpec) PortVariables() map[string][]PortVariable {
	type partPort struct{ part, port string }
	connections, connectionsAt := s.PlainConnections(), map[string]int{}
	for _, connection := range connections {
		connectionsAt[connection.From]++
		connectionsAt[connection.To]++
	}
	variables, counts := map[string][]PortVariable{}, map[partPort]int{}
	stems := map[string]string{}
	for _, stream := range s.Streams() {
		connection := connections[stream.Connection]
		dialsReplicas := s.Component(stream.Listener).replicated() && !s.pairsByNode(connection)
		add := func(part, end string, listens bool) {
			_, port, _ := strings.Cut(end, ".")
			if stems[port] == "" {
				stems[port] = variableName(portPrefix, port)
			}
			variable := stems[port]
			if connectionsAt[end] > 1 || !listens && dialsReplicas {
				variable += "_" + strconv.Itoa(counts[partPort{part, port}])
				counts[partPort{part, port}]++
			}
			variables[part] = append(variables[part], PortVariable{variable, stream.Key, listens})
		}
		listening, dialing := connection.ports()
		if !stream.Crosses {
			add(stream.Listener, listening, true)
		}
		for _, dialer := range stream.Dialers {
			add(dialer, dialing, false)
		}
	}
	return variables
}
