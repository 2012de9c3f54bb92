package attach

import (
	"encoding/json"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/redhawk/bulkio"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
)

var errUnknownPort = giop.Raise("IDL:CF/PortSupplier/UnknownPort:1.0", nil)

// port is all that is needed to stand in for one. As JSON it is the name in its reference.
type port struct {
	Waveform, Component, Name string
	// Interface and Direction are as in sca.Port.
	Interface, Direction string
}

func (p port) String() string { return p.Waveform + "/" + p.Component + "." + p.Name }

func (p port) isOutput() bool { return p.Direction == "Uses" }

func (p port) types() []string {
	isBulkIO := strings.HasPrefix(p.Interface, "IDL:BULKIO/")
	outputTypes := []string{"IDL:BULKIO/UsesPortStatisticsProvider:1.0", "IDL:ExtendedCF/QueryablePort:1.0", "IDL:CF/Port:1.0"}
	portType, pushes := bulkio.TypeOf(p.Interface)
	switch {
	case p.isOutput() && isBulkIO:
		return outputTypes
	case p.isOutput():
		return outputTypes[1:]
	case pushes:
		return portType.Interfaces()
	}
	return []string{p.Interface}
}

func (s *Server) portReference(of sca.Remote, listed sca.Port) giop.IOR {
	p := port{Waveform: of.Waveform, Component: of.Component, Name: listed.Name, Interface: listed.Interface, Direction: listed.Direction}
	name, _ := json.Marshal(p) // It holds only strings.
	return s.at.Reference(portKind, string(name), p.types()[0])
}

// findPort returns the nil reference if the component has no such port.
func (s *Server) findPort(of sca.Remote, name string) (giop.IOR, error) {
	ports, err := of.Ports(s.ctx)
	i := slices.IndexFunc(ports, func(p sca.Port) bool { return p.Name == name })
	if i < 0 {
		return giop.IOR{}, err
	}
	return s.portReference(of, ports[i]), err
}

func (s *Server) getPort(of sca.Remote, name string, results *giop.Encoder) error {
	reference, err := s.findPort(of, name)
	if err == nil && reference.IsNil() {
		return errUnknownPort
	}
	results.IOR(reference)
	return err
}

func (s *Server) getPortSet(of sca.Remote, results *giop.Encoder) error {
	ports, err := of.Ports(s.ctx)
	results.Length(len(ports))
	for _, p := range ports {
		writePort(results, s.portReference(of, p), p)
	}
	return err
}

// writePort writes an element of what getPortSet returns.
func writePort(results *giop.Encoder, reference giop.IOR, p sca.Port) {
	results.IOR(reference)
	for _, text := range []string{p.Name, p.Interface, p.Description, p.Direction} {
		results.Text(text)
	}
}

func (s *Server) port(name string) *giop.Object {
	var p port
	if json.Unmarshal([]byte(name), &p) != nil {
		return nil
	}
	return s.object(p.types(), func(operation string, arguments *giop.Decoder, results *giop.Encoder) error {
		switch operation {
		case "connectPort":
			target, id := arguments.IOR(), arguments.Text()
			if err := arguments.Err(); err != nil {
				return err
			}
			return s.connect(p, target, id)
		case "disconnectPort":
			return s.disconnect(p, arguments.Text())
		case "_get_connections":
			return s.listConnections(p, results)
		}
		return s.forward(s.remote(p.Waveform, p.Component), p.Name, operation, arguments)
	})
}

// listConnections tells of those that the waveform's configuration has, and of those that scripts have made
// here. The other end is nil if it is outside the waveform, where it may be beyond the token's prefix.
func (s *Server) listConnections(p port, results *giop.Encoder) error {
	all, err := s.catalog.recent(s.ctx)
	if err != nil {
		return err
	}
	d, connections := all[p.Waveform], s.sinks.of(p)
	for _, link := range d.Links {
		if link.Uses != (api.End{Component: p.Component, Port: p.Name}) {
			continue
		}
		var peer giop.IOR
		c, inside := d.Components[link.Provides.Component]
		if inside && link.Provides.Port == "" {
			peer = s.componentReference(located{c, d.Name, link.Provides.Component})
		} else if inside {
			peer, _ = s.findPort(s.remote(d.Name, link.Provides.Component), link.Provides.Port) // It is nil while that component is down.
		}
		connections[link.ID] = peer
	}
	results.Length(len(connections))
	for id, peer := range api.Sorted(connections) {
		results.Text(id)
		results.IOR(peer)
	}
	return nil
}

func invalidPort(message string) error {
	return giop.Raise("IDL:CF/Port/InvalidPort:1.0", func(e *giop.Encoder) {
		e.Ushort(1)
		e.Text(api.Printable(message))
	})
}
