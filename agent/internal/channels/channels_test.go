package channels

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

// network leads brokers to a hub, which a test can take away or replace.
type network struct {
	t   *testing.T
	mu  sync.Mutex
	hub *Hub
	// alive ends with the hub.
	alive context.Context
	kill  context.CancelFunc
	// If loseEvery is set, one in so many answers is lost after the hub has acted.
	loseEvery int64
	calls     atomic.Int64
}

type route struct {
	*network
	peer           Peer
	sent, received atomic.Int64
}

func simulate(t *testing.T, test func(*testing.T, *network)) {
	synctest.Test(t, func(t *testing.T) {
		n := &network{t: t}
		n.startHub(0)
		test(t, n)
	})
}

func (n *network) startHub(holdFor time.Duration) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.hub = NewHub(holdFor)
	n.alive, n.kill = context.WithCancel(context.Background())
}

func through[T any](ctx context.Context, n *network, call func(context.Context, *Hub) (T, error)) (answer T, err error) {
	n.mu.Lock()
	hub, alive := n.hub, n.alive
	n.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(alive, cancel)()
	if alive.Err() == nil {
		answer, err = call(ctx, hub)
	}
	if alive.Err() != nil || n.loseEvery > 0 && n.calls.Add(1)%n.loseEvery == 0 {
		return *new(T), client.ErrUnreachable
	}
	return answer, err
}

func (r *route) SendEvents(ctx context.Context, batch api.ChannelBatch) (api.ChannelReceipt, error) {
	r.sent.Add(int64(len(batch.Events)))
	return through(ctx, r.network, func(ctx context.Context, h *Hub) (api.ChannelReceipt, error) { return h.Send(ctx, r.peer, batch) })
}

func (r *route) ReceiveEvents(ctx context.Context, poll api.ChannelPoll) (api.ChannelDelivery, error) {
	delivery, err := through(ctx, r.network, func(ctx context.Context, h *Hub) (api.ChannelDelivery, error) { return h.Receive(ctx, r.peer, poll) })
	r.received.Add(int64(len(delivery.Events)))
	return delivery, err
}

func (n *network) broker(peer Peer) (*Broker, *route) {
	r := &route{network: n, peer: peer}
	b := NewBroker(r)
	n.t.Cleanup(b.Close)
	return b, r
}

func (n *network) node(name string) *Broker {
	b, _ := n.broker(Peer{Node: name})
	return b
}

func join(t *testing.T, b *Broker, channel string, role api.ChannelRole) *Member {
	m, err := b.Join(channel, api.ChannelMember{Role: role})
	require.NoError(t, err)
	b.Connect()
	return m
}

func subscribe(t *testing.T, b *Broker, channel string) *Member {
	m := join(t, b, channel, api.ChannelSubscriber)
	require.NoError(t, m.AwaitDomain(t.Context()))
	return m
}

func publish(t *testing.T, m *Member, events ...string) {
	for _, event := range events {
		require.NoError(t, m.Publish([]byte(event)))
	}
}

// heard returns what a subscriber gets within a simulated minute.
func heard(m *Member) (events []string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	m.Consume(ctx, func(data []byte) bool {
		events = append(events, string(data))
		return true
	})
	return events
}

func numbered(count int) (events []string) {
	for i := range count {
		events = append(events, fmt.Sprint(i))
	}
	return events
}

func TestEachEventArrivesOnceAndInOrderThoughAnswersAreLost(t *testing.T) {
	simulate(t, func(t *testing.T, n *network) {
		n.loseEvery = 5
		a, events := n.node("a"), numbered(100_000)
		far, near := subscribe(t, n.node("b"), "news"), subscribe(t, a, "news")
		publish(t, join(t, a, "news", api.ChannelPublisher), events...)
		assert.Equal(t, events, heard(far))
		assert.Equal(t, events, heard(near))
	})
}

func TestEventsTravelOnlyWhereTheyAreWanted(t *testing.T) {
	simulate(t, func(t *testing.T, n *network) {
		a, fromA := n.broker(Peer{Node: "a"})
		c, toC := n.broker(Peer{Node: "c"})
		subscribe(t, c, "other")
		source := join(t, a, "news", api.ChannelPublisher)
		for range 3 {
			publish(t, source, "unwanted")
			time.Sleep(time.Second)
		}
		assert.EqualValues(t, 1, fromA.sent.Load(), "the first event shows that nobody listens")

		sink := subscribe(t, n.node("b"), "news")
		publish(t, source, "wanted")
		assert.Equal(t, []string{"wanted"}, heard(sink))
		assert.Zero(t, toC.received.Load())
	})
}

func TestAnOutageOfTheDomainDelaysOnlyWhatCrossesNodes(t *testing.T) {
	simulate(t, func(t *testing.T, n *network) {
		a := n.node("a")
		far, source := subscribe(t, n.node("b"), "news"), join(t, a, "news", api.ChannelPublisher)
		n.kill()
		near := subscribe(t, a, "news")
		publish(t, source, "1", "2")
		assert.Equal(t, []string{"1", "2"}, heard(near))
		assert.Empty(t, heard(far))

		n.startHub(2 * time.Second)
		publish(t, source, "3")
		assert.Equal(t, []string{"1", "2", "3"}, heard(far))
	})
}

func TestTheHubKeepsEventsForAnAgentThatRestartsButNotForever(t *testing.T) {
	simulate(t, func(t *testing.T, n *network) {
		b, source := n.node("b"), join(t, n.node("a"), "news", api.ChannelPublisher)
		subscribe(t, b, "news")
		b.Close()
		publish(t, source, "kept")
		time.Sleep(time.Second)
		b = n.node("b")
		sink := subscribe(t, b, "news")
		assert.Equal(t, []string{"kept"}, heard(sink))

		b.Close()
		publish(t, source, "lost", "too")
		time.Sleep(sessionLife + time.Second)
		n.hub.Expire()
		assert.Equal(t, []string{"a"}, n.hub.Nodes())
		assert.EqualValues(t, 2, n.hub.Channels(map[string][]api.Channel{"a": source.broker.Channels()})[2].Dropped)
	})
}

func TestAFullQueueDropsItsOldestAndCountsThem(t *testing.T) {
	simulate(t, func(t *testing.T, n *network) {
		a := n.node("a")
		sink, source := subscribe(t, a, "news"), join(t, a, "news", api.ChannelPublisher)
		publish(t, source, "teaches the broker that no other node listens")
		heard(sink)
		events := numbered(MaxQueuedEvents + 7)
		publish(t, source, events...)
		assert.Equal(t, events[7:], heard(sink))

		large := make([]byte, api.MaxChannelEventBytes)
		for range MaxQueuedBytes/len(large) + 3 {
			require.NoError(t, source.Publish(large))
		}
		assert.EqualValues(t, 10, a.Channels()[0].Dropped)
		assert.EqualValues(t, 10, sink.Dropped())
		assert.ErrorContains(t, source.Publish(append(large, 0)), "the limit is")
	})
}

func TestARefusedChannelLeavesTheOthersWorking(t *testing.T) {
	simulate(t, func(t *testing.T, n *network) {
		onlyOwn := func(channel string) error {
			if channel != "own" {
				return errors.New("it is not yours")
			}
			return nil
		}
		user, _ := n.broker(Peer{Token: "team", MaySubscribe: onlyOwn, MayPublish: onlyOwn})
		a := n.node("a")
		foreign := join(t, user, "theirs", api.ChannelSubscriber)
		assert.ErrorContains(t, foreign.AwaitDomain(t.Context()), "it is not yours")
		own := subscribe(t, user, "own")
		publish(t, join(t, a, "theirs", api.ChannelPublisher), "secret")
		publish(t, join(t, a, "own", api.ChannelPublisher), "hello")
		assert.Empty(t, heard(foreign))
		assert.Equal(t, []string{"hello"}, heard(own))

		theirs, intruder := subscribe(t, a, "theirs"), join(t, user, "theirs", api.ChannelPublisher)
		publish(t, intruder, "refused after it was queued")
		assert.Empty(t, heard(theirs))
		assert.ErrorContains(t, intruder.Publish(nil), "it is not yours")
	})
}
