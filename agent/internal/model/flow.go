package model

import "time"

// SocketEnd is one end of a TCP or UDP connection.
type SocketEnd struct {
	Protocol string `json:"protocol"`
	// Host and Port are the listener's address, at either end.
	Host    string `json:"host"`
	Port    int    `json:"port"`
	Listens bool   `json:"listens,omitempty"`
	Sends   bool   `json:"sends,omitempty"`
}

// FlowCheck is a health check that compares what a component takes in with what it gives out.
type FlowCheck struct {
	// Port names the port on which data must move.
	Port string `json:"port"`
	// Grace is for how long after a launch the check always passes.
	Grace time.Duration `json:"grace,omitempty"`
	// Ends are those of all a plain program's connections.
	Ends []PortEnd `json:"ends,omitempty"`
	// Inputs names the ports of a REDHAWK component that its waveform connects something to.
	Inputs []string `json:"inputs,omitempty"`
}

// PortEnd is a SocketEnd with the name that its component has for it.
type PortEnd struct {
	SocketEnd
	Name string `json:"name"`
	// External is set for an external port, which need not have a peer.
	External bool `json:"external,omitempty"`
}
