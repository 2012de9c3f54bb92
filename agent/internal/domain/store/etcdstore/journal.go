package etcdstore

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"go.etcd.io/etcd/api/v3/mvccpb"

	"terraform-provider-rh/agent/internal/store"
)

// commitThroughJournal first stores the changes aside. From the transaction that
// marks them as whole they count, and this term or the next applies them.
func (t *Term) commitThroughJournal(changes []change) error {
	steps := split(changes, maxChanges) // Release 0.1.0 applies each step as one plain transaction.
	var entries []change
	for n, step := range steps {
		encoded, err := json.Marshal(step)
		if err != nil {
			return err
		}
		entries = append(entries, put(numbered(journalPrefix, n), encoded))
	}
	// A commit that failed here may have left more entries than this one replaces.
	entries = append(entries, removeFrom(numbered(journalPrefix, len(steps)), journalPrefix),
		put(committedKey, []byte(strconv.Itoa(len(steps)))))
	for _, some := range split(entries, maxChanges) {
		if err := t.write(some...); err != nil {
			return err
		}
	}
	if err := t.apply(changes); err != nil {
		// The commit stands, but this term must not show the half of it.
		_ = t.lease.end(err)
	}
	return nil
}

// apply can be repeated, since no step depends on what it replaces.
func (t *Term) apply(changes []change) error {
	steps := split(append(changes, remove(committedKey), removeAll(journalPrefix)), maxGroupedChanges)
	for _, step := range steps {
		if err := t.write(step...); err != nil {
			return err
		}
	}
	return nil
}

func (t *Term) recoverJournal() error {
	mark, err := t.cluster.get(t.lease.ctx, committedKey)
	if err != nil {
		return err
	}
	var steps [][]change
	err = t.cluster.scan(t.lease.ctx, journalPrefix, 0, func(kv *mvccpb.KeyValue) error {
		var step []change
		if err := json.Unmarshal(kv.Value, &step); err != nil {
			return t.cluster.refuse(store.Damaged(fmt.Errorf("%s: %w", kv.Key, err)))
		}
		steps = append(steps, step)
		return nil
	})
	switch {
	case err != nil || len(mark.Kvs)+len(steps) == 0:
		return err
	case len(mark.Kvs) == 0:
		return t.writeOrDelete(removeAll(journalPrefix))
	case string(mark.Kvs[0].Value) != strconv.Itoa(len(steps)):
		return t.cluster.refuse(store.Damaged("its journal lacks a step"))
	}
	changes := slices.Concat(steps...)
	err = t.apply(changes)
	if errors.Is(err, store.ErrOnlyDeletes) {
		t.unapplied = changes
		go t.awaitRoom()
		return nil
	}
	return err
}
