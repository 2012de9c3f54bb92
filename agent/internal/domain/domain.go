// Package domain holds the desired state of a fleet. It is the only writer of
// placements: it previews changes, accepts them, and rolls them out and back.
package domain

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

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
	unusedFileLife = 48 * time.Hour // while there is room, so that going back to an earlier version needs no upload
)

// Config is what a Domain needs.
type Config struct {
	Records store.Records
	Files   filestore.Store
	// Fence, if set, returns an error once another agent may hold the domain.
	Fence func() error
	// FreeSpace, if set, removes what the node that shares the domain's disk does not need.
	FreeSpace func()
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
	// pruning is held from the choice of the files to remove until they are gone. It is taken before mu.
	pruning sync.Mutex
	// backups counts those under way.
	backups atomic.Int32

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
	uploads      table[upload]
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
	// storage is as it was last measured.
	storage api.Storage
	// alarm is set while the store takes only deletions, and heldWrites has the other writes meanwhile.
	alarm      bool
	heldWrites map[recordName]store.Write

	// transfers counts the files that are arriving, and lastTransfer is when one last did.
	transfers    int
	lastTransfer time.Time
	// submitted holds the bundles of the changes that are being checked.
	submitted map[*api.Change][]string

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
		config: config, store: config.Records, log: config.Log, downAfter: config.DownAfter, epoch: rand.Text(),
		gathering: &batch{}, backlog: newBacklog(), changed: make(chan struct{}), links: map[string]*link{}, asked: map[string]pendingQuery{}, strays: map[string]bool{},
		submitted: map[*api.Change][]string{},
	}
	d.files = config.Files.WithReserve(func() {
		d.FreeSpace()
		if config.FreeSpace != nil {
			config.FreeSpace()
		}
	})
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
	d.storage, _ = d.files.Storage() // watchStorage tries again
	d.alarm = d.storage.Alarm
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
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel()
	watcher.Go(func() { d.watchStorage(ctx) })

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
	d.forgetPlannedTogether()
	d.operations.deleteFunc(func(o *operation) bool {
		return o.Done && time.Since(o.Accepted) > operationLife && api.Value(d.waveforms.rows[o.Name], waveform{}).Rollout == nil
	})
	err := d.commit()
	d.mu.Unlock()
	if err != nil {
		return err
	}
	return d.pruneFiles(unusedFileLife)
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
