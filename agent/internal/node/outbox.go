package node

import (
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
)

// maxUnsent bounds the events kept while the domain is away. The oldest go first.
const maxUnsent = 1_000

// outbox holds the node's events until the domain has them.
type outbox struct {
	store *store.Store

	mu     sync.Mutex
	events []api.Event
	// unwritten holds the keys of the events whose addition or removal the store has yet to take.
	unwritten map[string]bool
}

func openOutbox(st *store.Store) (*outbox, error) {
	events, err := readAll[api.Event](st, eventsTable)
	slices.SortFunc(events, func(a, b api.Event) int { return a.Time.Compare(b.Time) })
	return &outbox{store: st, events: events, unwritten: map[string]bool{}}, err
}

// add makes an event ready to be sent, and returns the function that waits until it is on disk.
func (b *outbox) add(event api.Event) (commit func() error) {
	event.Key, event.Time = rand.Text(), time.Now().UTC()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.events = append(b.events, event)
	writes := []store.Write{put(eventsTable, event.Key, event)}
	if len(b.events) > maxUnsent {
		writes, b.events = append(writes, store.Write{Table: eventsTable, Key: b.events[0].Key}), b.events[1:]
	}
	queued := b.store.Queue(writes)
	return func() error { return b.finish(queued, writes) }
}

// finish commits writes, and remembers those that fail for retry.
func (b *outbox) finish(commit func() error, writes []store.Write) error {
	err := commit()
	if err != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, write := range writes {
			b.unwritten[write.Key] = true
		}
	}
	return err
}

// retry brings the store up to date with the events that it failed to take.
func (b *outbox) retry() {
	b.mu.Lock()
	if len(b.unwritten) == 0 {
		b.mu.Unlock()
		return
	}
	var writes []store.Write
	for _, event := range b.events {
		if b.unwritten[event.Key] {
			writes = append(writes, put(eventsTable, event.Key, event))
			delete(b.unwritten, event.Key)
		}
	}
	for key := range b.unwritten {
		writes = append(writes, store.Write{Table: eventsTable, Key: key})
	}
	clear(b.unwritten)
	commit := b.store.Queue(writes)
	b.mu.Unlock()
	_ = b.finish(commit, writes) // The first failure has been logged.
}

func (b *outbox) unsent() []api.Event {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.events)
}

func (b *outbox) markSent(events []api.Event) error {
	if len(events) == 0 {
		return nil
	}
	sent := map[string]bool{}
	var writes []store.Write
	for _, event := range events {
		sent[event.Key], writes = true, append(writes, store.Write{Table: eventsTable, Key: event.Key})
	}
	b.mu.Lock()
	b.events = slices.DeleteFunc(b.events, func(event api.Event) bool { return sent[event.Key] })
	b.mu.Unlock()
	return b.finish(b.store.Queue(writes), writes)
}
