package attach

import (
	"strings"

	"terraform-provider-rh/agent/internal/redhawk/events"
	"terraform-provider-rh/agent/internal/redhawk/face"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

// scripts owns all that scripts do on event channels, and is their name in rh-agent channels.
const scripts = "scripts"

func (s *Server) channels() events.Scope {
	return events.Scope{Service: s.events, At: s.at, Owner: scripts, Name: scripts}
}

func (s *Server) channelObject(name string) *giop.Object {
	_, rest, _ := strings.Cut(name, "/")
	return s.channels().Object(rest)
}

// sweepSubscribers takes scripts that have been killed off their channels.
func (s *Server) sweepSubscribers() {
	for s.ctx.Err() == nil {
		s.events.RemoveSubscribersIf(func(consumer giop.IOR) bool { return !isThere(s.ctx, consumer) })
		wait.For(s.ctx, lookPeriod)
	}
}

// serveEvents serves the DomainManager's operations on channels.
func (s *Server) serveEvents(operation string, arguments *giop.Decoder, results *giop.Encoder) error {
	// This reads the arguments, and leaves them to be read again.
	peek := giop.NewDecoder(arguments.Arguments())
	switch operation {
	case "_get_eventChannelMgr":
		results.IOR(s.at.Reference(face.ChannelsKind, scripts, face.EventChannelManagerID))
		return nil
	case "registerWithEventChannel":
		consumer, id, channel := peek.IOR(), peek.Text(), peek.Text()
		if channel == api.ODMChannel {
			return s.addListener(id, consumer)
		}
	case "unregisterFromEventChannel":
		id, channel := peek.Text(), peek.Text()
		if channel == api.ODMChannel && s.listeners.remove(id) {
			return nil
		}
	default:
		return giop.ErrNotServed
	}
	return s.channels().Object("").Serve(operation, arguments, results)
}
