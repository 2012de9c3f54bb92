package etcdstore

import (
	"cmp"
	"errors"
	"sync"

	clientv3 "go.etcd.io/etcd/client/v3"

	"terraform-provider-rh/agent/internal/store"
)

// ErrTermOver marks the failures of a term that has ended. A commit that fails
// with it may still have been applied, in whole; the next term's records tell.
var ErrTermOver = errors.New("this agent no longer leads")

// Term is one spell of leadership, and the only way to the records and files.
// It is a store.Records and a filestore.Backing, and safe for concurrent use.
type Term struct {
	cluster *Cluster
	lease   *lease
	// fence holds in etcd for as long as this term's key is in the election.
	fence clientv3.Cmp
	// caretaker is set on a term that was not elected, and so has no fence.
	caretaker bool
	// unapplied holds the changes of a journal that etcd had no room to apply.
	unapplied []change

	// committing is held while the records may be between two states.
	committing sync.Mutex
	// withParts holds the prefixes of the parts of all records that may have any. committing guards it.
	withParts map[string]bool
	// writing is held during a transaction, and lastWrite is the revision of the latest.
	writing   sync.Mutex
	lastWrite int64

	// reading keeps a compaction from taking away the revision that is being read.
	reading sync.RWMutex

	files fileIndex
	usage usage
}

// Done is closed when leadership is lost or can no longer be confirmed, which is
// before another agent can win. Once the process was frozen, only a fresh call of
// Done or Err is sure to show that at once.
func (t *Term) Done() <-chan struct{} {
	_ = t.Err()
	return t.lease.ctx.Done()
}

// Err is nil while the term lasts, and then an ErrTermOver that says why it ended.
func (t *Term) Err() error { return t.lease.err() }

// Close resigns. If etcd cannot be told, the next leader waits for the lease to expire.
func (t *Term) Close() error {
	_ = t.lease.end(errResigned)
	return t.lease.revoked()
}

// failure prefers the end of the term to whatever else a request ended with.
func (t *Term) failure(err error) error { return cmp.Or(t.Err(), err) }

// takeOver finishes or discards what the last leader left half done.
func (t *Term) takeOver() error {
	founded, err := t.cluster.checkFormat(t.lease.ctx)
	if err != nil {
		return t.failure(err)
	}
	last, err := t.cluster.get(t.lease.ctx, lastWriteKey)
	if err != nil {
		return t.failure(err)
	}
	if len(last.Kvs) > 0 {
		t.lastWrite = last.Kvs[0].ModRevision
	}
	if err := t.loadFiles(); err != nil {
		return t.failure(err)
	}
	if err := t.recoverJournal(); err != nil {
		return t.failure(err)
	}
	if err := t.findRecordsWithParts(); err != nil {
		return t.failure(err)
	}
	if err := t.discardUploads(); err != nil || founded {
		return t.failure(err)
	}
	return t.Commit([]store.Write{{Table: store.MetaTable, Key: store.FormatKey, Value: []byte(store.Format)}})
}
