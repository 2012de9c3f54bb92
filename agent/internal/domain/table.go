package domain

import (
	"encoding/json"
	"fmt"

	"terraform-provider-rh/agent/internal/store"
)

// table is one kind of record, all in memory, with the keys that the next
// commit must write.
type table[T any] struct {
	rows  map[string]*T
	dirty map[string]bool
}

type durable interface {
	load(st *store.Store, name string) error
	takeWrites(name string) ([]store.Write, error)
}

// put adds a record, or marks one that was changed in place.
func (t *table[T]) put(key string, row *T) {
	t.rows[key], t.dirty[key] = row, true
}

func (t *table[T]) delete(key string) {
	delete(t.rows, key)
	t.dirty[key] = true
}

func (t *table[T]) deleteFunc(doomed func(*T) bool) {
	for key, row := range t.rows {
		if doomed(row) {
			t.delete(key)
		}
	}
}

func (t *table[T]) load(st *store.Store, name string) error {
	t.rows, t.dirty = map[string]*T{}, map[string]bool{}
	return st.Each(name, func(key string, value []byte) error {
		t.rows[key] = new(T)
		if err := json.Unmarshal(value, t.rows[key]); err != nil {
			return fmt.Errorf("record %q: %w", key, err)
		}
		return nil
	})
}

func (t *table[T]) takeWrites(name string) (writes []store.Write, err error) {
	defer clear(t.dirty)
	for key := range t.dirty {
		write := store.Write{Table: name, Key: key}
		if row, ok := t.rows[key]; ok {
			if write.Value, err = json.Marshal(row); err != nil {
				return nil, err
			}
		}
		writes = append(writes, write)
	}
	return writes, nil
}
