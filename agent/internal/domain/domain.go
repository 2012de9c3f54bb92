// Package domain runs a fleet's core against the clock, the store and the network.
// It takes one step of the core at a time, commits what the steps have changed, and
// keeps the long polls. All decisions are in package core and the packages below it.
package domain

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"terraform-provider-rh/agent/internal/channels"
	"terraform-provider-rh/agent/internal/domain/liveness"
	"terraform-provider-rh/agent/internal/domain/queue"
	"terraform-provider-rh/agent/internal/keyfile"

	"terraform-provider-rh/agent/internal/domain/auth"
	"terraform-provider-rh/agent/internal/domain/bundles"
	"terraform-provider-rh/agent/internal/domain/core"
	"terraform-provider-rh/agent/internal/domain/relay"
	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/domain/store/compressed"
	"terraform-provider-rh/agent/internal/filestore"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/wait"
)

const (
	// longPoll bounds a request that waits for something to happen, and nodePoll those that every node has open.
	longPoll     = 20 * time.Second
	nodePoll     = 90 * time.Second
	upkeepTick   = gpp.SamplePeriod
	firstCleanUp = time.Minute
	cleanUpTick  = time.Hour
	// unusedFileLife applies while there is room, so that going back to an earlier version needs no upload.
	unusedFileLife = 48 * time.Hour
)

// These are named here, so that the rest of the agent need import only this package.
const (
	CredentialsTable = state.CredentialsTable
	CredentialsKey   = state.CredentialsKey
	DefaultDownAfter = liveness.DefaultDownAfter
	LeastDownAfter   = liveness.LeastDownAfter
	LevelReasoning   = queue.LevelReasoning
)

type (
	// Credentials are the domain's secrets.
	Credentials = state.Credentials
	// Vitals is a component with what it uses.
	Vitals = core.Vitals
)

// Config is what a Domain needs.
type Config struct {
	Records store.Records
	Files   filestore.Store
	// Fence, if set, returns an error once another agent may hold the domain.
	Fence func() error
	// KeyFile has the domain's key. HasTicket, if set, tells which callers may be given it.
	KeyFile   keyfile.File
	HasTicket func(ctx context.Context, ticket string) bool
	// Encrypted, if set, reports whether the Records are encrypted yet.
	Encrypted func() bool
	// FreeSpace, if set, removes what the node that shares the domain's disk does not need.
	FreeSpace func()
	// Publish is told of the credentials at the start, and whenever they change.
	Publish func(Credentials)
	// Revoked has the hashes of tokens that this agent knows to have been revoked. Older records may lack that.
	Revoked   []string
	DownAfter time.Duration
	Log       *slog.Logger
}

// Domain is safe for concurrent use.
type Domain struct {
	config  Config
	started time.Time
	// epoch keeps the cursors of this process apart from those of earlier ones.
	epoch   string
	keyring auth.Keyring
	// changingCredentials is held from a change to the credentials until it is in force. It is taken before mu.
	changingCredentials sync.Mutex
	bundles             *bundles.Store
	relay               *relay.Relay
	// hub relays the events of channels. firstSubscription sets announced.
	hub               *channels.Hub
	firstSubscription sync.Once
	// healthy copies the core's answer, so that a health check waits for no step.
	healthy atomic.Bool
	// solve is cores.solve, but for tests that have to hold a solve up.
	solve func(*schedule.Attempt)

	heartbeats heartbeats

	// solvers has an element for each slow problem that is being solved.
	solvers chan struct{}
	// planning is held for each step of a plan, a what-if or a slow replacement. It is taken before mu.
	planning sync.Mutex

	// mu guards all below. Take it with lock and unlock.
	mu   sync.Mutex
	core *core.Core
	// changed is closed and replaced whenever a waiter should look again.
	changed chan struct{}
	// writing is the batch that is being stored, if any, and gathering the one after it.
	writing, gathering *batch
	// waiting counts the requests that wait for a batch to be stored.
	waiting int
	// polls are by node.
	polls   map[string]*poll
	backlog backlog
	// turns has a channel for each turn that is taken, which is closed when it ends.
	turns map[turn]chan struct{}
	// unseenPreviews counts, by run, those that wait for their first turn.
	unseenPreviews map[string]int
	// replacing is set while a goroutine makes the replacements that need a search.
	replacing bool
	announced *announced
}

// Open loads the domain that the records hold, or founds one there. It takes them over.
func Open(config Config) (*Domain, error) {
	// Release 0.1.0 cannot read compressed records. Once they are encrypted, no agent of that release can hold the domain.
	config.Records = compressed.Records{
		Records: config.Records, Tables: state.BulkyTables, Allowed: func() bool { return config.Encrypted == nil || config.Encrypted() },
	}
	d := &Domain{
		config: config, epoch: rand.Text(), solve: newCores(runtime.GOMAXPROCS(0)).solve, changed: make(chan struct{}), gathering: newBatch(),
		polls: map[string]*poll{}, backlog: newBacklog(), turns: map[turn]chan struct{}{}, solvers: make(chan struct{}, searchesPerCore*runtime.GOMAXPROCS(0)),
		unseenPreviews: map[string]int{},
	}
	d.relay = relay.New(d.checkReachable)
	d.hub = channels.NewHub(subscribersReturn)
	d.bundles = bundles.New(config.Files.WithReserve(func() {
		d.FreeSpace()
		if config.FreeSpace != nil {
			config.FreeSpace()
		}
	}), d.neededBundles)
	if err := d.load(); err != nil {
		return nil, errors.Join(err, config.Records.Close())
	}
	d.started = time.Now()
	return d, nil
}

func (d *Domain) load() (err error) {
	d.core, err = core.New(core.Options{DownAfter: d.config.DownAfter, Seed: rand.Text()}, d.config.Records)
	if err != nil {
		return err
	}
	d.lock()
	defer d.unlock()
	fresh, err := auth.NewCredentials()
	if err != nil {
		return err
	}
	if d.core.Credentials() == nil {
		d.core.SetCredentials(fresh)
	}
	d.core.RevokeAgain(d.config.Revoked, fresh.Tokens)
	if err := d.publishCredentials(); err != nil {
		return err
	}
	storage, _ := d.config.Files.Storage() // watchStorage tries again.
	d.core.Start(time.Now(), storage)
	return nil
}

// Deposed returns an error once this process must no longer speak for the domain.
func (d *Domain) Deposed() error {
	if d.config.Fence == nil {
		return nil
	}
	return d.config.Fence()
}

// Healthy reports whether the last write to the store succeeded.
func (d *Domain) Healthy() bool { return d.healthy.Load() }

// Close releases the store. Components run on.
func (d *Domain) Close() error {
	d.lock()
	defer d.unlock()
	for d.writing != nil {
		d.awaitBatch(d.writing)
	}
	return d.config.Records.Close()
}

// Run keeps the deadlines of roll-outs, watches the nodes' usage and clears out
// what has expired, until ctx ends or the store is lost.
func (d *Domain) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel()
	watcher.Go(func() { d.watchStorage(ctx) })

	cleanUp := time.After(firstCleanUp)
	var err error
	for {
		if err != nil {
			d.lock()
			broken := d.core.Broken()
			d.unlock()
			if broken != nil {
				return broken
			}
			d.config.Log.Error("upkeep failed", "error", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(wait.UntilBeat(upkeepTick)):
			d.hub.Expire()
			err = errors.Join(d.upkeep(ctx), d.recordEndOfGrace(ctx))
		case <-cleanUp:
			err, cleanUp = d.cleanUp(), time.After(cleanUpTick)
		}
	}
}

func (d *Domain) upkeep(ctx context.Context) error {
	d.lock()
	defer d.unlock()
	d.core.Tick(len(d.backlog.nodes) > 0)
	d.beginSlowReplacements(ctx)
	return d.commit()
}

func (d *Domain) cleanUp() error {
	d.bundles.ExpireProofs()
	d.lock()
	d.core.CleanUp()
	err := d.commit()
	d.unlock()
	if err != nil {
		return err
	}
	return d.bundles.Prune(unusedFileLife)
}
