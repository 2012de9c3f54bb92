// Package store keeps the records of a domain or a node on disk, in bbolt.
package store

import (
	"fmt"
	"sync"
	"time"

	"go.etcd.io/bbolt"
)

// format is the version of the layout of all records.
const format = "1"

var metaTable, formatKey = []byte("meta"), []byte("format")

// Store holds tables of records.
type Store struct {
	db *bbolt.DB
	// writing is held during a transaction, and mu while next is used.
	writing, mu sync.Mutex
	next        *batch
}

// batch is the writes that came while the transaction before was being synced.
type batch struct {
	writes []Write
	done   bool
	err    error
}

// Write puts one record, or deletes it if Value is nil.
type Write struct {
	Table, Key string
	Value      []byte
}

// Open opens the store in that file, or makes one.
func Open(path string) (*Store, error) {
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: time.Second})
	if err != nil {
		return nil, fmt.Errorf("cannot open the store %s: %w", path, err)
	}
	err = db.Update(func(tx *bbolt.Tx) error {
		meta, err := tx.CreateBucketIfNotExists(metaTable)
		if err != nil {
			return err
		}
		if found := meta.Get(formatKey); found != nil && string(found) != format {
			return fmt.Errorf("it has format %q, and this rh-agent reads format %s", found, format)
		}
		return meta.Put(formatKey, []byte(format))
	})
	if err != nil {
		_ = db.Close()
		return nil, fmt.Errorf("cannot use the store %s: %w", path, err)
	}
	return &Store{db: db, next: &batch{}}, nil
}

// Close releases the file.
func (s *Store) Close() error { return s.db.Close() }

// Each visits the records of a table. A value is valid only during its visit.
func (s *Store) Each(table string, visit func(key string, value []byte) error) error {
	return s.db.View(func(tx *bbolt.Tx) error {
		bucket := tx.Bucket([]byte(table))
		if bucket == nil {
			return nil
		}
		return bucket.ForEach(func(key, value []byte) error { return visit(string(key), value) })
	})
}

// Commit makes all the writes durable, or none.
func (s *Store) Commit(writes []Write) error { return s.Queue(writes)() }

// Queue fixes the order of writes among others, and returns a function that
// commits them. Callers at the same time share one transaction, and its fate.
func (s *Store) Queue(writes []Write) (commit func() error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.next
	b.writes = append(b.writes, writes...)
	return func() error {
		s.writing.Lock()
		defer s.writing.Unlock()
		if !b.done {
			s.mu.Lock()
			s.next = &batch{}
			s.mu.Unlock()
			b.done, b.err = true, s.write(b.writes)
		}
		return b.err
	}
}

func (s *Store) write(writes []Write) error {
	return s.db.Update(func(tx *bbolt.Tx) error {
		for _, w := range writes {
			bucket, err := tx.CreateBucketIfNotExists([]byte(w.Table))
			switch {
			case err != nil:
			case w.Value == nil:
				err = bucket.Delete([]byte(w.Key))
			default:
				err = bucket.Put([]byte(w.Key), w.Value)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
