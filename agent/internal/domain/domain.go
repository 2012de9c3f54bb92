// Package domain holds the desired state of a fleet. It is the only writer of
// placements: it previews changes, accepts them, and rolls them out and back.
package domain

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"terraform-provider-rh/agent/internal/backup"
	"terraform-provider-rh/agent/internal/filestore"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
)

const (
	// longPoll bounds a request that waits for something to happen, and nodePoll those that every node has open.
	longPoll       = 20 * time.Second
	nodePoll       = 90 * time.Second
	upkeepTick     = gpp.SamplePeriod
	firstCleanUp   = time.Minute
	cleanUpTick    = time.Hour
	operationLife  = 7 * 24 * time.Hour
	unusedFileLife = 2 * api.MaxDuration // outlasts any apply that waits with its files uploaded
)

// Config is what a Domain needs.
type Config struct {
	Records store.Records
	Files   filestore.Store
	// Fence, if set, returns an error once another agent may hold the domain.
	Fence func() error
	// Publish is told of the credentials at the start, and whenever they change.
	Publish   func(Credentials)
	DownAfter time.Duration
	Log       *slog.Logger
}

// Domain is safe for concurrent use.
type Domain struct {
	config    Config
	store     store.Records
	files     filestore.Store
	published atomic.Pointer[Credentials]
	log       *slog.Logger
	started   time.Time
	// downAfter is how long a node may go unheard.
	downAfter time.Duration
	// epoch keeps the cursors of this process apart from those of earlier ones.
	epoch string

	// tuning lets one Tune run at a time. It is taken before mu.
	tuning sync.Mutex

	mu sync.Mutex
	// changed is closed and replaced whenever a waiter should look again.
	changed chan struct{}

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
	events       table[api.Event]
	// lastEvent is the highest sequence number among them, and lastLogged that of
	// those in the log.
	lastEvent, lastLogged uint64
	indexes
	// writing is the batch that is being stored, if any, and written tells of its end.
	writing, gathering *batch
	written            *sync.Cond
	// storeFailure is set from a commit that failed until one succeeds.
	storeFailure error
	// broken is set for good if the records could not be read back after that.
	broken error

	links   map[string]*link
	backlog backlog
	// asked holds the queries that have no answer yet, by ID.
	asked map[string]pendingQuery
	// The domain has listened without a gap since listeningSince, and at aloneAt last
	// heard at most one node.
	listeningSince, lastUpkeep, aloneAt time.Time
	// strays holds the nodes that report orphans.
	strays map[string]bool
	// nodeBuffer spares each problem an allocation the size of the fleet.
	nodeBuffer []placement.Node
}

// Open loads the domain that the records hold, or founds one there. It takes them over.
func Open(config Config) (*Domain, error) {
	d := &Domain{
		config: config, store: config.Records, files: config.Files, log: config.Log, downAfter: config.DownAfter, epoch: rand.Text(),
		gathering: &batch{}, backlog: newBacklog(), changed: make(chan struct{}), links: map[string]*link{}, asked: map[string]pendingQuery{}, strays: map[string]bool{},
	}
	d.written = sync.NewCond(&d.mu)
	d.mu.Lock()
	defer d.mu.Unlock()
	err := d.load()
	if err == nil {
		err = d.found()
	}
	if err != nil {
		return nil, errors.Join(err, d.store.Close())
	}
	d.started = time.Now()
	d.listeningSince, d.lastUpkeep = d.started, d.started
	return d, nil
}

// Deposed returns an error once this process must no longer speak for the domain.
func (d *Domain) Deposed() error {
	if d.config.Fence == nil {
		return nil
	}
	return d.config.Fence()
}

// Backup writes all records as of one moment, and the files.
func (d *Domain) Backup(w io.Writer) error { return backup.Write(w, d.store, d.files) }

// Close releases the store. Components run on.
func (d *Domain) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.writing != nil {
		d.written.Wait()
	}
	return d.store.Close()
}

// Run keeps the deadlines of roll-outs, watches the nodes' usage and clears out
// what has expired, until ctx ends or the store is lost.
func (d *Domain) Run(ctx context.Context) error {
	ticks, cleanUp := time.Tick(upkeepTick), time.After(firstCleanUp)
	var err error
	for {
		if err != nil {
			d.mu.Lock()
			broken := d.broken
			d.mu.Unlock()
			if broken != nil {
				return broken
			}
			d.log.Error("upkeep failed", "error", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
			err = d.upkeep()
		case <-cleanUp:
			err, cleanUp = d.cleanUp(), time.After(cleanUpTick)
		}
	}
}

func (d *Domain) upkeep() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.watchNodes(time.Now())
	for _, w := range d.waveforms.rows {
		if !d.backlog.holdsUp(w) {
			d.advance(w)
		}
	}
	d.replaceLost()
	d.throttleFilers(time.Now())
	d.runQueue()
	maps.DeleteFunc(d.runs, func(_ string, r *run) bool { return time.Since(r.lastPreview) > runLife })
	d.watchUsage()
	d.waveforms.shared.Trim()
	return d.commit()
}

func (d *Domain) cleanUp() error {
	d.mu.Lock()
	d.memos.deleteFunc(func(m *memo) bool { return m.expired() })
	d.operations.deleteFunc(func(o *operation) bool {
		return o.Done && time.Since(o.Accepted) > operationLife && api.Value(d.waveforms.rows[o.Name], waveform{}).Rollout == nil
	})
	err, bundles := d.commit(), d.bundlesInUse()
	d.mu.Unlock()
	if err != nil {
		return err
	}
	return d.pruneFiles(bundles)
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
