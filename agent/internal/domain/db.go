package domain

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
	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
)

// Core is everything that the domain knows and decides.
type Core struct {
	// Now is the time of the step that is being taken.
	Now time.Time
	// downAfter is how long a node may go unheard.
	downAfter time.Duration
	seed      string
	idsIssued uint64

	credentials  table[Credentials]
	revocations  table[revocation]
	agents       table[agent]
	nodes        table[node]
	reservations table[reservation]
	waveforms    table[waveform]
	statuses     table[statuses]
	filers       table[filerRecord]
	licenses     table[licenseRecord]
	tombstones   table[tombstone]
	operations   table[operation]
	memos        table[memo]
	uploads      table[upload]
	events       table[api.Event]
	// lastEvent is the highest sequence number among the events, and lastLogged the highest that is stored.
	lastEvent, lastLogged uint64
	indexes

	// storage is as it was last measured.
	storage api.Storage
	// alarm is set while the store takes only deletions.
	alarm bool

	links map[string]*link
	// strays holds the nodes that report orphans.
	strays map[string]bool
	// memoChanged is told of each change to a memo. Either argument may be nil.
	memoChanged func(was, is *memo)

	// wakeups holds the nodes whose assignments have changed, each with whether it must hear at once.
	wakeups map[string]bool
	// referencesChanged is set if the nodes with CORBA connections are to be woken too.
	referencesChanged bool
	effects           Effects

	runs map[string]*run
	// plannedWith has, by workload, the nodes that were in the same plan. It may have an empty set.
	plannedWith map[string]map[string]bool
	// nodeBuffer spares each problem an allocation the size of the fleet.
	nodeBuffer []placement.Node

	// The domain has listened without a gap since listeningSince, and at aloneAt last
	// heard at most one node.
	listeningSince, lastUpkeep, aloneAt time.Time

	// heldWrites has the writes that wait for the store's alarm to end.
	heldWrites map[recordName]store.Write
	// committingEvent is the last event of the commit that is under way.
	committingEvent uint64
	// storeFailure is set from a commit that failed until one succeeds.
	storeFailure error
	// broken is set for good if the records could not be read back after that.
	broken error
}

// Reader is the part of a store from which the records are loaded.
type Reader = dedup.Reader

// tables returns the tables by their names in the store.
func (d *Core) tables() map[string]durable {
	return map[string]durable{
		CredentialsTable: &d.credentials, "revocations": &d.revocations,
		"agents": &d.agents, "nodes": &d.nodes, "reservations": &d.reservations, waveformsTable: &d.waveforms, "filers": &d.filers, "licenses": &d.licenses,
		"statuses": &d.statuses, "tombstones": &d.tombstones, "operations": &d.operations, "memos": &d.memos, "events": &d.events,
		"uploads": &d.uploads,
	}
}

// loadTables replaces all records with those of the store.
func (d *Core) loadTables(records Reader) error {
	d.resetIndexes()
	var failure error
	for name, t := range api.Sorted(d.tables()) {
		if err := t.load(records, name); err != nil {
			failure = fmt.Errorf("cannot read the domain's %s: %w", name, err)
		}
	}
	d.restoreStatuses()
	d.lastEvent = 0
	for _, event := range d.events.rows {
		d.lastEvent = max(d.lastEvent, event.Sequence)
	}
	d.lastLogged = d.lastEvent
	return failure
}

// hasUnwritten reports whether any record has changed since the writes were last taken.
func (d *Core) hasUnwritten() bool {
	for _, t := range d.tables() {
		if t.changed() {
			return true
		}
	}
	return false
}

// takeWrites returns the records that have changed, in the order of their tables and keys.
func (d *Core) takeWrites() (writes []store.Write, err error) {
	for name, t := range d.tables() {
		some, encodeErr := t.takeWrites(name)
		writes, err = append(writes, some...), errors.Join(err, encodeErr)
	}
	slices.SortFunc(writes, compareWrites)
	return writes, err
}

// compareWrites orders writes by table and key.
func compareWrites(a, b store.Write) int {
	return cmp.Or(strings.Compare(a.Table, b.Table), strings.Compare(a.Key, b.Key))
}

// idLength is that of every id which the domain issues.
const idLength = 20

// newID returns the next of the ids that follow from the seed.
func (d *Core) newID() string {
	d.idsIssued++
	sum := sha256.Sum256(binary.BigEndian.AppendUint64([]byte(d.seed), d.idsIssued))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:idLength])
}
