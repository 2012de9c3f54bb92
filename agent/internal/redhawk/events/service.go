// Package events serves event channels to REDHAWK's code: CORBA's event service in its push model, and
// CF::EventChannelManager. Package channels carries the events.
package events

import (
	"context"
	"errors"
	"sync"
	"time"

	"terraform-provider-rh/agent/internal/channels"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

const (
	maxMembersPerOwner = 1024
	// A subscription ends when that many events in a row could not be brought to it, with a pause after each.
	maxUnreachable   = 30
	unreachablePause = time.Second
	// callTimeout bounds a question to the domain, and the call that tells a member of its end.
	callTimeout = 3 * time.Second
)

// Domain is the way to the channels of other machines. A *client.Client is one.
type Domain interface {
	channels.Domain
	Channels(context.Context) ([]api.Channel, error)
}

// Config is what a Service needs.
type Config struct {
	Domain Domain
	// Save, if set, stores a record for a later Service, or deletes it if that is nil.
	Save func(key string, record *Record)
	// Locate, if set, returns the reference for an event that tells of an added object. Without it, that is nil.
	Locate func(Source) giop.IOR
}

// Record is all that a later Service needs to carry on for a member of a channel.
type Record struct {
	// Owner is who was given the references, and Name is how users know it.
	Owner string `json:"owner"`
	Name  string `json:"name"`
	// ID tells an owner's members of a channel apart.
	ID           string          `json:"id"`
	Channel      string          `json:"channel"`
	Role         api.ChannelRole `json:"role"`
	Registration string          `json:"registration,omitempty"`
	// Peer is a subscriber's PushConsumer, or the PushSupplier that a publisher may have.
	Peer string `json:"peer,omitempty"`
}

// Key is unique among the records.
func (r Record) Key() string { return r.Owner + "/" + r.ID + "/" + r.Channel }

// Service has the members of all channels on one machine. It runs nothing until it has one, and is safe for concurrent use.
type Service struct {
	config  Config
	broker  *channels.Broker
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	// changing is held while a member is added or removed and that is saved. It is taken before mu, which every push needs.
	changing sync.Mutex
	mu       sync.Mutex
	members  map[string]*member // by key
}

type member struct {
	Record
	*channels.Member
	stop context.CancelFunc
}

// New returns a service that has the members of an earlier one again. It must be closed.
func New(config Config, earlier []Record) *Service {
	s := &Service{config: config, broker: channels.NewBroker(config.Domain), members: map[string]*member{}}
	s.ctx, s.stop = context.WithCancel(context.Background())
	if s.config.Save == nil {
		s.config.Save = func(string, *Record) {}
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	for _, r := range earlier {
		_, _ = s.add(r) // It was within the limits before.
	}
	if len(earlier) > 0 {
		s.broker.Connect()
	}
	return s
}

// Close stops the delivery of events, and keeps the records.
func (s *Service) Close() {
	s.stop()
	s.running.Wait()
	s.broker.Close()
}

// Channels describes the members on this machine.
func (s *Service) Channels() []api.Channel { return s.broker.Channels() }

// EndOwner removes the members of an owner whose process has ended.
func (s *Service) EndOwner(owner string) {
	for _, m := range s.matching(func(r Record) bool { return r.Owner == owner }) {
		s.remove(m)
	}
}

// RemoveSubscribersIf removes those for whose consumer gone returns true. Otherwise one that has died is noticed only by an event for it.
func (s *Service) RemoveSubscribersIf(gone func(consumer giop.IOR) bool) {
	for _, m := range s.matching(func(r Record) bool { return r.Role == api.ChannelSubscriber }) {
		if gone(m.peer()) {
			s.remove(m)
		}
	}
}

func (s *Service) matching(matches func(Record) bool) (found []*member) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.members {
		if matches(m.Record) {
			found = append(found, m)
		}
	}
	return found
}

// find returns the member with the same key as r, or nil.
func (s *Service) find(r Record) *member {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.members[r.Key()]
}

// join adds a member, or returns exists if it is there already. A subscriber misses nothing that is published afterwards.
func (s *Service) join(r Record, exists error) error {
	m, err := s.addAndSave(r, exists)
	if err != nil {
		return err
	}
	s.broker.Connect()
	if r.Role != api.ChannelSubscriber {
		return nil
	}
	// Other failures pass, and the channel works within the machine meanwhile.
	err = m.AwaitDomain(s.ctx)
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Code == api.CodeForbidden {
		s.remove(m)
		return asException(err)
	}
	return nil
}

func (s *Service) addAndSave(r Record, exists error) (*member, error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	if s.find(r) != nil {
		return nil, exists
	}
	if len(s.matching(func(other Record) bool { return other.Owner == r.Owner })) >= maxMembersPerOwner {
		return nil, &giop.SystemException{Name: "IMP_LIMIT"}
	}
	m, err := s.add(r)
	if err != nil {
		return nil, asException(err)
	}
	s.config.Save(r.Key(), &r)
	return m, nil
}

func (s *Service) add(r Record) (*member, error) {
	joined, err := s.broker.Join(r.Channel, api.ChannelMember{Role: r.Role, Name: r.Name, Registration: r.Registration})
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(s.ctx)
	m := &member{Record: r, Member: joined, stop: stop}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.members[r.Key()] = m
	if r.Role == api.ChannelSubscriber {
		s.running.Go(func() { s.deliver(ctx, m) })
	}
	return m, nil
}

// remove reports whether the member was still there.
func (s *Service) remove(m *member) bool {
	s.changing.Lock()
	defer s.changing.Unlock()
	if s.find(m.Record) != m {
		return false
	}
	s.mu.Lock()
	delete(s.members, m.Key())
	s.mu.Unlock()
	m.stop()
	m.Leave()
	s.config.Save(m.Key(), nil)
	return true
}

// disconnect removes a member, which may be nil, and tells its peer. REDHAWK's classes wait for that call.
func (s *Service) disconnect(m *member) {
	if m == nil || !s.remove(m) || m.Peer == "" {
		return
	}
	operation := "disconnect_push_supplier"
	if m.Role == api.ChannelSubscriber {
		operation = "disconnect_push_consumer"
	}
	// The caller may hold a lock that its peer needs, so the reply does not wait.
	s.running.Go(func() {
		ctx, cancel := context.WithTimeout(s.ctx, callTimeout)
		defer cancel()
		_, _ = giop.Call(ctx, m.peer(), operation, nil)
	})
}

func (m *member) peer() giop.IOR {
	peer, _ := giop.ParseIOR(m.Peer) // It was written by String.
	return peer
}

// deliver waits for each push to return before it makes the next, since an ORB may carry out
// calls that overlap in any order. It has no time limit: a subscriber that hangs only fills its own queue.
func (s *Service) deliver(ctx context.Context, m *member) {
	consumer := giop.Client{Target: m.peer()}
	defer consumer.Close()
	unreachable := 0
	m.Consume(ctx, func(event []byte) bool {
		if m.Channel == api.ODMChannel && s.config.Locate != nil {
			event = WithSource(event, s.config.Locate)
		}
		argument := func(e *giop.Encoder) { e.RawAny(event) }
		_, err := consumer.Call(ctx, "push", argument)
		if errors.Is(err, giop.ErrUnreachable) { // An ORB closes a connection that has been idle.
			_, err = consumer.Call(ctx, "push", argument)
		}
		switch {
		case err == nil:
			unreachable = 0
		case ctx.Err() != nil:
		case hasLeft(err) || unreachable == maxUnreachable:
			s.remove(m)
		case errors.Is(err, giop.ErrUnreachable):
			unreachable++
			wait.For(ctx, unreachablePause)
		}
		return err == nil
	})
}

// hasLeft reports whether a subscriber has said that it is no more. The one exception that push declares is Disconnected.
func hasLeft(err error) bool {
	_, disconnected := errors.AsType[*giop.UserException](err)
	failure, ok := errors.AsType[*giop.SystemException](err)
	return disconnected || ok && failure.Name == "OBJECT_NOT_EXIST"
}

// asException translates a broker's refusal.
func asException(err error) error {
	refusal, ok := errors.AsType[*api.Error](err)
	switch {
	case !ok:
		return err
	case refusal.Code == api.CodeForbidden:
		return &giop.SystemException{Name: "NO_PERMISSION"}
	case refusal.Code == api.CodeTooLarge:
		return &giop.SystemException{Name: "IMP_LIMIT"}
	}
	return &giop.SystemException{Name: "BAD_PARAM"}
}
