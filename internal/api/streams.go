package api

import (
	"strconv"
	"strings"
)

// Stream is one address of a connection: each replica at its listening end has its
// own, and all at the other end dial every one.
type Stream struct {
	// Key is the connection's name, with the listener's index if that is a replica.
	Key        string
	Connection string
	Listener   string
	Dialers    []string
}

// Streams are in the order of their connections' names, and then of the replicas.
func (s WaveformSpec) Streams() []Stream {
	var streams []Stream
	for name, connection := range Sorted(s.Connections) {
		listener, dialer := connection.Ends()
		if s.size(listener) == 0 {
			continue
		}
		dialers := s.PartsOf(dialer)
		for _, part := range s.PartsOf(listener) {
			streams = append(streams, Stream{name + strings.TrimPrefix(part, listener), name, part, dialers})
		}
	}
	return streams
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
	connectionsAt := map[string]int{}
	for _, connection := range s.Connections {
		connectionsAt[connection.From]++
		connectionsAt[connection.To]++
	}
	variables, counts := map[string][]PortVariable{}, map[partPort]int{}
	stems := map[string]string{}
	for _, stream := range s.Streams() {
		add := func(part, end string, listens bool) {
			_, port, _ := strings.Cut(end, ".")
			if stems[port] == "" {
				stems[port] = variableName(portPrefix, port)
			}
			variable := stems[port]
			if connectionsAt[end] > 1 || !listens && stream.Key != stream.Connection {
				variable += "_" + strconv.Itoa(counts[partPort{part, port}])
				counts[partPort{part, port}]++
			}
			variables[part] = append(variables[part], PortVariable{variable, stream.Key, listens})
		}
		listening, dialing := s.Connections[stream.Connection].ports()
		add(stream.Listener, listening, true)
		for _, dialer := range stream.Dialers {
			add(dialer, dialing, false)
		}
	}
	return variables
}
