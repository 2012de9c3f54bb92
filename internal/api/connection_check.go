package api

import "strings"

const maxPort = 65535

func (s WaveformSpec) checkConnections(c *checker) {
	for name := range Sorted(s.Connections) {
		s.checkConnection(c, name)
	}
	for name := range Sorted(s.ExternalPorts) {
		s.checkExternalPort(c, name)
	}
	type listening struct {
		component string
		port      SocketPort
	}
	taken := map[listening]string{}
	for name, connection := range Sorted(s.PlainConnections()) {
		at := s.ConnectionPath(name)
		c.oneOf(at.To("protocol"), connection.Protocol, Protocols)
		c.count(at.To("port"), connection.Port, 1, maxPort)
		if connection.Port == nil || c.unknown.Touch(at) {
			continue
		}
		listener, _ := connection.Ends()
		key := listening{listener, connection.FixedPort()}
		if other, clashes := taken[key]; clashes {
			c.fail(at.To("port"), "%s would listen on %s for both %s and %s", listener, key.port, other, name)
		}
		taken[key] = name
	}
}

func (s WaveformSpec) checkConnection(c *checker, name string) {
	connection, at := s.Connections[name], Path{"connections", name}
	c.identifier(Path{"connections"}, "connection", name)
	c.oneOf(at.To("listen"), connection.Listen, ListeningEnds)
	for attribute, written := range Sorted(map[string]string{"from": connection.From, "to": connection.To}) {
		end := parseEnd(written)
		switch {
		case IsReference(written) || connection.FromPort != nil || connection.ToPort != nil || connection.ID != nil:
			c.fail(at.To(attribute), "only a REDHAWK component, from a sad_file, can be connected to a CORBA port")
		case !strings.Contains(written, "/"):
			s.checkOwnEnd(c, at.To(attribute), written)
		case !ValidName(end.Waveform) || !identifierPattern.MatchString(end.Port):
			c.fail(at.To(attribute), `%.80q is not of the form "waveform/port"`, written)
		case end.Waveform == s.Name:
			c.fail(at.To(attribute), `within this waveform, write an end as "component.port"`)
		case connection.Port != nil:
			c.fail(at.To("port"), "the external port %s listens, so its number is set in that waveform", written)
		case Value(connection.Listen, attribute) != attribute:
			c.fail(at.To("listen"), "an external port such as %s always listens. For this end to listen, make it an external port, and write the connection in the other waveform", written)
		}
	}
	switch {
	case strings.Contains(connection.From, "/") && strings.Contains(connection.To, "/"):
		c.fail(at, "neither end of connection %s is a component of this waveform", name)
	case connection.From == connection.To && connection.From != "":
		c.fail(at, "%.80q is connected to itself", connection.From)
	}
}

func (s WaveformSpec) checkOwnEnd(c *checker, at Path, written string) {
	component, port, _ := strings.Cut(written, ".")
	switch {
	case !identifierPattern.MatchString(port):
		c.fail(at, `%.80q is not of the form "component.port"`, written)
	case !s.mayHave(c, component):
		c.fail(at, "the waveform has no component %.80q", component)
	}
}

func (s WaveformSpec) checkExternalPort(c *checker, name string) {
	port, at := s.ExternalPorts[name], Path{"external_ports", name}
	c.identifier(Path{"external_ports"}, "external port", name)
	_, isConnection := s.Connections[name]
	_, isOfSAD := Value(s.Assembly, Assembly{}).Ports[name]
	listener, _ := port.Connection().Ends()
	switch {
	case isConnection || isOfSAD:
		c.fail(at, "the waveform has a connection or another external port named %s", name)
	case c.unknown.Touch(at):
	case (port.From == nil) == (port.To == nil):
		c.fail(at, "set either from, for a port that sends, or to, for one that receives")
	case s.Components[listener].Program != nil:
		c.fail(at, "%s is a REDHAWK component, whose external ports are listed in the SAD", listener)
	case port.From != nil:
		s.checkOwnEnd(c, at.To("from"), *port.From)
	default:
		s.checkOwnEnd(c, at.To("to"), *port.To)
	}
}
