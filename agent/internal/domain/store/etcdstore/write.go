package etcdstore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// A transaction stays well within etcd's defaults of 128 operations and 1.5 MiB,
// also as JSON in the journal, which adds a third.
const (
	maxChanges = 124
	// That limit is on a transaction's own operations plus those of any one that is nested in it. So
	// changes that are nested in groups of groupSize can be many more.
	groupSize         = 80
	maxGroupedChanges = 25 * groupSize
	maxBytes          = 900 << 10
)

// change puts a key, or with a nil Value deletes it, or with End a range of keys.
type change struct {
	Key   []byte `json:"key"`
	End   []byte `json:"end,omitempty"`
	Value []byte `json:"value"`
}

func put(key string, value []byte) change { return change{Key: []byte(key), Value: value} }

func remove(key string) change { return change{Key: []byte(key)} }

// removeFrom deletes the keys under prefix, from one of them on.
func removeFrom(first, prefix string) change {
	return change{Key: []byte(first), End: []byte(clientv3.GetPrefixRangeEnd(prefix))}
}

func removeAll(prefix string) change { return removeFrom(prefix, prefix) }

func (c change) op() clientv3.Op {
	if c.Value != nil {
		return clientv3.OpPut(string(c.Key), string(c.Value))
	}
	return clientv3.OpDelete(string(c.Key), clientv3.WithRange(string(c.End)))
}

// opsOf nests changes only if it has to, since etcd does not count nested ones towards its quota until they are written.
func opsOf(changes []change) (ops []clientv3.Op) {
	if len(changes) > maxChanges {
		for group := range slices.Chunk(changes, groupSize) {
			ops = append(ops, clientv3.OpTxn(nil, opsOf(group), nil))
		}
		return ops
	}
	for _, c := range changes {
		ops = append(ops, c.op())
	}
	return ops
}

// split divides changes into as few transactions as keeps their order, each with no more than most.
func split(changes []change, most int) (steps [][]change) {
	size := 0
	for _, c := range changes {
		n := len(c.Key) + len(c.End) + len(c.Value)
		if len(steps) == 0 || len(steps[len(steps)-1]) == most || size+n > maxBytes {
			steps, size = append(steps, nil), 0
		}
		steps[len(steps)-1], size = append(steps[len(steps)-1], c), size+n
	}
	return steps
}

// write applies changes in one fenced transaction. If it fails and the term goes
// on, they have not been applied and never will be.
//
// Each transaction moves lastWriteKey on, and requires that nothing else has. So
// a copy that was repeated, or delayed on its way, changes nothing.
func (t *Term) write(changes ...change) error {
	t.writing.Lock()
	defer t.writing.Unlock()
	if err := t.Err(); err != nil {
		return err
	}
	if t.caretaker || t.unapplied != nil {
		return errFull
	}
	id := rand.Text()
	ops := append([]clientv3.Op{clientv3.OpPut(lastWriteKey, id)}, opsOf(changes)...)
	isNext := clientv3.Compare(clientv3.ModRevision(lastWriteKey), "=", t.lastWrite)
	attempts := 0
	answer, err := retry(t.lease.ctx, t.cluster, func(ctx context.Context, m member) (*clientv3.TxnResponse, error) {
		attempts++
		return m.kv.Txn(ctx).If(t.fence, isNext).Then(ops...).Commit()
	})
	if err == nil && answer.Succeeded {
		t.lastWrite = answer.Header.Revision
		return nil
	}

	// An earlier attempt may have won, and etcd even applies the transaction that
	// it answers with "database space exceeded".
	last, readErr := t.cluster.get(t.lease.ctx, lastWriteKey)
	switch {
	case readErr != nil:
		return t.lease.end(fmt.Errorf("the outcome of a write is unknown: %w", readErr))
	case len(last.Kvs) > 0 && string(last.Kvs[0].Value) == id:
		t.lastWrite = last.Kvs[0].ModRevision
		return nil
	case err == nil:
		return t.lease.end(errors.New("etcd has fenced off its writes"))
	case attempts == 1 && refused(err):
		return t.cluster.explain(err)
	}
	return t.lease.end(fmt.Errorf("a write may still be on its way: %w", t.cluster.explain(err)))
}
