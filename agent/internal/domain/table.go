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
}

type durable interface {
	load(st store.Records, name string) error
	changed() bool
	takeWrites(name string) ([]store.Write, error)
}

// put adds a record, or marks one that was changed in place.
func (t *table[T]) put(key string, row *T) {
	was := t.rows[key]
	t.rows[key], t.dirty[key] = row, true
	t.tell(key, was, row)
}

func (t *table[T]) change(key string, change func(*T)) {
	change(t.rows[key])
	t.put(key, t.rows[key])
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

func (t *table[T]) load(st store.Records, name string) error {
	t.rows, t.dirty = map[string]*T{}, map[string]bool{}
	return st.Each(name, func(key string, value []byte) error {
		row := new(T)
		if err := json.Unmarshal(value, row); err != nil {
			return fmt.Errorf("record %q: %w", key, err)
		}
		t.rows[key] = row
		t.tell(key, nil, row)
		return nil
	})
}

func (t *table[T]) changed() bool { return len(t.dirty) > 0 }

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
