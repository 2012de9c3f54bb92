package channels

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/wait"
)

const (
	// linger is the pause after a batch, in which the next one gathers. A lone event goes at once.
	linger     = 5 * time.Millisecond
	retryPause = 250 * time.Millisecond
	// subscribeWait bounds AwaitDomain, and farewellWait the call that ends a session.
	subscribeWait = 5 * time.Second
	farewellWait  = time.Second
)

// Domain is the way to the Hub. A *client.Client is one.
type Domain interface {
	SendEvents(context.Context, api.ChannelBatch) (api.ChannelReceipt, error)
	ReceiveEvents(context.Context, api.ChannelPoll) (api.ChannelDelivery, error)
}

// link is a broker's session with the hub. One goroutine sends and another receives.
type link struct {
	domain  Domain
	session string
	// stop is nil until the link has started.
	stop    context.CancelFunc
	running sync.WaitGroup

	outbox queue
	// version counts the changes to the subscriptions. tried is the latest that was sent, and told the latest that arrived.
	version, tried, told int
	// due fires when there is something to send, and answered when that has been tried.
	due, answered signal
	// notSubscribed is from the latest receipt. refusal is set while the domain refuses the session as a whole.
	notSubscribed map[string]string
	refusal       error
}

func (l *link) subscriptionsChanged() {
	l.version++
	l.due.fire()
}

// Connect begins the calls to the domain, unless they have begun. It is apart from Join so that
// an agent which has restarted can bring back all its subscribers before the domain hears of any.
func (b *Broker) Connect() {
	b.mu.Lock()
	defer b.mu.Unlock()
	l := &b.link
	if l.stop != nil {
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	l.session, l.stop = rand.Text(), stop
	l.running.Go(func() { b.keepSending(ctx) })
	l.running.Go(func() { b.keepReceiving(ctx) })
}

// Close stops the calls to the domain, and hands it what is left to send if that takes no more than a moment.
func (b *Broker) Close() {
	l := &b.link
	b.mu.Lock()
	stop := l.stop
	if stop == nil {
		b.mu.Unlock()
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), farewellWait)
	defer cancel()
	l.subscriptionsChanged()
	l.answered.await(ctx, &b.mu, func() bool { return l.tried == l.version && len(l.outbox.events) == 0 })
	b.mu.Unlock()
	stop()
	l.running.Wait()
	// If this is lost, the session expires.
	_, _ = l.domain.SendEvents(ctx, api.ChannelBatch{ChannelSession: api.ChannelSession{Session: l.session}, Last: true})
}

// AwaitDomain returns once a new subscriber is sure to get what others publish from now on, or with
// the domain's refusal. It returns no error if the domain is away: the subscription is then made later.
func (m *Member) AwaitDomain(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, subscribeWait)
	defer cancel()
	b, l := m.broker, &m.broker.link
	b.mu.Lock()
	defer b.mu.Unlock()
	version := l.version
	l.answered.await(ctx, &b.mu, func() bool { return l.tried >= version })
	if reason := l.notSubscribed[m.channel.counts.Name]; reason != "" {
		return api.Errorf(api.CodeForbidden, "%s", reason)
	}
	return l.refusal
}

// AwaitRefusal returns the domain's refusal of the whole session, as when its token is revoked, or nil once ctx ends.
func (b *Broker) AwaitRefusal(ctx context.Context) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.link.answered.await(ctx, &b.mu, func() bool { return b.link.refusal != nil })
	return b.link.refusal
}

func (b *Broker) describeSession() api.ChannelSession {
	return api.ChannelSession{Session: b.link.session, Subscribed: b.namesOf(func(c *channel) bool { return len(c.subscribers) > 0 })}
}

func (b *Broker) namesOf(matches func(*channel) bool) (names []string) {
	for name, c := range b.channels {
		if matches(c) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// noteOutcome keeps the error of a call that was refused, and forgets it after one that was not.
func (l *link) noteOutcome(ctx context.Context, err error) {
	if ctx.Err() == nil && !client.WorthRepeating(err) {
		l.refusal = err
	}
	l.answered.fire()
}

// keepSending has one batch under way at a time, and repeats it until it arrives. That keeps the events in order.
func (b *Broker) keepSending(ctx context.Context) {
	l := &b.link
	var batch api.ChannelBatch
	isDue := func() bool { return batch.Events != nil || len(l.outbox.events) > 0 || l.told != l.version }
	b.mu.Lock()
	defer b.mu.Unlock()
	for ctx.Err() == nil && l.due.await(ctx, &b.mu, isDue) {
		if batch.Events == nil {
			batch.ID, batch.Events = rand.Text(), l.outbox.popBatch()
		}
		batch.ChannelSession = b.describeSession()
		version := l.version
		b.mu.Unlock()
		receipt, err := l.domain.SendEvents(ctx, batch)
		b.mu.Lock()
		l.tried = version
		l.noteOutcome(ctx, err)
		pause := retryPause
		if err == nil {
			b.takeReceipt(receipt)
			l.told, batch.Events, pause = version, nil, linger
		}
		if err != nil || len(l.outbox.events) < batchEvents && l.outbox.bytes < batchBytes {
			b.mu.Unlock()
			wait.For(ctx, pause)
			b.mu.Lock()
		}
	}
}

func (b *Broker) takeReceipt(receipt api.ChannelReceipt) {
	b.link.notSubscribed = receipt.NotSubscribed
	for name, reason := range receipt.NotPublished {
		if c := b.channels[name]; c != nil {
			c.notPublished = api.Errorf(api.CodeForbidden, "%s", reason)
		}
	}
}

func (b *Broker) keepReceiving(ctx context.Context) {
	var poll api.ChannelPoll
	for ctx.Err() == nil {
		b.mu.Lock()
		poll.ChannelSession, poll.Muted = b.describeSession(), b.namesOf(func(c *channel) bool { return c.muted })
		b.mu.Unlock()
		delivery, err := b.link.domain.ReceiveEvents(ctx, poll)
		b.mu.Lock()
		b.link.noteOutcome(ctx, err)
		if err == nil {
			poll.Received = delivery.ID
			b.takeDelivery(delivery)
		}
		b.mu.Unlock()
		if err != nil {
			wait.For(ctx, retryPause)
		}
	}
}

func (b *Broker) takeDelivery(delivery api.ChannelDelivery) {
	for name, c := range b.channels {
		c.muted = slices.Contains(delivery.Muted, name)
		// The hub has counted these for the channel already.
		for _, m := range c.subscribers {
			m.status.Dropped += delivery.Dropped[name]
		}
	}
	for _, run := range delivery.Events {
		if c := b.channels[run.Channel]; c != nil {
			for _, data := range run.Events {
				c.fanOut(data)
			}
		}
	}
}
