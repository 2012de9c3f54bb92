package wait

import (
	"context"
	"time"
)

// Signal wakes all who wait for it at the time. Waiting needs no goroutine, whose stack would
// be most of what an idle node costs its domain. The zero value is ready, and its owner must lock it.
type Signal struct {
	next context.Context
	send context.CancelFunc
}

// Next returns a context that ends at the next Send.
func (s *Signal) Next() context.Context {
	if s.next == nil {
		s.next, s.send = context.WithCancel(context.Background())
	}
	return s.next
}

// After calls ready in a goroutine of its own, at the next Send or when patience has passed.
func (s *Signal) After(patience time.Duration, ready func()) {
	waiting, release := context.WithTimeout(s.Next(), patience)
	context.AfterFunc(waiting, func() {
		release()
		ready()
	})
}

// Send wakes those who wait.
func (s *Signal) Send() {
	if s.next != nil {
		s.send()
		*s = Signal{}
	}
}
