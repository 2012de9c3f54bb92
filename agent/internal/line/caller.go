package line

import (
	"context"
	"crypto/tls"
	"math"
	"sync"
	"time"
)

const (
	// longestQuiet is the longest time between two heartbeats, and replyWait how long the domain has to answer one.
	longestQuiet = 3500 * time.Millisecond
	replyWait    = 3 * time.Second
	// Heartbeats leave when the wall clock is at a multiple of beatGrid. Where the clocks of a fleet
	// agree, the domain then wakes once for many of them, and waking is much of what one costs.
	beatGrid = 100 * time.Millisecond
)

// Caller is a node's end of a line. It sends the heartbeats, and is safe for concurrent use.
type Caller struct {
	conn *Conn
	// broken ends when the line does, and its cause says why.
	broken context.Context

	mu     sync.Mutex
	lastID uint32
	// replies has a channel for each call that is under way.
	replies   map[uint32]chan Message
	heartbeat *time.Timer
	period    time.Duration
}

// NewCaller takes over a connection.
func NewCaller(conn *tls.Conn) *Caller {
	broken, fail := context.WithCancelCause(context.Background())
	c := &Caller{conn: New(conn, longestQuiet+replyWait, math.MaxInt), broken: broken, replies: map[uint32]chan Message{}, period: longestQuiet}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.heartbeat = time.AfterFunc(c.period, c.beat)
	go func() {
		defer c.Close()
		fail(c.deliverReplies())
	}()
	return c
}

func (c *Caller) deliverReplies() error {
	for {
		m, err := c.conn.Receive()
		if err != nil {
			return err
		}
		c.mu.Lock()
		if reply := c.replies[m.ID]; reply != nil {
			reply <- m
			delete(c.replies, m.ID)
		}
		c.mu.Unlock()
	}
}

// Call sends a request, and waits for its reply.
func (c *Caller) Call(ctx context.Context, kind Kind, body []byte) (Message, error) {
	reply := make(chan Message, 1)
	c.mu.Lock()
	c.lastID = max(1, c.lastID+1) // Heartbeats have the ID 0.
	id := c.lastID
	c.replies[id] = reply
	c.mu.Unlock()

	c.conn.Send(Message{ID: id, Kind: kind, Body: body})
	select {
	case m := <-reply:
		return m, nil
	case <-ctx.Done():
		return Message{}, ctx.Err()
	case <-c.broken.Done():
		return Message{}, context.Cause(c.broken)
	}
}

// BeatEvery sends a heartbeat after each period from now on, or a little sooner.
func (c *Caller) BeatEvery(period time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.period = min(max(period, beatGrid), longestQuiet)
	c.scheduleBeat()
}

// scheduleBeat is called with the lock held.
func (c *Caller) scheduleBeat() {
	c.heartbeat.Reset(time.Until(time.Now().Add(c.period).Truncate(beatGrid)))
}

func (c *Caller) beat() {
	if c.Broken() {
		return
	}
	c.mu.Lock()
	c.scheduleBeat()
	c.mu.Unlock()
	c.conn.Send(Message{Kind: Heartbeat})
}

// Broken reports whether the line has ended.
func (c *Caller) Broken() bool { return c.broken.Err() != nil }

// Close ends the line, and the calls that are under way.
func (c *Caller) Close() { c.conn.Close() }
