package events

import (
	"crypto/rand"
	"strings"

	"terraform-provider-rh/agent/internal/redhawk/face"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/internal/api"
)

// The interfaces of the event service. Each also names its objects in a reference.
const (
	eventChannel      = "EventChannel"
	supplierAdmin     = "SupplierAdmin"
	consumerAdmin     = "ConsumerAdmin"
	proxyPushConsumer = "ProxyPushConsumer" // which a publisher pushes to
	proxyPushSupplier = "ProxyPushSupplier" // which pushes to a subscriber
)

func adminID(name string) string { return "IDL:omg.org/CosEventChannelAdmin/" + name + ":1.0" }

func commID(name string) string { return "IDL:omg.org/CosEventComm/" + name + ":1.0" }

// Scope is the channels as one owner reaches them. Its references are of the kind face.ChannelsKind.
// The manager's name is the Owner, and the other names go on with a slash and a rest, which Object takes.
// They say all about their objects, so an object needs no record until it is connected.
type Scope struct {
	Service *Service
	At      *giop.Listener
	// Owner has no slash in it. Name is how users know the owner.
	Owner, Name string
}

// Channel returns the reference of a channel, which is there for whoever uses it.
func (s Scope) Channel(name string) giop.IOR { return s.reference(eventChannel, "", name) }

func (s Scope) reference(kind, id, channel string) giop.IOR {
	return s.At.Reference(face.ChannelsKind, strings.Join([]string{s.Owner, kind, id, channel}, "/"), adminID(kind))
}

func (s Scope) record(id, channel string, role api.ChannelRole) Record {
	return Record{Owner: s.Owner, Name: s.Name, ID: id, Channel: channel, Role: role}
}

// Object returns the object for the rest of a name, or the manager if that is empty.
func (s Scope) Object(rest string) *giop.Object {
	if rest == "" {
		return &giop.Object{Types: []string{face.EventChannelManagerID}, Owner: s.Owner, Slow: true, Serve: s.serveManager}
	}
	kind, rest, _ := strings.Cut(rest, "/")
	id, channel, _ := strings.Cut(rest, "/")
	object := &giop.Object{Types: []string{adminID(kind)}, Owner: s.Owner}
	switch kind {
	case proxyPushConsumer:
		object.Types, object.Serve = append(object.Types, commID("PushConsumer")), s.Service.publisherProxy(s.record(id, channel, api.ChannelPublisher))
	case proxyPushSupplier:
		object.Types, object.Serve = append(object.Types, commID("PushSupplier")), s.Service.subscriberProxy(s.record(id, channel, api.ChannelSubscriber))
		object.Slow = true
	default:
		object.Serve = s.admin(kind, channel)
	}
	return object
}

// admin serves a channel and its two admin objects, which only hand out references.
func (s Scope) admin(kind, channel string) giop.Servant {
	return func(operation string, _ *giop.Decoder, results *giop.Encoder) error {
		switch kind + "." + operation {
		case eventChannel + ".for_suppliers":
			results.IOR(s.reference(supplierAdmin, "", channel))
		case eventChannel + ".for_consumers":
			results.IOR(s.reference(consumerAdmin, "", channel))
		case eventChannel + ".destroy":
			s.leaveChannel(channel)
		case supplierAdmin + ".obtain_push_consumer":
			results.IOR(s.reference(proxyPushConsumer, rand.Text(), channel))
		case consumerAdmin + ".obtain_push_supplier":
			results.IOR(s.reference(proxyPushSupplier, rand.Text(), channel))
		default:
			return giop.ErrNotServed
		}
		return nil
	}
}

// leaveChannel ends the owner's own use of a channel. It cannot end that of others.
func (s Scope) leaveChannel(channel string) {
	for _, m := range s.Service.matching(func(r Record) bool { return r.Owner == s.Owner && r.Channel == channel }) {
		s.Service.disconnect(m)
	}
}

func (s *Service) publisherProxy(r Record) giop.Servant {
	return func(operation string, arguments *giop.Decoder, _ *giop.Encoder) error {
		switch operation {
		case "push":
			event, m := arguments.RawAny(), s.find(r)
			if arguments.Err() != nil || m == nil {
				return giop.Raise(commID("Disconnected"), nil)
			}
			return asException(m.Publish(event))
		case "connect_push_supplier":
			return s.connect(r, arguments.IOR(), arguments, giop.Raise(adminID("AlreadyConnected"), nil))
		case "disconnect_push_consumer":
			s.disconnect(s.find(r))
			return nil
		}
		return giop.ErrNotServed
	}
}

func (s *Service) subscriberProxy(r Record) giop.Servant {
	return func(operation string, arguments *giop.Decoder, _ *giop.Encoder) error {
		switch operation {
		case "connect_push_consumer":
			return s.connect(r, arguments.IOR(), arguments, giop.Raise(adminID("AlreadyConnected"), nil))
		case "disconnect_push_supplier":
			s.disconnect(s.find(r))
			return nil
		}
		return giop.ErrNotServed
	}
}

// connect joins a member once its arguments have been read. Only a subscriber must have a peer.
func (s *Service) connect(r Record, peer giop.IOR, arguments *giop.Decoder, exists error) error {
	_, err := peer.Endpoints()
	if arguments.Err() != nil || err != nil && r.Role == api.ChannelSubscriber {
		return &giop.SystemException{Name: "BAD_PARAM"}
	}
	if err == nil {
		r.Peer = peer.String()
	}
	return s.join(r, exists)
}
