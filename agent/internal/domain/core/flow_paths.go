package core

import (
	"cmp"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// surveyedStream has the probes of one address of a connection. end is that of the listener.
type surveyedStream struct {
	end      model.SocketEnd
	listener *flowProbe
	dialers  []*flowProbe
	// shared is set for another waveform's port, whose other peers belong to other connections.
	shared bool
}

// paths joins what the ends have measured. It returns at least one.
func (s surveyedStream) paths() []api.FlowPath {
	if s.end.Protocol == api.ProtocolUDP {
		return s.udpPaths()
	}
	unclaimed := map[string]nodeapi.SocketReading{}
	for _, accepted := range s.listener.readings {
		unclaimed[accepted.Remote] = accepted
	}
	var paths []api.FlowPath
	var withoutSocket []*flowProbe
	for _, dialer := range s.dialers {
		before := len(paths)
		for _, dialled := range dialer.readings {
			accepted, found := unclaimed[dialled.Local]
			delete(unclaimed, dialled.Local)
			switch {
			case found:
				paths = append(paths, s.path(dialer.FlowEnd, dialled.Local, s.join(accepted.FlowReading, dialled.FlowReading), ""))
			case s.shared || s.listener.failure != "":
				paths = append(paths, s.path(dialer.FlowEnd, dialled.Local, dialled.FlowReading, s.listener.failure))
			}
		}
		if len(paths) == before {
			withoutSocket = append(withoutSocket, dialer)
		}
	}
	if s.shared {
		clear(unclaimed)
	}
	// What is left comes from outside the waveform, from a container, through NAT, or from a node that did not answer.
	stranger := &flowProbe{}
	if len(unclaimed) > 0 && len(withoutSocket) == 1 {
		stranger, withoutSocket = withoutSocket[0], nil
	}
	for remote, accepted := range api.Sorted(unclaimed) {
		paths = append(paths, s.path(stranger.FlowEnd, remote, accepted.FlowReading, stranger.failure))
	}
	for _, dialer := range withoutSocket {
		missing := flowProbe{failure: dialer.failure}
		paths = append(paths, s.path(dialer.FlowEnd, "", missing.only().FlowReading, s.listener.failure))
	}
	if len(paths) == 0 {
		paths = append(paths, s.path(api.FlowEnd{}, "", s.listener.only().FlowReading, ""))
	}
	return paths
}

// udpPaths has one path for each receiver, as only that knows what has arrived.
func (s surveyedStream) udpPaths() (paths []api.FlowPath) {
	if s.end.Sends {
		for _, dialer := range s.dialers {
			reading := dialer.only()
			paths = append(paths, s.path(dialer.FlowEnd, reading.Local, reading.FlowReading, ""))
		}
	}
	if len(paths) > 0 {
		return paths
	}
	var sender api.FlowEnd
	if len(s.dialers) == 1 {
		sender = s.dialers[0].FlowEnd
	}
	return []api.FlowPath{s.path(sender, "", s.listener.only().FlowReading, "")}
}

// join believes the receiver, which sees that it does not read long before the sender's buffer is full.
func (s surveyedStream) join(accepted, dialled api.FlowReading) api.FlowReading {
	received, sent := accepted, dialled
	if s.end.Sends {
		received, sent = dialled, accepted
	}
	received.BacklogBytes = plus(received.BacklogBytes, sent.BacklogBytes)
	if received.State == api.FlowIdle && sent.State == api.FlowBlocked {
		received.State, received.Note = api.FlowBlocked, "what is sent does not arrive"
	}
	return received
}

func (s surveyedStream) path(dialer api.FlowEnd, address string, reading api.FlowReading, note string) api.FlowPath {
	dialer.Address, reading.Note = address, cmp.Or(reading.Note, note)
	if s.end.Sends {
		return api.FlowPath{From: s.listener.FlowEnd, To: dialer, FlowReading: reading}
	}
	return api.FlowPath{From: dialer, To: s.listener.FlowEnd, FlowReading: reading}
}
