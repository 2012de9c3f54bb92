package state

import (
	"encoding/json"
	"fmt"

	"terraform-provider-rh/agent/internal/store"
)

// Table is one kind of record, all in memory, with the keys that the next
// commit must write.
type Table[T any] struct {
	Rows    map[string]*T
	dirty   map[string]bool
	Changes int
	// watch, if set, is told of each change. What a record was or is may be nil.
	watch func(key string, was, is *T)
	// codec is set if a record is not stored as its own JSON.
	codec codec[T]
}

// codec converts between the records of a table and their stored form.
type codec[T any] interface {
	open(Reader) error
	decode(key string, value []byte) (*T, error)
	// encode takes and returns nil for a record that has been deleted.
	encode(key string, row *T) ([]byte, error)
}

// durable is a table of any kind of record.
type durable interface {
	load(alloc Reader, name string) error
	changed() bool
	takeWrites(name string) ([]store.Write, error)
}

// Put adds a record, or marks one that was changed in place.
func (t *Table[T]) Put(key string, row *T) {
	was := t.Rows[key]
	t.Rows[key], t.dirty[key] = row, true
	t.tell(key, was, row)
}

// Change replaces a record with a changed copy.
func (t *Table[T]) Change(key string, change func(*T)) {
	row := new(*t.Rows[key])
	change(row)
	t.Put(key, row)
}

// Delete removes a record, if there is one.
func (t *Table[T]) Delete(key string) {
	was := t.Rows[key]
	delete(t.Rows, key)
	t.dirty[key] = true
	t.tell(key, was, nil)
}

func (t *Table[T]) tell(key string, was, is *T) {
	t.Changes++
	if t.watch != nil {
		t.watch(key, was, is)
	}
}

// DeleteFunc removes each record for which doomed is true.
func (t *Table[T]) DeleteFunc(doomed func(*T) bool) {
	for key, row := range t.Rows {
		if doomed(row) {
			t.Delete(key)
		}
	}
}

func (t *Table[T]) load(alloc Reader, name string) error {
	t.Rows, t.dirty = map[string]*T{}, map[string]bool{}
	if t.codec != nil {
		if err := t.codec.open(alloc); err != nil {
			return err
		}
	}
	return alloc.Each(name, func(key string, value []byte) error {
		row, err := t.decode(key, value)
		if err != nil {
			return fmt.Errorf("record %q: %w", key, err)
		}
		t.Rows[key] = row
		t.tell(key, nil, row)
		return nil
	})
}

func (t *Table[T]) decode(key string, value []byte) (*T, error) {
	if t.codec != nil {
		return t.codec.decode(key, value)
	}
	row := new(T)
	return row, json.Unmarshal(value, row)
}

// encode returns nil for a record that has been deleted.
func (t *Table[T]) encode(key string) ([]byte, error) {
	row := t.Rows[key]
	switch {
	case t.codec != nil:
		return t.codec.encode(key, row)
	case row == nil:
		return nil, nil
	}
	return json.Marshal(row)
}

func (t *Table[T]) changed() bool { return len(t.dirty) > 0 }

func (t *Table[T]) takeWrites(name string) (writes []store.Write, err error) {
	defer clear(t.dirty)
	for key := range t.dirty {
		value, err := t.encode(key)
		if err != nil {
			return nil, err
		}
		writes = append(writes, store.Write{Table: name, Key: key, Value: value})
	}
	return writes, nil
}

// Groups holds sets of keys. It has no empty one.
type Groups map[string]map[string]bool

func (g Groups) add(group, key string) {
	if g[group] == nil {
		g[group] = map[string]bool{}
	}
	g[group][key] = true
}

func (g Groups) remove(group, key string) {
	delete(g[group], key)
	if len(g[group]) == 0 {
		delete(g, group)
	}
}

// regroup keeps the key of a record in the group that groupOf names, or with "" in none.
func regroup[T any](g Groups, key string, was, is *T, groupOf func(*T) string) {
	if was != nil {
		g.remove(groupOf(was), key)
	}
	if is != nil && groupOf(is) != "" {
		g.add(groupOf(is), key)
	}
}
