// Package node runs what the domain assigns to one machine. It keeps its
// assignments on disk, and carries on while the domain is away.
package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"terraform-provider-rh/agent/internal/dedup"
	"terraform-provider-rh/agent/internal/host"
	"terraform-provider-rh/agent/internal/logfile"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

// Config is what a Node needs.
type Config struct {
	Name string
	// Dir is the absolute path of the data directory.
	Dir     string
	Machine host.Machine
	// Facts are as they were at the start.
	Facts   api.Facts
	Account process.Account
	Domain  *client.Client
	Log     *slog.Logger
	// Renew gets the node a new certificate, and Learn is told where the domain may be found.
	Renew func(context.Context) error
	Learn func(holders []string)
	// FreeDomainSpace, if set, removes what a domain that shares the node's disk does not need.
	FreeDomainSpace func()
}

// Node converges on its assignments.
type Node struct {
	Config
	cache        *cache
	checker      *cacheChecker
	workDirs     *workDirs
	store        *store.Store
	shared       *dedup.Table
	outbox       *outbox
	environments *environments
	slots        *slots
	logs         *logfile.Dir
	tracker      *process.Tracker
	// news holds a signal if there is something to report.
	news    chan struct{}
	running sync.WaitGroup
	// asked is closed when the first call for assignments is over, and told when one has succeeded.
	asked, told chan struct{}

	mu     sync.Mutex
	owners map[string]*owner
	// unlisted holds those that the domain's last word left out.
	unlisted map[string]*owner
	// ended holds the acknowledgements of the tombstones that the domain still sends.
	ended  map[string]api.Ended
	load   api.Load
	gauges map[string]*gauge
	// contact is when the domain last took a report, or else the agent's start. reportEvery is from its receipt.
	contact     time.Time
	reportEvery int
	registrar   *sca.Registrar
	// rollbackBundles are kept in the cache although no instance may have them.
	rollbackBundles []string
	// facts is replaced when they change.
	facts *api.Facts
}

// Open prepares the data directory, and reads what earlier agents left running.
func Open(config Config) (*Node, error) {
	n := &Node{
		Config: config, facts: &config.Facts, logs: logfile.NewDir(filepath.Join(config.Dir, "logs")), tracker: process.NewTracker(config.Account),
		asked: make(chan struct{}), told: make(chan struct{}), gauges: map[string]*gauge{}, contact: time.Now(), reportEvery: 1,
		news: make(chan struct{}, 1), owners: map[string]*owner{}, ended: map[string]api.Ended{},
	}
	_, err := valgrindFor(api.Setup{})
	if err != nil {
		return nil, fmt.Errorf("%s is set: %w", valgrindVariable, err)
	}
	if n.cache, err = openCache(filepath.Join(n.Dir, "cache"), n.Account, n.Domain); err != nil {
		return nil, err
	}
	n.checker = &cacheChecker{cache: n.cache, bundles: map[string]*checkedBundle{}}
	n.cache.files = n.cache.files.WithReserve(func() {
		n.FreeSpace()
		if n.FreeDomainSpace != nil {
			n.FreeDomainSpace()
		}
	})
	if n.workDirs, err = openWorkDirs(filepath.Join(n.Dir, "work"), n.cache.bundles, n.Account); err != nil {
		return nil, err
	}
	if n.store, err = store.Open(filepath.Join(n.Dir, "node.db")); err != nil {
		return nil, err
	}
	records, err := n.readRecords()
	if err == nil {
		n.outbox, err = openOutbox(n.store)
	}
	if err == nil {
		n.environments, err = openEnvironments(n.store)
	}
	if err == nil {
		n.slots, err = openSlots(n.store, n.Facts.Machine, n.tracker)
	}
	if err != nil {
		return nil, errors.Join(err, n.store.Close())
	}
	n.facts.Slots, n.facts.WorkRoot = n.slots.known(), n.workDirs.dir

	delays := bootDelays(records, n.Facts.Machine)
	for _, r := range records {
		n.owners[r.ID] = newOwner(n, r)
		n.owners[r.ID].bootDelay = delays[r.ID]
		if r.Status.WorkDir != "" {
			n.workDirs.enter(r.Assignment)
		}
	}
	return n, nil
}

// Cgroup returns the cgroup below which components run, or "" if they are known
// by their sessions.
func (n *Node) Cgroup() string { return n.tracker.Cgroup() }

func (n *Node) allOwners() []*owner {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.AppendSeq(make([]*owner, 0, len(n.owners)), maps.Values(n.owners))
}

func (n *Node) currentFacts() api.Facts {
	n.mu.Lock()
	defer n.mu.Unlock()
	return *n.facts
}

// changeFacts replaces them if change makes a difference, which has them reported.
func (n *Node) changeFacts(change func(*api.Facts)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	facts := *n.facts
	if change(&facts); !reflect.DeepEqual(facts, *n.facts) {
		n.facts = &facts
		n.announce()
	}
}

// Run works until ctx ends, and leaves the components running.
func (n *Node) Run(ctx context.Context) error {
	for _, o := range n.allOwners() {
		n.running.Go(func() { o.run(ctx) })
	}
	for _, task := range []func(context.Context){n.followAssignments, n.keepReporting, n.keepMeasuring, n.answerQueries, n.keepPruning} {
		n.running.Go(func() { task(ctx) })
	}
	n.running.Wait()
	if n.registrar != nil {
		n.registrar.Close()
	}
	return n.store.Close()
}

// apply passes orders to the owners. An instance that is not mentioned is left alone.
func (n *Node) apply(ctx context.Context, work api.Assignments) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.environments.list(work.Inherited)
	n.rollbackBundles = work.RollbackBundles
	standing := make(map[string]bool, len(work.Tombstones))
	for _, id := range work.Tombstones {
		standing[id] = true
	}
	maps.DeleteFunc(n.ended, func(id string, _ api.Ended) bool { return !standing[id] })
	for _, id := range work.Tombstones {
		if o := n.owners[id]; o != nil {
			o.orderEnd()
		} else if _, known := n.ended[id]; !known {
			n.ended[id] = api.Ended{ID: id}
			n.announce()
		}
	}
	n.measureFilers(ctx, work.Filers)
	unlisted := maps.Clone(n.owners)
	for _, a := range work.Instances {
		delete(unlisted, a.ID)
		if o := n.owners[a.ID]; o != nil {
			o.order(a)
			continue
		}
		o := newOwner(n, n.withSurvivor(newRecord(a)))
		n.owners[a.ID] = o
		n.running.Go(func() { o.run(ctx) })
	}
	n.unlisted = unlisted
	// Nobody would ever resume a job that the domain has forgotten.
	for _, o := range unlisted {
		if a := o.snapshot().Assignment; a.Suspension != nil {
			a.Suspension = nil
			o.order(a)
		}
	}
}

func (n *Node) lastContact() time.Time {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.contact
}

// release is an owner's last act.
func (n *Node) release(ended api.Ended) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.owners, ended.ID)
	n.ended[ended.ID] = ended
	n.announce()
}

func (n *Node) announce() { nudge(n.news) }

func nudge(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
