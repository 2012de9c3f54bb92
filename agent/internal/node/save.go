package node

import (
	"errors"
	"fmt"
	"time"

	"terraform-provider-rh/agent/internal/store"
)

// saveRetry is how long after a failed write to the store it is tried again.
const saveRetry = 500 * time.Millisecond

// errNotRecorded marks a failed write to the store, which passes when the disk has room again.
var errNotRecorded = errors.New("its node cannot write its records")

func (n *Node) commit(write store.Write) error {
	return markNotRecorded(n.store.Commit([]store.Write{write}))
}

func markNotRecorded(err error) error {
	if err != nil {
		return fmt.Errorf("%w: %w", errNotRecorded, err)
	}
	return nil
}

// save is for changes that have happened whether they are recorded or not. If the write
// fails they stay unsaved, and the owner's loop tries again.
func (o *owner) save() {
	o.mu.Lock()
	r, unsaved := o.record, o.unsaved
	o.unsaved = false
	o.mu.Unlock()
	if !unsaved {
		return
	}
	err := o.node.writeRecord(r)
	o.node.announce()
	if err != nil && !o.saveFailed {
		o.log("cannot record the component's state, and keeps trying", "error", err)
	}
	o.saveFailed = err != nil
	if o.saveFailed {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.unsaved = true
	}
}

// saveFirst is for a change that must be on record before it happens. If the write
// fails, the record stays as it was.
func (o *owner) saveFirst(change func(*record)) error {
	r := o.snapshot()
	change(&r)
	if err := o.node.writeRecord(r); err != nil {
		return err
	}
	o.update(change)
	o.node.announce()
	return nil
}
