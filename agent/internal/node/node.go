// Package node runs what the domain assigns to one machine. It keeps its
// assignments on disk, and carries on while the domain is away.
package node

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

// Config is what a Node needs.
type Config struct {
	// Dir is the absolute path of the data directory.
	Dir     string
	Facts   api.Facts
	Account process.Account
	Domain  *client.Client
	Log     *slog.Logger
}

// Node converges on its assignments.
type Node struct {
	Config
	cache    *cache
	workDirs *workDirs
	// news holds a signal if there is something to report.
	news    chan struct{}
	running sync.WaitGroup

	mu     sync.Mutex
	owners map[string]*owner
	// ended holds the acknowledgements of the tombstones that the domain still sends.
	ended map[string]api.Ended
	load  api.Load
}

// Open prepares the data directory, and reads what earlier agents left running.
func Open(config Config) (*Node, error) {
	n := &Node{Config: config, news: make(chan struct{}, 1), owners: map[string]*owner{}, ended: map[string]api.Ended{}}
	var err error
	if n.cache, err = openCache(filepath.Join(n.Dir, "cache"), n.Account, n.Domain); err != nil {
		return nil, err
	}
	if n.workDirs, err = openWorkDirs(filepath.Join(n.Dir, "work"), n.cache.bundles, n.Account); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(n.recordsDir(), 0o700); err != nil {
		return nil, err
	}
	records, err := readRecords(n.recordsDir())
	for _, r := range records {
		n.owners[r.ID] = newOwner(n, r)
		if r.Status.WorkDir != "" {
			n.workDirs.enter(r.Assignment)
		}
	}
	return n, err
}

func (n *Node) recordsDir() string { return filepath.Join(n.Dir, "instances") }

// Run works until ctx ends, and leaves the components running.
func (n *Node) Run(ctx context.Context) {
	n.mu.Lock()
	for _, o := range n.owners {
		n.running.Go(func() { o.run(ctx) })
	}
	n.mu.Unlock()
	n.running.Go(func() { n.followAssignments(ctx) })
	n.running.Go(func() { n.keepReporting(ctx) })
	n.running.Go(func() { n.keepMeasuring(ctx) })
	n.running.Wait()
}

// apply passes orders to the owners. An instance that is not mentioned is left alone.
func (n *Node) apply(ctx context.Context, work api.Assignments) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for id := range n.ended {
		if !slices.Contains(work.Tombstones, id) {
			delete(n.ended, id)
		}
	}
	for _, id := range work.Tombstones {
		if o := n.owners[id]; o != nil {
			o.orderEnd()
		} else if _, known := n.ended[id]; !known {
			n.ended[id] = api.Ended{ID: id}
			n.announce()
		}
	}
	for _, a := range work.Instances {
		if o := n.owners[a.ID]; o != nil {
			o.order(a.Goal, a.Policy)
			continue
		}
		o := newOwner(n, record{Format: recordFormat, Assignment: a, Status: api.InstanceStatus{State: api.StatePending}})
		n.owners[a.ID] = o
		n.running.Go(func() { o.run(ctx) })
	}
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
