package api

import "strings"

// Edge is a connection of either kind, TCP or CORBA, as a viewer may see it.
type Edge struct {
	From EdgeEnd `json:"from"`
	To   EdgeEnd `json:"to"`
}

// EdgeEnd is a port of a component or of another waveform. With neither, it is of
// an object whose reference is withheld, as that is all it takes to control it.
type EdgeEnd struct {
	Component string `json:"component,omitempty"`
	Waveform  string `json:"waveform,omitempty"`
	Port      string `json:"port,omitempty"`
}

// Edges lists the TCP connections by name, and then the CORBA ones.
func (s WaveformSpec) Edges() []Edge {
	var edges []Edge
	for _, connection := range Sorted(s.Connections) {
		edges = append(edges, Edge{writtenEdgeEnd(connection.From), writtenEdgeEnd(connection.To)})
	}
	for _, link := range s.Links() {
		edges = append(edges, Edge{link.Uses.edgeEnd(), link.Provides.edgeEnd()})
	}
	return edges
}

func writtenEdgeEnd(written string) EdgeEnd {
	component, port, _ := strings.Cut(written, ".")
	return EdgeEnd{Component: component, Port: port}
}

func (e End) edgeEnd() EdgeEnd {
	return EdgeEnd{Component: e.Component, Waveform: e.Waveform, Port: e.Port}
}
