package api

import "strings"

// Edge is a connection of any kind, as a viewer may see it.
type Edge struct {
	// Name is that of the connection or the external port, or one of the LinkNames.
	Name string `json:"name"`
	// Protocol is tcp, udp or corba.
	Protocol string  `json:"protocol"`
	From     EdgeEnd `json:"from"`
	To       EdgeEnd `json:"to"`
}

// EdgeEnd is a port of a component or of another waveform, or an event channel. Otherwise it is the open end of an
// external port, or belongs to a CORBA object whose reference is withheld, as that is all it takes to control it.
type EdgeEnd struct {
	Component string `json:"component,omitempty"`
	Waveform  string `json:"waveform,omitempty"`
	Port      string `json:"port,omitempty"`
	Channel   string `json:"channel,omitempty"`
	// Listens is set at the end of a TCP or UDP connection that the other end dials.
	Listens bool `json:"listens,omitempty"`
	// Addresses has one for each process at this end.
	Addresses []EndAddress `json:"addresses,omitempty"`
}

// EndAddress is where one process at an end of a connection is.
type EndAddress struct {
	// Part is the component or the replica, in the end's waveform.
	Part string `json:"part"`
	Node string `json:"node"`
	Host string `json:"host"`
	// Port is set only where the end Listens. Other programs choose their own.
	Port int `json:"port,omitempty"`
}

// Edges lists the TCP and UDP connections by name, and then the CORBA ones. They have no Addresses yet.
func (s WaveformSpec) Edges() []Edge {
	var edges []Edge
	for name, c := range Sorted(s.PlainConnections()) {
		edge := Edge{Name: name, Protocol: Value(c.Protocol, ProtocolTCP), From: parseEnd(c.From).edgeEnd(), To: parseEnd(c.To).edgeEnd()}
		edge.From.Listens, edge.To.Listens = c.FromListens(), !c.FromListens()
		edges = append(edges, edge)
	}
	names := s.LinkNames()
	for _, link := range s.Links() {
		edges = append(edges, Edge{Name: names[link.Key], Protocol: ProtocolCORBA, From: link.Uses.edgeEnd(), To: link.Provides.edgeEnd()})
	}
	return edges
}

// LinkNames returns, by key, what users know each CORBA connection as. A SAD's has its id, and
// only where several have the same id the whole key, which goes on to name the uses port.
func (s WaveformSpec) LinkNames() map[string]string {
	names, uses := map[string]string{}, map[string]int{}
	for _, link := range s.Links() {
		names[link.Key], _, _ = strings.Cut(link.Key, " from ")
		uses[names[link.Key]]++
	}
	for key, name := range names {
		if uses[name] > 1 {
			names[key] = key
		}
	}
	return names
}

func (e End) edgeEnd() EdgeEnd {
	return EdgeEnd{Component: e.Component, Waveform: e.Waveform, Port: e.Port, Channel: e.Channel}
}
