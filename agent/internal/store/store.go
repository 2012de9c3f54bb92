package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"go.etcd.io/bbolt"
)

const lockPatience = time.Second

// Store holds Records in one file.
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

// Open opens the store in that file, or makes one. It writes nothing to a file
// that exists, whether it accepts it or not.
func Open(path string) (*Store, error) {
	err := check(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = create(path)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the store %s: %w", path, err)
	}
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: lockPatience})
	if err != nil {
		return nil, fmt.Errorf("cannot open the store %s: %w", path, err)
	}
	return &Store{db: db, next: &batch{}}, nil
}

// create makes the file appear whole, so that a crash or a full disk leaves none
// that would be taken for a damaged one.
func create(path string) error {
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	partial, err := os.CreateTemp(dir.Name(), filepath.Base(path)+".new")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	defer partial.Close()
	db, err := bbolt.Open(partial.Name(), 0o600, nil)
	if err != nil {
		return err
	}
	if err := errors.Join(write(db, []Write{{MetaTable, FormatKey, []byte(Format)}}), db.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link never replaces a store that was made meanwhile.
	if err := os.Link(partial.Name(), path); err != nil {
		return err
	}
	return dir.Sync()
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

// Snapshot visits the records of all tables but MetaTable.
func (s *Store) Snapshot(visit func(table, key string, value []byte) error) error {
	return s.db.View(func(tx *bbolt.Tx) error { return walk(tx, visit) })
}

func walk(tx *bbolt.Tx, visit func(table, key string, value []byte) error) error {
	return tx.ForEach(func(name []byte, bucket *bbolt.Bucket) error {
		table := string(name)
		if table == MetaTable {
			return nil
		}
		return bucket.ForEach(func(key, value []byte) error { return visit(table, string(key), value) })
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
			b.done, b.err = true, write(s.db, b.writes)
		}
		return b.err
	}
}

func write(db *bbolt.DB, writes []Write) error {
	return db.Update(func(tx *bbolt.Tx) error {
		sum, ok := storedChecksum(tx)
		if !ok {
			sum = computeChecksum(tx)
		}
		for _, w := range writes {
			if err := w.Validate(); err != nil {
				return err
			}
			bucket, err := tx.CreateBucketIfNotExists([]byte(w.Table))
			if err != nil {
				return err
			}
			key := []byte(w.Key)
			sum += checksumOf(w.Table, w.Key, w.Value) - checksumOf(w.Table, w.Key, bucket.Get(key))
			if w.Value == nil {
				err = bucket.Delete(key)
			} else {
				err = bucket.Put(key, w.Value)
			}
			if err != nil {
				return err
			}
		}
		return storeChecksum(tx, sum)
	})
}
