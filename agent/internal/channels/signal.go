package channels

import (
	"context"
	"sync"
)

// signal is a condition variable whose wait a context can end. It is guarded by the lock of what it tells of.
type signal struct{ waiting chan struct{} }

func (s *signal) fire() {
	if s.waiting != nil {
		close(s.waiting)
		s.waiting = nil
	}
}

// await gives up the lock until the condition holds or ctx ends, and reports whether it holds.
func (s *signal) await(ctx context.Context, mu *sync.Mutex, condition func() bool) bool {
	for !condition() {
		if ctx.Err() != nil {
			return false
		}
		if s.waiting == nil {
			s.waiting = make(chan struct{})
		}
		fired := s.waiting
		mu.Unlock()
		select {
		case <-fired:
		case <-ctx.Done():
		}
		mu.Lock()
	}
	return true
}
