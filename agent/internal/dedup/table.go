package dedup

import (
	"bytes"
	"encoding/json"
	"sync"

	"terraform-provider-rh/agent/internal/store"
)

// TableName is the table of a store that has the large values, by hash.
const TableName = "shared"

// Table keeps the large values of a store's records, each for as long as a record
// refers to it. It is safe for concurrent use.
//
// A record with references is stored as the JSON array [references, record].
// A release that knows nothing of references then refuses the record, instead
// of reading it without its commands and variables.
type Table struct {
	Pool

	mu sync.Mutex
	// byRecord has the values that each record refers to, and users counts those records by hash.
	byRecord map[string]map[string]json.RawMessage
	users    map[string]int
	// stored has the values that are in the store.
	stored map[string]json.RawMessage
	// pending has the writes that would bring the store up to date. A nil value is a deletion.
	pending map[string]json.RawMessage
}

// Reader is the part of a store that Open needs.
type Reader interface {
	Each(table string, visit func(key string, value []byte) error) error
}

// Open reads the values that a store has. Those that no record turns out to refer
// to are deleted with the next writes, so Decode all records first.
func Open(records Reader) (*Table, error) {
	t := &Table{
		byRecord: map[string]map[string]json.RawMessage{}, users: map[string]int{},
		stored: map[string]json.RawMessage{}, pending: map[string]json.RawMessage{},
	}
	return t, records.Each(TableName, func(hash string, encoded []byte) error {
		t.stored[hash], t.pending[hash] = bytes.Clone(encoded), nil
		return nil
	})
}

// Decode reads a stored record, whose large fields are those that fields visits.
func (t *Table) Decode(key string, stored []byte, record any, fields Fields) error {
	taken, err := DecodeSmallFields(stored, record)
	if err != nil || taken == nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	values := map[string]json.RawMessage{}
	for _, hash := range taken {
		values[hash] = t.stored[hash]
	}
	t.refer(key, values)
	return t.unpack(fields, taken, values)
}

// DecodeSmallFields reads a stored record and leaves its large fields empty. It
// returns the hashes of their values, by path.
func DecodeSmallFields(stored []byte, record any) (taken map[string]string, err error) {
	if !bytes.HasPrefix(stored, []byte("[")) {
		return nil, json.Unmarshal(stored, record)
	}
	err = json.Unmarshal(stored, &[]any{&taken, record})
	return taken, err
}

// encode empties the large fields of record, which therefore has to be a copy.
func (t *Table) encode(record any, fields Fields) ([]byte, map[string]json.RawMessage, error) {
	taken, values := t.pack(fields)
	if taken != nil {
		record = []any{taken, record}
	}
	encoded, err := json.Marshal(record)
	return encoded, values, err
}

// Encode returns a record as it is to be stored, in one transaction with
// TakeWrites. It empties the large fields of record, which has to be a copy.
func (t *Table) Encode(key string, record any, fields Fields) ([]byte, error) {
	encoded, values, err := t.encode(record, fields)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.refer(key, values)
	return encoded, err
}

// Release notes that a record has been deleted.
func (t *Table) Release(key string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.refer(key, nil)
}

// refer replaces the values that a record refers to. It is called with the lock held.
func (t *Table) refer(key string, values map[string]json.RawMessage) {
	for hash, encoded := range values {
		t.users[hash]++
		if t.stored[hash] == nil {
			t.pending[hash] = encoded
		} else {
			delete(t.pending, hash)
		}
	}
	for hash := range t.byRecord[key] {
		t.users[hash]--
		if t.users[hash] == 0 {
			delete(t.users, hash)
			t.pending[hash] = nil
		}
	}
	t.byRecord[key] = values
	if len(values) == 0 {
		delete(t.byRecord, key)
	}
}

// TakeWrites returns the writes that the encoded and released records call for.
// If they cannot be committed, the table has to be opened anew.
func (t *Table) TakeWrites() []store.Write {
	t.mu.Lock()
	defer t.mu.Unlock()
	writes := t.writes()
	t.markWritten()
	return writes
}

func (t *Table) writes() []store.Write {
	var writes []store.Write
	for hash, encoded := range t.pending {
		writes = append(writes, store.Write{Table: TableName, Key: hash, Value: encoded})
	}
	return writes
}

func (t *Table) markWritten() {
	for hash, encoded := range t.pending {
		t.stored[hash] = encoded
		if encoded == nil {
			delete(t.stored, hash)
		}
	}
	clear(t.pending)
}

// Trim frees the memory of the values that no record refers to.
func (t *Table) Trim() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.forget(func(hash string) bool { return t.users[hash] > 0 })
}
