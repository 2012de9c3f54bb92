package giop

import (
	"slices"
	"sync"
)

// A Server closes the oldest connection of a peer that goes over its limit, so a
// peer that leaks or floods connections takes none from another.
const (
	// MaxConnectionsPerOwner counts those that have named an object of one Owner. An omniORB process opens at most five.
	MaxConnectionsPerOwner = 32
	// MaxUnknownConnections counts those that have not named an object yet.
	MaxUnknownConnections = 256
	// maxLargeMessages is how many messages above smallMessage are held for one peer at once.
	maxLargeMessages = 2
)

// peer is the connections of one Owner, or all those whose owner is not known.
type peer struct {
	known       bool
	owner       string
	connections []*connection // the oldest first
	large       chan struct{}
}

type peers struct {
	mutex   sync.Mutex
	unknown *peer
	byOwner map[string]*peer
}

func (p *peers) admit(c *connection) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.unknown == nil {
		p.unknown, p.byOwner = &peer{large: make(chan struct{}, maxLargeMessages)}, map[string]*peer{}
	}
	p.unknown.add(c, MaxUnknownConnections)
}

func (p *peers) identify(c *connection, owner string) {
	p.leave(c)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.byOwner[owner] == nil {
		p.byOwner[owner] = &peer{known: true, owner: owner, large: make(chan struct{}, maxLargeMessages)}
	}
	p.byOwner[owner].add(c, MaxConnectionsPerOwner)
}

func (p *peers) leave(c *connection) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	left := c.peer
	left.connections = slices.DeleteFunc(left.connections, func(other *connection) bool { return other == c })
	if len(left.connections) == 0 && p.byOwner[left.owner] == left {
		delete(p.byOwner, left.owner)
	}
}

func (p *peer) add(c *connection, limit int) {
	c.peer, p.connections = p, append(p.connections, c)
	if len(p.connections) > limit {
		p.connections[0].end()
		p.connections = slices.Delete(p.connections, 0, 1)
	}
}
