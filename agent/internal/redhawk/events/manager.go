package events

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"terraform-provider-rh/agent/internal/redhawk/face"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/internal/api"
)

const (
	// creatorID is the ID of the member that keeps a channel which was created by name.
	creatorID            = "creator"
	maxRegistrationBytes = 1024
	// iteratorLife ends an iterator that its caller has not destroyed, as REDHAWK's Python never does.
	iteratorLife = time.Minute
)

func refuse(exception string) error {
	return giop.Raise("IDL:CF/EventChannelManager/"+exception+":1.0", nil)
}

// readChannelName takes DOMAIN.NAME for NAME, as REDHAWK does.
func readChannelName(arguments *giop.Decoder) string {
	return strings.TrimPrefix(arguments.Text(), face.DomainName+".")
}

// serveManager also serves the DomainManager's two operations on channels.
func (s Scope) serveManager(operation string, arguments *giop.Decoder, results *giop.Encoder) error {
	switch operation {
	case "registerResource":
		return s.register(s.readRegistration(arguments, api.ChannelRegistrant), giop.IOR{}, arguments, results)
	case "registerConsumer":
		consumer := arguments.IOR()
		return s.register(s.readRegistration(arguments, api.ChannelSubscriber), consumer, arguments, results)
	case "registerPublisher":
		r := s.readRegistration(arguments, api.ChannelPublisher)
		err := s.register(r, arguments.IOR(), arguments, results)
		results.IOR(s.reference(proxyPushConsumer, r.ID, r.Channel))
		return err
	case "unregister":
		return s.unregister(s.readRegistration(arguments, ""), refuse("RegistrationDoesNotExist"))
	case "registerWithEventChannel":
		consumer, id := arguments.IOR(), arguments.Text()
		r := s.registration(readChannelName(arguments), id, api.ChannelSubscriber)
		if api.CheckChannelName(r.Channel) != nil {
			return giop.Raise("IDL:CF/DomainManager/InvalidEventChannelName:1.0", nil)
		}
		return s.Service.connect(r, consumer, arguments, giop.Raise("IDL:CF/DomainManager/AlreadyConnected:1.0", nil))
	case "unregisterFromEventChannel":
		id := arguments.Text()
		return s.unregister(s.registration(readChannelName(arguments), id, ""), giop.Raise("IDL:CF/DomainManager/NotConnected:1.0", nil))
	case "create", "createForRegistrations":
		return s.create(readChannelName(arguments), results)
	case "get", "markForRegistrations", "release", "forceRelease":
		return s.serveExisting(operation, readChannelName(arguments), results)
	case "listChannels":
		s.listChannels(arguments.Ulong(), results)
	case "listRegistrants":
		name := readChannelName(arguments)
		s.listRegistrants(name, arguments.Ulong(), results)
	default:
		return giop.ErrNotServed
	}
	return nil
}

func (s Scope) readRegistration(arguments *giop.Decoder, role api.ChannelRole) Record {
	channel := readChannelName(arguments)
	return s.registration(channel, arguments.Text(), role)
}

// registration makes up an id if none is given. An id is the owner's own, so nobody can end another's registration.
func (s Scope) registration(channel, id string, role api.ChannelRole) Record {
	id = cmp.Or(id, rand.Text())
	// The hash fits into a reference, whatever the id has in it.
	r := s.record(fmt.Sprintf("%.16x", sha256.Sum256([]byte(id))), channel, role)
	r.Registration = id
	return r
}

func (s Scope) register(r Record, peer giop.IOR, arguments *giop.Decoder, results *giop.Encoder) error {
	switch {
	case api.CheckChannelName(r.Channel) != nil:
		return refuse("InvalidChannelName")
	case len(r.Registration) > maxRegistrationBytes:
		return refuse("OperationNotAllowed")
	}
	results.Text(r.Channel)
	results.Text(r.Registration)
	results.IOR(s.Channel(r.Channel))
	return s.Service.connect(r, peer, arguments, refuse("RegistrationAlreadyExists"))
}

func (s Scope) unregister(r Record, missing error) error {
	m := s.Service.find(r)
	if m == nil {
		return missing
	}
	s.Service.disconnect(m)
	return nil
}

func (s Scope) create(name string, results *giop.Encoder) error {
	if api.CheckChannelName(name) != nil {
		return refuse("OperationNotAllowed")
	}
	if _, exists := named(s.Service.Everywhere(), name); exists {
		return refuse("ChannelAlreadyExists")
	}
	results.IOR(s.Channel(name))
	return s.Service.join(s.record(creatorID, name, api.ChannelCreator), refuse("ChannelAlreadyExists"))
}

// serveExisting serves the operations that need a channel to exist.
func (s Scope) serveExisting(operation, name string, results *giop.Encoder) error {
	channel, exists := named(s.Service.Everywhere(), name)
	switch {
	case !exists:
		return refuse("ChannelDoesNotExist")
	case operation == "get":
		results.IOR(s.Channel(name))
	case operation == "markForRegistrations": // Every channel goes with its last member.
	case operation == "release" && len(registrations(channel)) > 0:
		return refuse("RegistrationsExists")
	default:
		s.leaveChannel(name)
	}
	return nil
}

func named(all []api.Channel, name string) (api.Channel, bool) {
	i := slices.IndexFunc(all, func(c api.Channel) bool { return c.Name == name })
	if i < 0 {
		return api.Channel{}, false
	}
	return all[i], true
}

func registrations(c api.Channel) []api.ChannelMember {
	return slices.DeleteFunc(slices.Clone(c.Members), func(m api.ChannelMember) bool { return m.Registration == "" })
}

// Everywhere returns the domain's channels, and those of this machine that the domain has not told of.
func (s *Service) Everywhere() []api.Channel {
	ctx, cancel := context.WithTimeout(s.ctx, callTimeout)
	defer cancel()
	all, _ := s.config.Domain.Channels(ctx) // While the domain is away, this machine's are all that can be used.
	for _, own := range append(s.Channels(), api.Channel{Name: api.IDMChannel}, api.Channel{Name: api.ODMChannel}) {
		_, listed := named(all, own.Name)
		if !listed && (len(own.Members) > 0 || api.IsDomainChannel(own.Name)) {
			all = append(all, own)
		}
	}
	return all
}

func (s Scope) listChannels(atOnce uint32, results *giop.Encoder) {
	list := &iterator[api.Channel]{left: s.Service.Everywhere(), write: func(e *giop.Encoder, c api.Channel) {
		e.Text(c.Name)
		e.Long(int32(len(registrations(c))))
	}}
	list.begin(s, "IDL:CF/EventChannelInfoIterator:1.0", atOnce, results)
}

func (s Scope) listRegistrants(name string, atOnce uint32, results *giop.Encoder) {
	channel, _ := named(s.Service.Everywhere(), name)
	list := &iterator[api.ChannelMember]{left: registrations(channel), write: func(e *giop.Encoder, m api.ChannelMember) {
		e.Text(channel.Name)
		e.Text(m.Registration)
	}}
	list.begin(s, "IDL:CF/EventRegistrantIterator:1.0", atOnce, results)
}

// iterator hands out a list in parts.
type iterator[T any] struct {
	write func(*giop.Encoder, T)
	mu    sync.Mutex
	left  []T
}

// begin writes the first part, and a reference for the rest. REDHAWK's Python calls that even if nothing is left.
func (it *iterator[T]) begin(s Scope, typeID string, atOnce uint32, results *giop.Encoder) {
	it.writePart(results, it.take(atOnce))
	key := rand.Text()
	destroy := func() { s.At.Remove(key) }
	time.AfterFunc(iteratorLife, destroy)
	results.IOR(s.At.Add(key, &giop.Object{Types: []string{typeID}, Owner: s.Owner, Serve: func(operation string, arguments *giop.Decoder, results *giop.Encoder) error {
		switch operation {
		case "next_one":
			part := it.take(1)
			results.Bool(len(part) > 0)
			it.write(results, append(part, *new(T))[0])
		case "next_n":
			part := it.take(arguments.Ulong())
			results.Bool(len(part) > 0)
			it.writePart(results, part)
		case "destroy":
			destroy()
		default:
			return giop.ErrNotServed
		}
		return nil
	}}))
}

func (it *iterator[T]) take(most uint32) (part []T) {
	it.mu.Lock()
	defer it.mu.Unlock()
	count := min(uint64(most), uint64(len(it.left)))
	part, it.left = it.left[:count:count], it.left[count:]
	return part
}

func (it *iterator[T]) writePart(results *giop.Encoder, part []T) {
	results.Length(len(part))
	for _, element := range part {
		it.write(results, element)
	}
}
