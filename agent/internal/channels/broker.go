package channels

import (
	"context"
	"maps"
	"slices"
	"sync"

	"terraform-provider-rh/internal/api"
)

// Broker passes events among its own members, and through the domain to those of other
// brokers. It is safe for concurrent use.
type Broker struct {
	mu sync.Mutex
	// channels keeps one that has lost its members until the room is needed, so that its counts do not fall.
	channels map[string]*channel
	link     link
}

type channel struct {
	// counts has no Members.
	counts               api.Channel
	members, subscribers []*Member
	// muted is set while the domain knows of no subscriber elsewhere.
	muted bool
	// notPublished is the domain's refusal of the channel's events, if it has made one.
	notPublished error
}

// Member is one publisher, subscriber or other user of a channel.
type Member struct {
	broker  *Broker
	channel *channel
	status  api.ChannelMember
	queue   queue
	arrived signal
}

// NewBroker returns a broker that calls the domain only after Connect. It must be closed.
func NewBroker(domain Domain) *Broker {
	return &Broker{channels: map[string]*channel{}, link: link{domain: domain}}
}

// Join adds a member to a channel. A subscriber gets this broker's events from now on, and
// those of others once AwaitDomain has returned.
func (b *Broker) Join(name string, as api.ChannelMember) (*Member, error) {
	err := api.CheckChannelName(name)
	if err != nil {
		return nil, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	c := b.channels[name]
	if c == nil {
		if len(b.channels) >= api.MaxChannels {
			maps.DeleteFunc(b.channels, func(_ string, c *channel) bool { return len(c.members) == 0 })
		}
		if len(b.channels) >= api.MaxChannels {
			return nil, api.Errorf(api.CodeTooLarge, "%d event channels are in use here, which is the limit", api.MaxChannels)
		}
		c = &channel{counts: api.Channel{Name: name}}
		b.channels[name] = c
	}
	m := &Member{broker: b, channel: c, status: as}
	c.members = append(c.members, m)
	if as.Role == api.ChannelSubscriber {
		c.subscribers = append(c.subscribers, m)
		b.link.subscriptionsChanged()
	}
	return m, nil
}

// Leave ends a membership. What is still queued for it is not counted as dropped, since nobody wants it.
func (m *Member) Leave() {
	b, c := m.broker, m.channel
	b.mu.Lock()
	defer b.mu.Unlock()
	isThis := func(other *Member) bool { return other == m }
	c.members, c.subscribers = slices.DeleteFunc(c.members, isThis), slices.DeleteFunc(c.subscribers, isThis)
	m.queue = queue{}
	if m.status.Role == api.ChannelSubscriber {
		b.link.subscriptionsChanged()
	}
}

// Publish never waits for a subscriber or for the domain. The caller must not change data afterwards.
func (m *Member) Publish(data []byte) error {
	if len(data) > api.MaxChannelEventBytes {
		return api.Errorf(api.CodeTooLarge, "the event has %d bytes, and the limit is %d", len(data), api.MaxChannelEventBytes)
	}
	b, c := m.broker, m.channel
	b.mu.Lock()
	defer b.mu.Unlock()
	if c.notPublished != nil {
		return c.notPublished
	}
	m.status.Events++
	c.counts.Published++
	c.fanOut(data)
	if !c.muted {
		b.link.outbox.push(event{c.counts.Name, data}, b.droppedFromOutbox)
		b.link.due.fire()
	}
	return nil
}

func (c *channel) fanOut(data []byte) {
	for _, m := range c.subscribers {
		m.queue.push(event{data: data}, func(string) { m.countDrop() })
		m.arrived.fire()
	}
}

func (b *Broker) droppedFromOutbox(name string) {
	if c := b.channels[name]; c != nil {
		c.counts.Dropped++
	}
}

func (m *Member) countDrop() {
	m.status.Dropped++
	m.channel.counts.Dropped++
}

// Consume hands a subscriber its events, one at a time and in order, until ctx ends.
// An event for which take returns false is counted as dropped.
func (m *Member) Consume(ctx context.Context, take func(data []byte) bool) {
	mu := &m.broker.mu
	mu.Lock()
	defer mu.Unlock()
	for ctx.Err() == nil && m.arrived.await(ctx, mu, func() bool { return len(m.queue.events) > 0 }) {
		next := m.queue.pop()
		mu.Unlock()
		taken := take(next.data)
		mu.Lock()
		if taken {
			m.status.Events++
			m.channel.counts.Delivered++
		} else {
			m.countDrop()
		}
	}
}

// Dropped counts the events that a subscriber is known to have missed.
func (m *Member) Dropped() uint64 {
	m.broker.mu.Lock()
	defer m.broker.mu.Unlock()
	return m.status.Dropped
}

// Channels describes this broker's channels by name. Some may have no members any more.
func (b *Broker) Channels() []api.Channel {
	b.mu.Lock()
	defer b.mu.Unlock()
	var list []api.Channel
	for _, c := range api.Sorted(b.channels) {
		described := c.counts
		for _, m := range c.members {
			status := m.status
			status.Queued = len(m.queue.events)
			described.Members = append(described.Members, status)
		}
		list = append(list, described)
	}
	return list
}
