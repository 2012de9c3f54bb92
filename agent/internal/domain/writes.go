package domain

import (
	"cmp"
	"errors"
	"fmt"

	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
)

// Dirty reports whether there are changes that no commit has taken yet.
func (d *Core) Dirty() bool { return d.hasUnwritten() }

// BeginCommit returns the writes to store in one transaction. Other steps may be taken
// while they are stored. EndCommit must follow, even after an error, before the next BeginCommit.
func (d *Core) BeginCommit() ([]store.Write, error) {
	d.advanceReported()
	writes, err := d.takeWrites()
	d.committingEvent = d.lastEvent
	if err != nil {
		return nil, err
	}
	return d.storable(writes), nil
}

// advanceReported moves each waveform on once, however many nodes have reported on it.
func (d *Core) advanceReported() {
	slotsFreed := false
	for name := range api.Sorted(d.reported) {
		if w := d.waveforms.rows[name]; w != nil {
			slotsFreed = slotsFreed || d.withJobs[name]
			d.advance(w)
		}
	}
	clear(d.reported)
	if slotsFreed {
		d.runQueue()
	}
}

// EndCommit takes the outcome of a commit. After a failure it undoes every change that is
// not stored, also those made since BeginCommit, by reading the records again.
// It returns the error to give to all who waited for those changes.
func (d *Core) EndCommit(outcome error, records Reader) error {
	if outcome == nil {
		d.storeFailure = nil
		d.logEvents(d.committingEvent)
		return nil
	}
	d.alarm = d.alarm || errors.Is(outcome, store.ErrOnlyDeletes)
	unread := d.Reload(records)
	d.storeFailure = fmt.Errorf("the domain cannot write to its store: %w", errors.Join(outcome, unread))
	if unread != nil {
		d.broken = d.storeFailure
	}
	return d.storeFailure
}

// Broken returns an error if the records could not be read back after a failed commit.
// The core is then of no further use.
func (d *Core) Broken() error { return d.broken }

// Healthy reports whether the store takes writes.
func (d *Core) Healthy() bool { return d.storeFailure == nil && !d.alarm }

// ReportStorage takes a later measurement, and emits an event for each state of a storage
// that differs from the one in told. It returns those states, which the caller adds to told
// once they are stored. Both maps are by node, with the domain under "".
func (d *Core) ReportStorage(own api.Storage, told map[string]api.Storage) map[string]api.Storage {
	d.storage, d.alarm = own, d.alarm && own.Alarm
	news := map[string]api.Storage{}
	if !SameState(own, told[""]) {
		news[""] = own
	}
	for node, l := range d.links {
		if l.load.Disk != nil && !SameState(*l.load.Disk, told[node]) {
			news[node] = *l.load.Disk
		}
	}
	for node, storage := range api.Sorted(news) {
		d.emit(api.Event{Kind: api.EventStorageState, Node: node, StorageState: storage.State, Message: cmp.Or(node, "the domain") + "'s " + storage.String()})
	}
	return news
}

// SameState compares two measurements. Storage that has not been measured counts as having room.
func SameState(a, b api.Storage) bool {
	return cmp.Or(a.State, api.StorageOK) == cmp.Or(b.State, api.StorageOK) && a.Alarm == b.Alarm
}
