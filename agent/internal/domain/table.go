package domain

import (
	"encoding/json"
	"fmt"

	"terraform-provider-rh/agent/internal/store"
)

// table is one kind of record, all in memory, with the keys that the next
// commit must write.
type table[T any] struct {
	rows    map[string]*T
	dirty   map[string]bool
	changes int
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
	// takeWrites returns the writes to other tables that the encoded records need.
	takeWrites() []store.Write
}

// durable is a table of any kind of record.
type durable interface {
	load(st Reader, name string) error
	changed() bool
	takeWrites(name string) ([]store.Write, error)
}

// put adds a record, or marks one that was changed in place.
func (t *table[T]) put(key string, row *T) {
	was := t.rows[key]
	t.rows[key], t.dirty[key] = row, true
	t.tell(key, was, row)
}

// change replaces a record with a changed copy.
func (t *table[T]) change(key string, change func(*T)) {
	row := new(*t.rows[key])
	change(row)
	t.put(key, row)
}

func (t *table[T]) delete(key string) {
	was := t.rows[key]
	delete(t.rows, key)
	t.dirty[key] = true
	t.tell(key, was, nil)
}

func (t *table[T]) tell(key string, was, is *T) {
	if t.changes++; t.watch != nil {
		t.watch(key, was, is)
	}
}

func (t *table[T]) deleteFunc(doomed func(*T) bool) {
	for key, row := range t.rows {
		if doomed(row) {
			t.delete(key)
		}
	}
}

func (t *table[T]) load(st Reader, name string) error {
	t.rows, t.dirty = map[string]*T{}, map[string]bool{}
	if t.codec != nil {
		if err := t.codec.open(st); err != nil {
			return err
		}
	}
	return st.Each(name, func(key string, value []byte) error {
		row, err := t.decode(key, value)
		if err != nil {
			return fmt.Errorf("record %q: %w", key, err)
		}
		t.rows[key] = row
		t.tell(key, nil, row)
		return nil
	})
}

func (t *table[T]) decode(key string, value []byte) (*T, error) {
	if t.codec != nil {
		return t.codec.decode(key, value)
	}
	row := new(T)
	return row, json.Unmarshal(value, row)
}

// encode returns nil for a record that has been deleted.
func (t *table[T]) encode(key string) ([]byte, error) {
	row := t.rows[key]
	switch {
	case t.codec != nil:
		return t.codec.encode(key, row)
	case row == nil:
		return nil, nil
	}
	return json.Marshal(row)
}

func (t *table[T]) changed() bool { return len(t.dirty) > 0 }

func (t *table[T]) takeWrites(name string) (writes []store.Write, err error) {
	defer clear(t.dirty)
	for key := range t.dirty {
		value, err := t.encode(key)
		if err != nil {
			return nil, err
		}
		writes = append(writes, store.Write{Table: name, Key: key, Value: value})
	}
	if t.codec != nil {
		writes = append(writes, t.codec.takeWrites()...)
	}
	return writes, nil
}

// groups holds sets of keys. It has no empty one.
type groups map[string]map[string]bool

func (g groups) add(group, key string) {
	if g[group] == nil {
		g[group] = map[string]bool{}
	}
	g[group][key] = true
}

func (g groups) remove(group, key string) {
	if delete(g[group], key); len(g[group]) == 0 {
		delete(g, group)
	}
}

// regroup keeps the key of a record in the group that groupOf names, or with "" in none.
func regroup[T any](g groups, key string, was, is *T, groupOf func(*T) string) {
	if was != nil {
		g.remove(groupOf(was), key)
	}
	if is != nil && groupOf(is) != "" {
		g.add(groupOf(is), key)
	}
}
