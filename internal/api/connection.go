package api

import (
	"fmt"
	"maps"
	"strings"
)

// The protocols of connections. Only the first two can be set.
const (
	ProtocolTCP   = "tcp"
	ProtocolUDP   = "udp"
	ProtocolCORBA = "corba"
)

// Protocols are the values of a connection's protocol. The first is the default.
var Protocols = []string{ProtocolTCP, ProtocolUDP}

// Connection joins two ports. Each is written "component.port", or "waveform/port" for
// an external port of another waveform.
type Connection struct {
	From     string  `json:"from"`
	To       string  `json:"to"`
	Listen   *string `json:"listen,omitempty"`
	Protocol *string `json:"protocol,omitempty"`
	// Port is the number to listen on. Without it, the domain chooses one.
	Port *int64 `json:"port,omitempty"`
	// FromPort and ToPort name a port of an end that is a CORBA reference.
	FromPort *string `json:"from_port,omitempty"`
	ToPort   *string `json:"to_port,omitempty"`
	ID       *string `json:"id,omitempty"`
}

// ExternalPort is a port on which a component listens for other waveforms, or for anything else
// outside its own. From is set if the component sends there, and To if it receives.
type ExternalPort struct {
	From     *string `json:"from,omitempty"`
	To       *string `json:"to,omitempty"`
	Protocol *string `json:"protocol,omitempty"`
	Port     *int64  `json:"port,omitempty"`
}

// Connection returns the port as a connection whose dialing end is empty.
func (p ExternalPort) Connection() Connection {
	c := Connection{From: Value(p.From, ""), To: Value(p.To, ""), Protocol: p.Protocol, Port: p.Port}
	if p.From != nil {
		c.Listen = new("from")
	}
	return c
}

// PlainConnections returns the connections of components with a command, and their external ports as such.
func (s WaveformSpec) PlainConnections() map[string]Connection {
	if len(s.ExternalPorts) == 0 {
		return s.Connections
	}
	all := map[string]Connection{}
	maps.Copy(all, s.Connections)
	for name, port := range s.ExternalPorts {
		all[name] = port.Connection()
	}
	return all
}

// ConnectionPath returns the attribute that has one of the PlainConnections.
func (s WaveformSpec) ConnectionPath(name string) Path {
	if _, external := s.ExternalPorts[name]; external {
		return Path{"external_ports", name}
	}
	return Path{"connections", name}
}

// parseEnd reads "component.port" or "waveform/port".
func parseEnd(written string) End {
	if waveform, port, external := strings.Cut(written, "/"); external {
		return End{Waveform: waveform, Port: port}
	}
	component, port, _ := strings.Cut(written, ".")
	return End{Component: component, Port: port}
}

// Ends returns the component that listens and the one that dials. One that is outside the waveform is "".
func (c Connection) Ends() (listener, dialer string) {
	listening, dialing := c.ports()
	return parseEnd(listening).Component, parseEnd(dialing).Component
}

// Peer returns the external port of another waveform that the connection dials, if it does.
func (c Connection) Peer() (end End, crosses bool) {
	listening, _ := c.ports()
	end = parseEnd(listening)
	return end, end.Waveform != ""
}

func (c Connection) ports() (listening, dialing string) {
	if c.FromListens() {
		return c.From, c.To
	}
	return c.To, c.From
}

// FromListens reports whether the sender is the end that listens.
func (c Connection) FromListens() bool {
	return Value(c.Listen, "to") == "from" || strings.Contains(c.From, "/")
}

// CheckAccepts says why a connection of another waveform cannot dial the external port of s that it names.
func (s WaveformSpec) CheckAccepts(c Connection) error {
	end, _ := c.Peer()
	port, exists := s.ExternalPorts[end.Port]
	listener, _ := port.Connection().Ends()
	protocol := Value(port.Protocol, ProtocolTCP)
	switch {
	case !exists && Value(s.Assembly, Assembly{}).Ports[end.Port] != End{}:
		return fmt.Errorf("%s is a CORBA port, to which only a REDHAWK component can be connected", end.Label())
	case !exists:
		return fmt.Errorf("waveform %s has no external port %.80q", s.Name, end.Port)
	case port.From != nil && !c.FromListens():
		return fmt.Errorf("%s sends, so it belongs in from", end.Label())
	case port.From == nil && c.FromListens():
		return fmt.Errorf("%s receives, so it belongs in to", end.Label())
	case Value(c.Protocol, protocol) != protocol:
		return fmt.Errorf("%s has protocol = %q", end.Label(), protocol)
	case s.Components[listener].replicated():
		return fmt.Errorf("%s has an address for each replica of %s, and a connection between waveforms takes only one", end.Label(), listener)
	}
	return nil
}

// Label writes an external port of another waveform as users do.
func (e End) Label() string { return e.Waveform + "/" + e.Port }

// SocketPort is a port of a machine. Without a Protocol it stands for both that of TCP and that of UDP.
type SocketPort struct {
	Protocol string `json:"protocol,omitempty"`
	Number   int    `json:"number"`
}

func (p SocketPort) String() string {
	return strings.TrimSpace(fmt.Sprint(strings.ToUpper(p.Protocol), " port ", p.Number))
}

// Overlaps reports whether two programs on one machine could not have both ports.
func (p SocketPort) Overlaps(other SocketPort) bool {
	return p.Number == other.Number && (p.Protocol == other.Protocol || p.Protocol == "" || other.Protocol == "")
}

// FixedPort returns the port that the connection sets, or the zero value.
func (c Connection) FixedPort() SocketPort {
	if c.Port == nil {
		return SocketPort{}
	}
	return SocketPort{Value(c.Protocol, ProtocolTCP), int(*c.Port)}
}

// FixedPorts returns, by component, the fixed ports that it listens on.
func (s WaveformSpec) FixedPorts() map[string][]SocketPort {
	ports := map[string][]SocketPort{}
	for _, c := range Sorted(withFixedPorts(s.PlainConnections())) {
		listener, _ := c.Ends()
		ports[listener] = append(ports[listener], c.FixedPort())
	}
	return ports
}

// withFixedPorts returns the connections that set a port, and so can rule a placement out.
func withFixedPorts(connections map[string]Connection) map[string]Connection {
	var fixed map[string]Connection
	for name, c := range connections {
		if c.Port != nil {
			if fixed == nil {
				fixed = map[string]Connection{}
			}
			fixed[name] = c
		}
	}
	return fixed
}
