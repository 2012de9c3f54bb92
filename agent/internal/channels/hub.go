package channels

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

const (
	pollWait = 20 * time.Second
	// sessionLife is how long events are kept for a broker that has stopped calling, as while its agent restarts.
	sessionLife = 2 * time.Minute
	// unmuteWait is how long a new subscription waits for brokers to hear that they must send again.
	unmuteWait = 2 * time.Second
	// maxUserSessions bounds the memory that users' queues can take.
	maxUserSessions = 64
)

// Peer is who calls the hub: a Node, or else the holder of a Token.
type Peer struct {
	Node, Token string
	// MaySubscribe and MayPublish refuse a channel. Where one is nil, all are allowed.
	MaySubscribe, MayPublish func(channel string) error
}

// Hub passes events between brokers. It is safe for concurrent use, and has no goroutine.
type Hub struct {
	// openAt is when events begin to pass.
	openAt time.Time

	mu       sync.Mutex
	sessions map[sessionKey]*session
	// subscribers are by channel.
	subscribers map[string][]*session
	// published counts the events of the domain and of users, and dropped those lost in the hub, by channel.
	published, dropped map[string]uint64
	// polled fires when a broker has said which channels it keeps muted, or has gone.
	polled signal
}

// sessionKey has only the node, or only the other two.
type sessionKey struct{ node, token, id string }

type session struct {
	sessionKey
	lastCall   time.Time
	subscribed []string
	// unconfirmed is set from a change to subscribed until awaitUnmuted.
	unconfirmed bool
	// lastBatch is the ID of the latest batch that it has published.
	lastBatch string

	queue queue
	// unacknowledged is the latest delivery, until a poll names it. dropped counts the losses since.
	unacknowledged api.ChannelDelivery
	dropped        map[string]uint64
	// muted has the channels that the broker may be keeping to itself, and unheard those that it has sent for nobody.
	muted, unheard []string
	changed        signal
}

// NewHub returns a hub that holds events back for a while, so that after a restart of the domain
// the brokers with subscribers can return before those with a backlog send it.
func NewHub(holdFor time.Duration) *Hub {
	return &Hub{
		openAt: time.Now().Add(holdFor), sessions: map[sessionKey]*session{}, subscribers: map[string][]*session{},
		published: map[string]uint64{}, dropped: map[string]uint64{},
	}
}

// Send sets a broker's subscriptions, and publishes its events to all other brokers that want them.
func (h *Hub) Send(ctx context.Context, peer Peer, batch api.ChannelBatch) (api.ChannelReceipt, error) {
	receipt := api.ChannelReceipt{NotPublished: map[string]string{}}
	err := checkEvents(batch.Events)
	if err != nil {
		return receipt, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	s, err := h.sessionOf(peer, batch.ChannelSession)
	if err != nil {
		return receipt, err
	}
	if batch.Last {
		// A node's agent is expected back, and its subscribers run on.
		if peer.Node == "" {
			h.end(s)
		}
		return receipt, nil
	}
	receipt.NotSubscribed = h.subscribe(s, peer, batch.Subscribed)
	h.awaitUnmuted(ctx, s)
	if hold := time.Until(h.openAt); hold > 0 && len(batch.Events) > 0 {
		h.mu.Unlock()
		wait.For(ctx, hold)
		h.mu.Lock()
	}
	if ctx.Err() != nil {
		return receipt, ctx.Err()
	}
	repeated := batch.ID != "" && batch.ID == s.lastBatch
	s.lastBatch = batch.ID
	for _, run := range batch.Events {
		if allowed(peer.MayPublish, run.Channel, receipt.NotPublished) && !repeated {
			h.publish(s, run)
		}
	}
	return receipt, nil
}

func checkEvents(runs []api.ChannelEvents) error {
	for _, run := range runs {
		if slices.ContainsFunc(run.Events, func(data []byte) bool { return len(data) > api.MaxChannelEventBytes }) {
			return api.Errorf(api.CodeTooLarge, "an event of %.80q is larger than the limit of %d bytes", run.Channel, api.MaxChannelEventBytes)
		}
	}
	return nil
}

// allowed notes the reason if a channel is refused.
func allowed(check func(string) error, channel string, refusals map[string]string) bool {
	err := api.CheckChannelName(channel)
	if err == nil && check != nil {
		err = check(channel)
	}
	if err != nil {
		refusals[channel] = err.Error()
	}
	return err == nil
}

// Publish sends an event of the domain's own.
func (h *Hub) Publish(channel string, data []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.publish(&session{}, api.ChannelEvents{Channel: channel, Events: [][]byte{data}})
}

func (h *Hub) publish(from *session, run api.ChannelEvents) {
	if !h.wantedBeyond(from, run.Channel) {
		if len(from.unheard) < api.MaxChannels && !slices.Contains(from.unheard, run.Channel) {
			from.unheard = append(from.unheard, run.Channel)
			from.changed.fire()
		}
		return
	}
	if from.node == "" { // A node counts its own.
		h.published[run.Channel] += uint64(len(run.Events))
	}
	for _, to := range h.subscribers[run.Channel] {
		if to == from {
			continue
		}
		for _, data := range run.Events {
			to.queue.push(event{run.Channel, data}, func(channel string) {
				to.dropped[channel]++
				h.dropped[channel]++
			})
		}
		to.changed.fire()
	}
}

// wantedBeyond reports whether any other session subscribes to a channel.
func (h *Hub) wantedBeyond(s *session, channel string) bool {
	return slices.ContainsFunc(h.subscribers[channel], func(other *session) bool { return other != s })
}

// Receive waits some time for events for a broker, or for a change to what it should keep muted.
func (h *Hub) Receive(ctx context.Context, peer Peer, poll api.ChannelPoll) (api.ChannelDelivery, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s, err := h.sessionOf(peer, poll.ChannelSession)
	if err != nil {
		return api.ChannelDelivery{}, err
	}
	if poll.Received == s.unacknowledged.ID {
		s.unacknowledged = api.ChannelDelivery{}
	}
	s.muted = poll.Muted
	h.polled.fire()

	var muted []string
	waiting, cancel := context.WithTimeout(ctx, pollWait)
	defer cancel()
	s.changed.await(waiting, &h.mu, func() bool {
		muted = slices.DeleteFunc(union(poll.Muted, s.unheard), func(channel string) bool { return h.wantedBeyond(s, channel) })
		return s.unacknowledged.ID != "" || len(s.queue.events) > 0 || !slices.Equal(muted, poll.Muted)
	})
	if s.unacknowledged.ID == "" && len(s.queue.events) > 0 {
		s.unacknowledged = api.ChannelDelivery{ID: rand.Text(), Events: s.queue.popBatch(), Dropped: s.dropped}
		s.dropped = map[string]uint64{}
	}
	s.muted, s.unheard, s.lastCall = union(s.muted, muted), nil, time.Now()
	delivery := s.unacknowledged
	delivery.Muted = muted
	return delivery, nil
}

func union(a, b []string) []string {
	both := slices.Concat(a, b)
	slices.Sort(both)
	return slices.Compact(both)
}

// sessionOf finds or begins the caller's session.
func (h *Hub) sessionOf(peer Peer, said api.ChannelSession) (*session, error) {
	if len(said.Subscribed) > api.MaxChannels || !api.ValidName(said.Session) {
		return nil, api.Errorf(api.CodeInvalid, "a session needs a name of letters and digits, and may subscribe to at most %d channels", api.MaxChannels)
	}
	key := sessionKey{node: peer.Node}
	if peer.Node == "" {
		key = sessionKey{token: peer.Token, id: said.Session}
	}
	s := h.sessions[key]
	if s == nil {
		if peer.Node == "" && len(h.sessions)-len(h.nodes()) >= maxUserSessions {
			return nil, api.Errorf(api.CodeNotReady, "%d programs are using event channels through the API, which is the limit", maxUserSessions).ForNow()
		}
		s = &session{sessionKey: key, dropped: map[string]uint64{}}
		h.sessions[key] = s
		h.subscribe(s, peer, said.Subscribed)
	}
	s.lastCall = time.Now()
	return s, nil
}

// subscribe replaces a session's subscriptions. It returns the reasons for those that it refuses.
func (h *Hub) subscribe(s *session, peer Peer, wanted []string) map[string]string {
	refusals := map[string]string{}
	subscribed := slices.DeleteFunc(union(wanted, nil), func(channel string) bool { return !allowed(peer.MaySubscribe, channel, refusals) })
	if slices.Equal(subscribed, s.subscribed) {
		return refusals
	}
	for _, channel := range s.subscribed {
		h.subscribers[channel] = slices.DeleteFunc(h.subscribers[channel], func(other *session) bool { return other == s })
		if len(h.subscribers[channel]) == 0 {
			delete(h.subscribers, channel)
		}
	}
	for _, channel := range subscribed {
		h.subscribers[channel] = append(h.subscribers[channel], s)
	}
	s.subscribed, s.unconfirmed = subscribed, true
	for _, other := range h.mutingAny(s, subscribed) {
		other.changed.fire()
	}
	return refusals
}

// mutingAny returns the other sessions that may be keeping one of the channels to themselves.
func (h *Hub) mutingAny(s *session, channels []string) (muting []*session) {
	for _, other := range h.sessions {
		if other != s && slices.ContainsFunc(other.muted, func(channel string) bool { return slices.Contains(channels, channel) }) {
			muting = append(muting, other)
		}
	}
	return muting
}

// awaitUnmuted makes sure that what is published after a subscription has been confirmed reaches the subscriber.
func (h *Hub) awaitUnmuted(ctx context.Context, s *session) {
	if !s.unconfirmed {
		return
	}
	s.unconfirmed = false
	ctx, cancel := context.WithTimeout(ctx, unmuteWait)
	defer cancel()
	h.polled.await(ctx, &h.mu, func() bool { return len(h.mutingAny(s, s.subscribed)) == 0 })
}

// Expire ends the sessions of brokers that have stopped calling, and counts what was kept for them as dropped.
func (h *Hub) Expire() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.sessions {
		if time.Since(s.lastCall) > sessionLife {
			for _, lost := range s.queue.events {
				h.dropped[lost.channel]++
			}
			h.end(s)
		}
	}
}

func (h *Hub) end(s *session) {
	h.subscribe(s, Peer{}, nil)
	delete(h.sessions, s.sessionKey)
	h.polled.fire()
}
