// Package store keeps the records of a domain or a node on disk, in bbolt, and
// says what any other store of records must do.
package store

import (
	"errors"
	"fmt"
	"strings"

	"go.etcd.io/bbolt"
)

// Format is the version of the layout of all records. Every store keeps it under
// FormatKey in MetaTable, which is the store's own.
const (
	Format    = "1"
	MetaTable = "meta"
	FormatKey = "format"
)

// ErrOnlyDeletes marks the failure of a commit to a store that is so full that it takes only deletions.
var ErrOnlyDeletes = errors.New("it takes only deletions")

// Records is tables of records, safe for concurrent use. Visits come in the order
// of the keys and see one state. A visit must not commit or keep its value.
type Records interface {
	// Each visits the records of a table.
	Each(table string, visit func(key string, value []byte) error) error
	// Snapshot visits the records of all tables but MetaTable.
	Snapshot(visit func(table, key string, value []byte) error) error
	// Commit makes all the writes durable, or none. Of two to one key the later counts.
	Commit([]Write) error
	Close() error
}

// IsEmpty reports whether a store can be read, and has no records.
func IsEmpty(records Records) bool {
	return records.Snapshot(func(string, string, []byte) error { return errors.New("it has a record") }) == nil
}

// Write puts one record, or deletes it if Value is nil.
type Write struct {
	Table, Key string
	Value      []byte
}

// Validate refuses the names that one kind of store could not hold.
func (w Write) Validate() error {
	if w.Table == "" || strings.Contains(w.Table, "/") || w.Key == "" || len(w.Table)+len(w.Key) > bbolt.MaxKeySize {
		return fmt.Errorf("no record can have table %.80q and key %.80q", w.Table, w.Key)
	}
	return nil
}

// CheckFormat refuses records of a format that this release cannot read.
func CheckFormat(found string) error {
	switch found {
	case Format:
		return nil
	case "":
		return Damaged("it names no format")
	}
	return fmt.Errorf("it has format %.20q, and this rh-agent reads format %s: use the release that wrote it, or a later one", found, Format)
}

// Damaged is the error for something stored that is not as it was written.
func Damaged(reason any) error { return fmt.Errorf("it is damaged: %v", reason) }
