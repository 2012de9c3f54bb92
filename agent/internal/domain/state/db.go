// Package state holds the domain's records, and the indexes that are derived from them.
//
// A record is changed by putting it into its Table. The write to the store, the update
// of the indexes, the invalidation of cached charges and the wake-ups of nodes all follow
// from that. A change to one instance of a waveform is put with PutInstance.
package state

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"terraform-provider-rh/agent/internal/dedup"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
)

// DB is the domain's records in memory, with their indexes and what the nodes have reported.
type DB struct {
	// Now is the time of the step that is being taken.
	Now time.Time
	// Actor names who has asked for the change that is being made, if anybody has.
	Actor string
	// DownAfter is how long a node may go unheard.
	DownAfter time.Duration
	seed      string
	idsIssued uint64

	Credentials  Table[Credentials]
	Tokens       Table[api.Token]
	Revocations  Table[Revocation]
	Agents       Table[Agent]
	Nodes        Table[Node]
	Reservations Table[Reservation]
	Waveforms    Table[Waveform]
	Statuses     Table[Statuses]
	Filers       Table[Filer]
	Licenses     Table[License]
	Radios       Table[Radio]
	Secrets      Table[Secret]
	Tombstones   Table[Tombstone]
	Orphans      Table[[]nodeapi.InstanceReport]
	Restores     Table[Restore]
	Operations   Table[Operation]
	Memos        Table[Memo]
	Uploads      Table[Upload]
	Events       Table[api.Event]
	// AllocationReports are by the ID of their instance.
	AllocationReports Table[AllocationReport]
	// LastEvent is the highest sequence number among the events, and LastLogged the highest that is stored.
	LastEvent, LastLogged uint64
	// resources has the tables of Terraform's resources, and tables has all by their names in the store.
	resources []resourceTable
	tables    map[string]durable
	indexes
	waveformCodec *waveformCodec

	// Storage is as it was last measured.
	Storage api.Storage
	// Alarm is set while the store takes only deletions.
	Alarm bool

	Sessions    map[string]*Session
	memoChanged func(was, is *Memo)

	// wakeups holds the nodes whose assignments have changed, each with whether it must hear at once.
	wakeups map[string]bool
	// referencesChanged holds the waveforms whose CORBA peers are to be woken too.
	referencesChanged map[string]bool
	// Clock counts the changes that may alter assignments, so that a node need hear only of those since it last asked.
	Clock   int
	Effects Effects
}

// New returns a DB that has yet to be loaded. Its ids follow from the seed.
func New(downAfter time.Duration, seed string) *DB {
	codec := &waveformCodec{}
	db := &DB{
		DownAfter: downAfter, seed: seed, Waveforms: Table[Waveform]{codec: codec}, waveformCodec: codec,
		Sessions: map[string]*Session{}, wakeups: map[string]bool{}, referencesChanged: map[string]bool{},
	}
	db.resources = db.resourceTables()
	db.tables = map[string]durable{
		CredentialsTable: &db.Credentials, TokensTable: &db.Tokens, "revocations": &db.Revocations, "agents": &db.Agents, statusesTable: &db.Statuses,
		"tombstones": &db.Tombstones, "operations": &db.Operations, memosTable: &db.Memos, "events": &db.Events, "uploads": &db.Uploads, "orphans": &db.Orphans, restoresTable: &db.Restores,
		"allocation_reports": &db.AllocationReports,
	}
	for _, t := range db.resources {
		db.tables[t.name] = t.durable
	}
	return db
}

// WatchMemos sets the function that is told of each change to a memo. Either of its arguments may be nil.
func (db *DB) WatchMemos(changed func(was, is *Memo)) { db.memoChanged = changed }

// Reader is the part of a store from which the records are loaded.
type Reader = dedup.Reader

// LoadTables replaces all records with those of the store.
func (db *DB) LoadTables(records Reader) error {
	db.resetIndexes()
	var failure error
	for name, t := range api.Sorted(db.tables) {
		if err := t.load(records, name); err != nil {
			failure = fmt.Errorf("cannot read the domain's %s: %w", name, err)
		}
	}
	db.RestoreStatuses()
	db.LastEvent = 0
	for _, event := range db.Events.Rows {
		db.LastEvent = max(db.LastEvent, event.Sequence)
	}
	db.LastLogged = db.LastEvent
	return failure
}

// HasUnwritten reports whether any record has changed since the writes were last taken.
func (db *DB) HasUnwritten() bool {
	for _, t := range db.tables {
		if t.changed() {
			return true
		}
	}
	return false
}

// TakeWrites returns the records that have changed, in the order of their tables and keys.
func (db *DB) TakeWrites() (writes []store.Write, err error) {
	for name, t := range db.tables {
		some, encodeErr := t.takeWrites(name)
		writes, err = append(writes, some...), errors.Join(err, encodeErr)
	}
	writes = append(writes, db.waveformCodec.shared.TakeWrites()...)
	slices.SortFunc(writes, CompareWrites)
	return writes, err
}

// CompareWrites orders writes by table and key.
func CompareWrites(a, b store.Write) int {
	return cmp.Or(strings.Compare(a.Table, b.Table), strings.Compare(a.Key, b.Key))
}

// IDLength is that of every id which the domain issues.
const IDLength = 20

// NewID returns the next of the ids that follow from the seed.
func (db *DB) NewID() string {
	db.idsIssued++
	sum := sha256.Sum256(binary.BigEndian.AppendUint64([]byte(db.seed), db.idsIssued))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:IDLength])
}
