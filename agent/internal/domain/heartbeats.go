package domain

import (
	"sync"
	"time"

	"terraform-provider-rh/agent/internal/pki"
)

// heartbeats gathers those that have come since the last step began. It has a lock of its own, so
// that a node's line is answered even while a long step holds the domain's.
type heartbeats struct {
	mu sync.Mutex
	// heard has the time of the latest from each line, by the certificate of that line.
	heard map[*pki.NodeCert]time.Time
}

// Heartbeat notes that a node is there, and has nothing new to report.
func (d *Domain) Heartbeat(from *pki.NodeCert) {
	h := &d.heartbeats
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.heard == nil {
		h.heard = map[*pki.NodeCert]time.Time{}
	}
	h.heard[from] = time.Now()
}

// passOnHeartbeats is called with the domain's lock held.
func (d *Domain) passOnHeartbeats() {
	h := &d.heartbeats
	h.mu.Lock()
	heard := h.heard
	h.heard = nil
	h.mu.Unlock()
	for from, at := range heard {
		d.core.Heartbeat(*from, at)
	}
}
