package core

import (
	"cmp"
	"errors"
	"fmt"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
)

// Dirty reports whether there are changes that no commit has taken yet.
func (c *Core) Dirty() bool { return c.State.HasUnwritten() }

// BeginCommit returns the writes to store in one transaction. Other steps may be taken
// while they are stored. EndCommit must follow, even after an error, before the next BeginCommit.
func (c *Core) BeginCommit() ([]store.Write, error) {
	c.advanceReported()
	writes, err := c.State.TakeWrites()
	c.committingEvent = c.State.LastEvent
	if err != nil {
		return nil, err
	}
	return c.storable(writes), nil
}

// advanceReported moves each waveform on once, however many nodes have reported on it.
func (c *Core) advanceReported() {
	slotsFreed := false
	for name := range api.Sorted(c.State.Reported) {
		if w := c.State.Waveforms.Rows[name]; w != nil {
			slotsFreed = slotsFreed || c.State.WithJobs[name]
			c.Rollouts.AdvanceWithOthers(w)
		}
	}
	clear(c.State.Reported)
	if slotsFreed {
		c.Queue.Run()
	}
}

// EndCommit takes the outcome of a commit. After a failure it undoes every change that is
// not stored, also those made since BeginCommit, by reading the records again.
// It returns the error to give to all who waited for those changes.
func (c *Core) EndCommit(outcome error, records state.Reader) error {
	if outcome == nil {
		c.storeFailure = nil
		c.State.LogEvents(c.committingEvent)
		return nil
	}
	c.State.Alarm = c.State.Alarm || errors.Is(outcome, store.ErrOnlyDeletes)
	unread := c.Reload(records)
	c.noteRestore()
	c.storeFailure = fmt.Errorf("the domain cannot write to its store: %w", errors.Join(outcome, unread))
	if unread != nil {
		c.broken = c.storeFailure
	}
	return c.storeFailure
}

// Broken returns an error if the records could not be read back after a failed commit.
// The core is then of no further use.
func (c *Core) Broken() error { return c.broken }

// Healthy reports whether the store takes writes.
func (c *Core) Healthy() bool { return c.storeFailure == nil && !c.State.Alarm }

// ReportStorage takes a later measurement, and emits an event for each state of a storage
// that differs from the one in told. It returns those states, which the caller adds to told
// once they are stored. Both maps are by node, with the domain under "".
func (c *Core) ReportStorage(own api.Storage, told map[string]api.Storage) map[string]api.Storage {
	c.State.Storage, c.State.Alarm = own, c.State.Alarm && own.Alarm
	news := map[string]api.Storage{}
	if !SameState(own, told[""]) {
		news[""] = own
	}
	for node, l := range c.State.Sessions {
		if l.Load.Disk != nil && !SameState(*l.Load.Disk, told[node]) {
			news[node] = *l.Load.Disk
		}
	}
	for node, storage := range api.Sorted(news) {
		c.State.Emit(api.Event{Kind: api.EventStorageState, Node: node, StorageState: storage.State, Message: cmp.Or(node, "the domain") + "'s " + storage.String()})
	}
	return news
}

// SameState compares two measurements. Storage that has not been measured counts as having room.
func SameState(a, b api.Storage) bool {
	return cmp.Or(a.State, api.StorageOK) == cmp.Or(b.State, api.StorageOK) && a.Alarm == b.Alarm
}
