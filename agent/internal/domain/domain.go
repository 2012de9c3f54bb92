// Package domain holds the desired state of a fleet. It is the only writer of
// placements: it previews changes, accepts them, and rolls them out and back.
package domain

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"terraform-provider-rh/agent/internal/filestore"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
)

const (
	// longPoll bounds a request that waits for something to happen.
	longPoll       = 20 * time.Second
	upkeepTick     = gpp.SamplePeriod
	cleanUpTick    = time.Hour
	operationLife  = 7 * 24 * time.Hour
	unusedFileLife = 2 * api.MaxDuration // outlasts any apply that waits with its files uploaded
)

// Domain is safe for concurrent use.
type Domain struct {
	store       *store.Store
	files       filestore.Store
	credentials Credentials
	log         *slog.Logger
	started     time.Time
	// epoch keeps the cursors of this process apart from those of earlier ones.
	epoch string

	// tuning lets one Tune run at a time. It is taken before mu.
	tuning sync.Mutex

	mu sync.Mutex
	// changed is closed and replaced whenever a waiter should look again.
	changed chan struct{}

	agents       table[agent]
	nodes        table[node]
	reservations table[reservation]
	waveforms    table[waveform]
	tombstones   table[tombstone]
	operations   table[operation]
	memos        table[memo]
	events       table[api.Event]
	// lastEvent is the highest sequence number among them, and lastLogged that of
	// those in the log.
	lastEvent, lastLogged uint64
	// storeFailure is set from a commit that failed until one succeeds.
	storeFailure error

	links map[string]*link
	// asked holds the queries that have no answer yet, by ID.
	asked map[string]pendingQuery
	// lastPreview tells, by run, whether Terraform is still working through it.
	lastPreview map[string]time.Time
}

// Open loads the domain kept in dir, or founds one there.
func Open(dir string, log *slog.Logger) (*Domain, error) {
	files, err := filestore.Open(filepath.Join(dir, "files"))
	if err != nil {
		return nil, err
	}
	st, err := store.Open(filepath.Join(dir, "domain.db"))
	if err != nil {
		return nil, err
	}
	d := &Domain{
		store: st, files: files, log: log, started: time.Now(), epoch: rand.Text(),
		changed: make(chan struct{}), links: map[string]*link{}, asked: map[string]pendingQuery{}, lastPreview: map[string]time.Time{},
	}
	if d.credentials, err = loadCredentials(st); err == nil {
		err = d.load()
	}
	if err != nil {
		return nil, errors.Join(err, st.Close())
	}
	return d, nil
}

// Close releases the store. Components run on.
func (d *Domain) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.store.Close()
}

// Run keeps the deadlines of roll-outs, watches the nodes' usage and clears out
// what has expired, until ctx ends.
func (d *Domain) Run(ctx context.Context) {
	ticks, cleanUp := time.Tick(upkeepTick), time.Tick(cleanUpTick)
	err := d.cleanUp()
	for {
		if err != nil {
			d.log.Error("upkeep failed", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			err = d.upkeep()
		case <-cleanUp:
			err = d.cleanUp()
		}
	}
}

func (d *Domain) upkeep() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, w := range d.waveforms.rows {
		d.advance(w)
	}
	d.watchUsage()
	return d.commit()
}

func (d *Domain) cleanUp() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.memos.deleteFunc(func(m *memo) bool { return m.expired() })
	d.operations.deleteFunc(func(o *operation) bool { return o.Done && time.Since(o.Accepted) > operationLife })
	clear(d.lastPreview)
	return errors.Join(d.commit(), d.pruneFiles())
}

func (d *Domain) tables() map[string]durable {
	return map[string]durable{
		"agents": &d.agents, "nodes": &d.nodes, "reservations": &d.reservations, "waveforms": &d.waveforms,
		"tombstones": &d.tombstones, "operations": &d.operations, "memos": &d.memos, "events": &d.events,
	}
}

func (d *Domain) load() error {
	for name, t := range d.tables() {
		if err := t.load(d.store, name); err != nil {
			return fmt.Errorf("cannot read the domain's %s: %w", name, err)
		}
	}
	d.lastEvent = 0
	for _, event := range d.events.rows {
		d.lastEvent = max(d.lastEvent, event.Sequence)
	}
	d.lastLogged = d.lastEvent
	return nil
}

// commit stores what has changed since the lock was taken. If it cannot, the
// changes are undone, so that nobody acts on what a restart would forget.
func (d *Domain) commit() error {
	var writes []store.Write
	var err error
	for name, t := range d.tables() {
		some, encodeErr := t.takeWrites(name)
		writes, err = append(writes, some...), errors.Join(err, encodeErr)
	}
	if err == nil && len(writes) == 0 {
		return nil
	}
	if err == nil {
		err = d.store.Commit(writes)
	}
	if err != nil {
		d.storeFailure = fmt.Errorf("the domain cannot write to its store: %w", errors.Join(err, d.load()))
		return d.storeFailure
	}
	d.storeFailure = nil
	d.logEvents()
	d.broadcast()
	return nil
}

func (d *Domain) broadcast() {
	close(d.changed)
	d.changed = make(chan struct{})
}

// waitOn gives up the lock until event, and reports whether that came before the
// deadline. Records must be looked up again afterwards.
func (d *Domain) waitOn(ctx context.Context, event <-chan struct{}, deadline time.Time) bool {
	if !time.Now().Before(deadline) {
		return false
	}
	d.mu.Unlock()
	defer d.mu.Lock()
	select {
	case <-event:
		return true
	case <-time.After(time.Until(deadline)):
	case <-ctx.Done():
	}
	return false
}

// waitFor gives up the lock until condition holds, or for at most patience.
func (d *Domain) waitFor(ctx context.Context, patience time.Duration, condition func() bool) {
	deadline := time.Now().Add(patience)
	for !condition() {
		if !d.waitOn(ctx, d.changed, deadline) {
			return
		}
	}
}
