package domain

import (
	"cmp"
)

// batch is the changes that one transaction stores. Those made while it is being
// written gather in the next, so a busy domain makes few and large ones.
type batch struct {
	// done is closed when err has been set.
	done chan struct{}
	err  error
}

func newBatch() *batch { return &batch{done: make(chan struct{})} }

func (b *batch) finish(err error) {
	b.err = err
	close(b.done)
}

// commit returns when all that has changed so far is stored. If it cannot be, the
// changes are undone. So whoever tells of a record calls it before answering, and
// nobody acts on what a restart would forget. It gives up the lock meanwhile.
func (d *Domain) commit() error {
	if err := cmp.Or(d.core.Broken(), d.Deposed()); err != nil {
		return err
	}
	b := d.writing
	if d.core.Dirty() {
		b = d.gathering
	}
	if b == nil {
		return nil
	}
	for b == d.writing || b == d.gathering {
		if d.writing == nil {
			d.write()
		} else {
			d.awaitBatch(d.writing)
		}
	}
	return b.err
}

func (d *Domain) awaitBatch(b *batch) {
	d.waiting++
	d.unlock()
	<-b.done
	d.lock()
	d.waiting--
}

// write stores the batch that has gathered.
func (d *Domain) write() {
	writes, err := d.core.BeginCommit()
	d.writing, d.gathering = d.gathering, newBatch()
	if err == nil {
		d.unlock()
		err = d.config.Records.Commit(writes)
		d.lock()
	}
	err = d.core.EndCommit(err, d.config.Records)
	if err != nil { // The changes that gathered meanwhile have been undone too.
		d.gathering.finish(err)
		d.gathering = newBatch()
	}
	d.backlog.commits++
	d.announce()
	d.writing.finish(err)
	d.writing = nil
	d.broadcast()
}

// committed returns the outcome of a step once all that it tells of is stored.
func committed[T any](d *Domain, answer T, refusal error) (T, error) {
	if err := d.commit(); err != nil {
		return *new(T), err
	}
	return answer, refusal
}
