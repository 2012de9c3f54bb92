package etcdstore

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"go.etcd.io/etcd/api/v3/mvccpb"

	"terraform-provider-rh/agent/internal/store"
)

// partBytes is the most of a record that one key holds. Three fit a transaction.
const partBytes = 256 << 10

func recordKey(table, key string) string { return recordsPrefix + table + "/" + key }

// partsOf uses a digest because one record's key may be a prefix of another's.
func partsOf(recordKey string) string {
	digest := sha256.Sum256([]byte(recordKey))
	return fmt.Sprintf("%s%x/", partsPrefix, digest[:16])
}

// Commit makes all the writes durable, or none. Up to 2,000 writes and 900 KiB are
// one transaction. After any error but ErrTermOver, nothing was written.
//
// While etcd is full it takes only commits of deletions, which a crash can cut short.
func (t *Term) Commit(writes []store.Write) error {
	t.committing.Lock()
	defer t.committing.Unlock()
	var changes []change
	// etcd refuses a transaction that writes one key twice.
	seen := map[string]bool{}
	for _, w := range slices.Backward(writes) {
		if err := w.Validate(); err != nil {
			return err
		}
		if key := recordKey(w.Table, w.Key); !seen[key] {
			seen[key], changes = true, append(changes, t.encodeRecord(key, w.Value)...)
		}
	}
	switch len(split(changes, maxGroupedChanges)) {
	case 0:
		return t.Err()
	case 1:
		return t.writeOrDelete(changes...)
	default:
		return t.deleteIfRefused(t.commitThroughJournal(changes), changes)
	}
}

// findRecordsWithParts fills in withParts as a term begins.
func (t *Term) findRecordsWithParts() error {
	t.withParts = map[string]bool{}
	return t.scanRecords(partsPrefix, 0, func(part *mvccpb.KeyValue) error {
		t.withParts[path.Dir(string(part.Key))+"/"] = true
		return nil
	})
}

// encodeRecord deletes a record's former parts only if it may have any. Few do, and doing so for all would double the transactions.
func (t *Term) encodeRecord(key string, value []byte) []change {
	parts, first := partsOf(key), min(len(value), partBytes)
	changes := []change{remove(key)}
	if value != nil {
		changes[0] = put(key, append(fmt.Appendf(nil, "%d\n", len(value)), value[:first]...))
	}
	if len(value) <= partBytes && !t.withParts[parts] {
		return changes
	}
	t.withParts[parts] = true
	for part := range slices.Chunk(value[first:], partBytes) {
		changes = append(changes, put(numbered(parts, len(changes)), part))
	}
	return append(changes, removeFrom(numbered(parts, len(changes)), parts))
}

// Each visits the records of a table.
func (t *Term) Each(table string, visit func(key string, value []byte) error) error {
	return t.read(recordKey(table, ""), visit)
}

// Snapshot visits the records of all tables but store.MetaTable. It holds up no commit.
func (t *Term) Snapshot(visit func(table, key string, value []byte) error) error {
	return t.read(recordsPrefix, func(name string, value []byte) error {
		if table, key, _ := strings.Cut(name, "/"); table != store.MetaTable {
			return visit(table, key, value)
		}
		return nil
	})
}

func (t *Term) read(prefix string, visit func(name string, value []byte) error) error {
	t.reading.RLock()
	defer t.reading.RUnlock()
	// All pages are read at one revision, which lies between two commits.
	t.committing.Lock()
	now, err := t.cluster.get(t.lease.ctx, committedKey)
	t.committing.Unlock()
	if err == nil && len(now.Kvs) > 0 && t.unapplied == nil {
		err = t.lease.end(errors.New("another leader is writing"))
	}
	if err := t.failure(err); err != nil {
		return err
	}
	return t.failure(t.scanRecords(prefix, now.Header.Revision, func(head *mvccpb.KeyValue) error {
		value, err := t.decodeRecord(head, now.Header.Revision)
		if err != nil {
			return err
		}
		return visit(string(head.Key[len(prefix):]), value)
	}))
}

func (t *Term) decodeRecord(head *mvccpb.KeyValue, revision int64) ([]byte, error) {
	length, value, _ := bytes.Cut(head.Value, []byte("\n"))
	whole := func() bool { return string(length) == strconv.Itoa(len(value)) }
	if whole() {
		return value, nil
	}
	err := t.scanRecords(partsOf(string(head.Key)), revision, func(part *mvccpb.KeyValue) error {
		value = append(value, part.Value...)
		return nil
	})
	if err == nil && !whole() {
		err = t.cluster.refuse(store.Damaged(fmt.Sprintf("%q is not whole", head.Key)))
	}
	return value, err
}
