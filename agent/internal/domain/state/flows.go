package state

import (
	"cmp"
	"strings"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// SocketEnd returns the end of a stream that listens, or the one that dials. c is the stream's connection.
func (v *Version) SocketEnd(stream string, c api.Connection, listens bool) model.SocketEnd {
	l := v.ListenerOf(stream)
	protocol := cmp.Or(v.Peers[stream].Protocol, api.Value(c.Protocol, api.ProtocolTCP))
	return model.SocketEnd{Protocol: protocol, Host: l.Host, Port: l.Port, Listens: listens, Sends: listens == c.FromListens()}
}

// CompleteFlowCheck tells the flow check of a part, if it has one, what the part is connected to.
func (v Variables) CompleteFlowCheck(check *model.FlowCheck, part string) {
	if check == nil {
		return
	}
	connections := v.Spec.PlainConnections()
	for _, port := range v.Ports[part] {
		name, _, _ := strings.Cut(port.Stream, "[")
		c := connections[name]
		end := model.PortEnd{SocketEnd: v.SocketEnd(port.Stream, c, port.Listens)}
		written := c.To
		if end.Sends {
			written = c.From
		}
		_, end.Name, _ = strings.Cut(written, ".")
		_, end.External = v.Spec.ExternalPorts[name]
		check.Ends = append(check.Ends, end)
	}
	for _, link := range v.Spec.Links() {
		if link.Provides.Component == part {
			check.Inputs = append(check.Inputs, link.Provides.Port)
		}
	}
}

// FlowEndOf returns the component at an end of a CORBA connection and its node, if it is a waveform's.
func (db *DB) FlowEndOf(v *Version, end api.End) api.FlowEnd {
	addresses := db.corbaAddresses(v, api.EdgeEnd{Component: end.Component, Waveform: end.Waveform, Port: end.Port})
	if addresses == nil {
		return api.FlowEnd{}
	}
	return api.FlowEnd{Part: addresses[0].Part, Node: addresses[0].Node}
}
