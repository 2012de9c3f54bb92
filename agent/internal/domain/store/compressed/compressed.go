// Package compressed shrinks the domain's large records on their way into the store. The record of
// a waveform repeats most of itself for each instance, and is written again at each step of a roll-out.
package compressed

import (
	"bytes"
	"slices"

	"github.com/golang/snappy"

	"terraform-provider-rh/agent/internal/store"
)

// leastBytes is the size from which a record is compressed.
const leastBytes = 1 << 10

// mark begins a compressed record. No JSON begins with it.
var mark = []byte("\x00snappy\x00")

// Records is a store.Records whose visits, and so the backups, see the records as they were written.
type Records struct {
	store.Records
	// Tables names those that are compressed. Others, such as the credentials, are also read below this layer.
	Tables []string
	// Allowed reports whether every agent that may come to read the store can decompress.
	Allowed func() bool
}

// Commit makes all the writes durable, or none.
func (r Records) Commit(writes []store.Write) error {
	if !r.Allowed() {
		return r.Records.Commit(writes)
	}
	writes = slices.Clone(writes)
	var buffer []byte
	for i, w := range writes {
		if len(w.Value) >= leastBytes && slices.Contains(r.Tables, w.Table) {
			buffer = snappy.Encode(buffer[:cap(buffer)], w.Value)
			writes[i].Value = slices.Concat(mark, buffer)
		}
	}
	return r.Records.Commit(writes)
}

// Each visits the records of a table.
func (r Records) Each(table string, visit func(key string, value []byte) error) error {
	return r.Records.Each(table, func(key string, stored []byte) error {
		value, err := expand(stored)
		if err != nil {
			return err
		}
		return visit(key, value)
	})
}

// Snapshot visits the records of all tables but store.MetaTable.
func (r Records) Snapshot(visit func(table, key string, value []byte) error) error {
	return r.Records.Snapshot(func(table, key string, stored []byte) error {
		value, err := expand(stored)
		if err != nil {
			return err
		}
		return visit(table, key, value)
	})
}

func expand(stored []byte) ([]byte, error) {
	compressed, marked := bytes.CutPrefix(stored, mark)
	if !marked {
		return stored, nil
	}
	value, err := snappy.Decode(nil, compressed)
	if err != nil {
		return nil, store.Damaged(err)
	}
	return value, nil
}
