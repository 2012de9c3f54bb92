package dedup

import (
	"maps"

	"terraform-provider-rh/agent/internal/store"
)

// Commit stores one record in a transaction of its own. It empties the large
// fields of record, which has to be a copy. Different records may be committed
// at the same time, and a failure leaves the table in step with the store.
func (t *Table) Commit(records store.Records, table, key string, record any, fields Fields) error {
	encoded, values, err := t.encode(record, fields)
	if err != nil {
		return err
	}
	// Until the record is written, the store needs both its old values and its new ones.
	t.mu.Lock()
	if len(values) > 0 {
		both := maps.Clone(values)
		maps.Copy(both, t.byRecord[key])
		t.refer(key, both)
		err = t.flush(records)
	}
	t.mu.Unlock()
	if err != nil {
		return err
	}
	err = records.Commit([]store.Write{{Table: table, Key: key, Value: encoded}})
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.refer(key, values)
	return nil
}

// Prune deletes the values that no record refers to, from the store and from memory.
func (t *Table) Prune(records store.Records) error {
	t.Trim()
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.flush(records)
}

// flush is called with the lock held.
func (t *Table) flush(records store.Records) error {
	if len(t.pending) == 0 {
		return nil
	}
	err := records.Commit(t.writes())
	if err == nil {
		t.markWritten()
	}
	return err
}
