// Package channels carries events from publishers to subscribers, and never looks inside one.
// Each node has a Broker, as has a command that follows a channel. The domain has the Hub,
// which the brokers call to pass events to each other. Nothing here is stored.
//
// A publisher only ever adds to queues, so nobody can make it wait. A full queue drops its oldest event.
package channels

import "terraform-provider-rh/internal/api"

// The bounds of each queue. They leave room for a burst of 100,000 of REDHAWK's messages,
// of which most bytes describe the type.
const (
	MaxQueuedEvents = 250_000
	MaxQueuedBytes  = 128 << 20
)

// A batch stays within these, unless it is a single event.
const (
	batchEvents = 2048
	batchBytes  = 1 << 20
)

type event struct {
	channel string
	// data is shared by all queues, and never changed.
	data []byte
}

// queue is guarded by the lock of its broker or hub.
type queue struct {
	events []event
	bytes  int
}

// push calls dropped for each old event that has to make room.
func (q *queue) push(e event, dropped func(channel string)) {
	for len(q.events) >= MaxQueuedEvents || len(q.events) > 0 && q.bytes+len(e.data) > MaxQueuedBytes {
		dropped(q.pop().channel)
	}
	q.events = append(q.events, e)
	q.bytes += len(e.data)
}

func (q *queue) pop() event {
	first := q.events[0]
	q.events[0] = event{}
	q.events, q.bytes = q.events[1:], q.bytes-len(first.data)
	if len(q.events) == 0 {
		q.events = nil // This frees the array that a burst has grown.
	}
	return first
}

func (q *queue) popBatch() (batch []api.ChannelEvents) {
	bytes := 0
	for count := 0; count < batchEvents && len(q.events) > 0; count++ {
		bytes += len(q.events[0].data)
		if count > 0 && bytes > batchBytes {
			break
		}
		next := q.pop()
		if count == 0 || batch[len(batch)-1].Channel != next.channel {
			batch = append(batch, api.ChannelEvents{Channel: next.channel})
		}
		last := &batch[len(batch)-1]
		last.Events = append(last.Events, next.data)
	}
	return batch
}
