package api

// Edge is a connection of any kind, as a viewer may see it.
type Edge struct {
	// Name is that of the connection or the external port, or the key of a SAD's connection.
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
	for _, link := range s.Links() {
		edges = append(edges, Edge{Name: link.Key, Protocol: ProtocolCORBA, From: link.Uses.edgeEnd(), To: link.Provides.edgeEnd()})
	}
	return edges
}

func (e End) edgeEnd() EdgeEnd {
	return EdgeEnd{Component: e.Component, Waveform: e.Waveform, Port: e.Port, Channel: e.Channel}
}
