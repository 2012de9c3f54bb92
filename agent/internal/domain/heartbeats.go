package domain

import (
	"sync"
	"time"

	"terraform-provider-rh/agent/internal/pki"
)

// heartbeats gathers those that have come since the last upkeep. It has a lock of its own, so
// that a node's line is answered even while a long step holds the domain's.
type heartbeats struct {
	mu    sync.Mutex
	heard []heartbeat
}

type heartbeat struct {
	from *pki.NodeCert
	at   time.Time
}

// Heartbeat notes that a node is there, and has nothing new to report.
func (d *Domain) Heartbeat(from *pki.NodeCert) {
	h := &d.heartbeats
	h.mu.Lock()
	defer h.mu.Unlock()
	h.heard = append(h.heard, heartbeat{from, time.Now()})
}

// passOnHeartbeats is called with the domain's lock held.
func (d *Domain) passOnHeartbeats() {
	h := &d.heartbeats
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, beat := range h.heard {
		d.core.Heartbeat(*beat.from, beat.at)
	}
	h.heard = h.heard[:0]
}
