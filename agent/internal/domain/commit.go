package domain

import (
	"cmp"
	"errors"
	"fmt"

	"terraform-provider-rh/agent/internal/store"
)

// batch is the changes that one transaction stores. Those made while it is being
// written gather in the next, so a busy domain makes few and large ones.
type batch struct {
	done bool
	err  error
}

func (d *Domain) tables() map[string]durable {
	return map[string]durable{
		CredentialsTable: &d.credentials, "revocations": &d.revocations,
		"agents": &d.agents, "nodes": &d.nodes, "reservations": &d.reservations, "waveforms": &d.waveforms, "filers": &d.filers, "licenses": &d.licenses,
		"statuses": &d.statuses, "tombstones": &d.tombstones, "operations": &d.operations, "memos": &d.memos, "events": &d.events,
		"uploads": &d.uploads,
	}
}

func (d *Domain) load() error {
	d.resetIndexes()
	d.heldWrites = map[recordName]store.Write{}
	var failure error
	for name, t := range d.tables() {
		if err := t.load(d.store, name); err != nil {
			failure = fmt.Errorf("cannot read the domain's %s: %w", name, err)
		}
	}
	d.restoreStatuses()
	d.lastEvent = 0
	for _, event := range d.events.rows {
		d.lastEvent = max(d.lastEvent, event.Sequence)
	}
	d.lastLogged = d.lastEvent
	return failure
}

// commit returns when all that has changed so far is stored. If it cannot be, the
// changes are undone. So whoever tells of a record calls it before answering, and
// nobody acts on what a restart would forget.
//
// It gives up the lock meanwhile: records must be looked up again afterwards.
func (d *Domain) commit() error {
	if err := cmp.Or(d.broken, d.Deposed()); err != nil {
		return err
	}
	b := d.writing
	for _, t := range d.tables() {
		if t.changed() {
			b = d.gathering
		}
	}
	if b == nil {
		return nil
	}
	for !b.done {
		if d.writing == nil {
			d.write()
		} else {
			d.written.Wait()
		}
	}
	return b.err
}

func (d *Domain) write() {
	// However many nodes have reported on a waveform, it takes one step.
	slotsFreed := false
	for name := range d.reported {
		if w := d.waveforms.rows[name]; w != nil {
			slotsFreed = slotsFreed || d.withJobs[name]
			d.advance(w)
		}
	}
	if clear(d.reported); slotsFreed {
		d.runQueue()
	}

	var writes []store.Write
	var err error
	for name, t := range d.tables() {
		some, encodeErr := t.takeWrites(name)
		writes, err = append(writes, some...), errors.Join(err, encodeErr)
	}
	b, lastEvent := d.gathering, d.lastEvent
	d.writing, d.gathering = b, &batch{}
	if err == nil {
		writes = d.storable(writes)
		d.mu.Unlock()
		err = d.store.Commit(writes)
		d.mu.Lock()
	}
	if d.storeFailure = nil; err != nil {
		d.alarm = d.alarm || errors.Is(err, store.ErrOnlyDeletes)
		unread := d.load()
		if d.storeFailure = fmt.Errorf("the domain cannot write to its store: %w", errors.Join(err, unread)); unread != nil {
			d.broken = d.storeFailure
		}
		*d.gathering, d.gathering = batch{true, d.storeFailure}, &batch{}
	} else {
		d.logEvents(lastEvent)
	}
	*b, d.writing = batch{true, d.storeFailure}, nil
	d.written.Broadcast()
	d.broadcast()
}

// committed returns an answer once what it tells of is stored.
func committed[T any](d *Domain, answer T) (T, error) {
	if err := d.commit(); err != nil {
		return *new(T), err
	}
	return answer, nil
}
