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
	"sync/atomic"
	"time"

	"terraform-provider-rh/agent/internal/dedup"
	"terraform-provider-rh/agent/internal/host"
	"terraform-provider-rh/agent/internal/latency"
	"terraform-provider-rh/agent/internal/logfile"
	"terraform-provider-rh/agent/internal/logkeeper"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/corba"
	"terraform-provider-rh/agent/internal/node/driver"
	"terraform-provider-rh/agent/internal/node/driver/exec"
	"terraform-provider-rh/agent/internal/node/driver/sca"
	"terraform-provider-rh/agent/internal/node/flow"
	"terraform-provider-rh/agent/internal/node/secrets"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/nodeclient"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/process/sandbox"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

// recordsFile is the node's store in the data directory.
const recordsFile = "node.db"

// Config is what a Node needs.
type Config struct {
	Name string
	// Dir is the absolute path of the data directory.
	Dir     string
	Machine host.Machine
	// Facts are as they were at the start.
	Facts   model.Facts
	Account process.Account
	// CgroupDir is the cgroup that is set aside for components, or "".
	CgroupDir string
	Walls     sandbox.Walls
	// Hidden are the real paths of what components may not read, besides the data directory.
	Hidden []string
	Domain *client.Client
	Log    *slog.Logger
	// Renew gets the node a new certificate, and Learn is told where the domain may be found.
	Renew func(context.Context) error
	Learn func(holders []string)
	// FreeDomainSpace, if set, removes what a domain that shares the node's disk does not need.
	FreeDomainSpace func()
}

// Node converges on its assignments.
type Node struct {
	Config
	line         *nodeclient.Line
	cache        *cache
	checker      *cacheChecker
	workDirs     *workDirs
	visible      *visibleBundles
	isolation    isolation
	store        *store.Store
	shared       *dedup.Table
	outbox       *outbox
	environments *environments
	secrets      *secrets.Store
	slots        *slots
	hardware     hardware
	logs         *logfile.Dir
	keeper       *logkeeper.Client
	corba        *corba.Server
	tracker      *process.Tracker
	flows        flow.Meter
	bootNumber   int64
	// reportDue holds a signal if there is something to report.
	reportDue chan struct{}
	running   sync.WaitGroup
	exec      exec.Driver
	sca       *sca.Driver
	// asked, answered and contact are as in supervise.Env. mayReport is closed once asked is set.
	asked, answered atomic.Bool
	contact         atomic.Pointer[time.Time]
	mayReport       chan struct{}
	// launching counts the launches that are under way.
	launching atomic.Int64
	// delivered points to the facts that the domain has, or is nil.
	delivered atomic.Pointer[model.Facts]

	mu        sync.Mutex
	instances map[string]*instance
	// unlisted holds those that the domain's latest assignments left out.
	unlisted   map[string]*instance
	startOrder supervise.StartOrder
	// ended holds the acknowledgements of the tombstones that the domain still sends.
	ended       map[string]nodeapi.Ended
	load        nodeapi.Load
	filerProbes map[string]*filerProbe
	jobLoads    latency.JobLoads
	// seatCountings are by the ID of their query.
	seatCountings map[string]*seatCounting
	// pace is the domain's latest receipt, and reportedLoad the load in the latest report.
	pace         nodeapi.Receipt
	reportedLoad nodeapi.Load
	// rollbackBundles are kept in the cache although no instance may have them.
	rollbackBundles []string
	// facts is replaced and never changed in place, so a new pointer means new facts.
	facts *model.Facts
}

// Open prepares the data directory, and reads what earlier agents left running.
func Open(config Config) (*Node, error) {
	n := &Node{
		Config: config, facts: &config.Facts, logs: logfile.NewDir(config.Dir), tracker: process.NewTracker(config.Account),
		keeper: logkeeper.NewClient(config.Dir, config.Log), line: nodeclient.NewLine(config.Domain),
		mayReport: make(chan struct{}), filerProbes: map[string]*filerProbe{}, seatCountings: map[string]*seatCounting{}, pace: nodeapi.Receipt{ReportEvery: 1, QuietEvery: 1},
		reportDue: make(chan struct{}, 1), instances: map[string]*instance{}, ended: map[string]nodeapi.Ended{},
	}
	n.contact.Store(new(time.Now()))
	_, err := exec.ValgrindFor(api.Setup{})
	if err != nil {
		return nil, fmt.Errorf("%s is set: %w", exec.ValgrindVariable, err)
	}
	if n.CgroupDir != "" {
		// Components that run without their floors are better than a node that is down.
		err = n.tracker.UseCgroup(n.CgroupDir, n.Facts.Hardware.CPUCores)
		if err != nil {
			n.Log.Error("cannot use the cgroup for components, so floors and cpu_limit do not hold", "cgroup", n.CgroupDir, "error", err)
		}
	}
	n.facts.Grants.CPUControl = n.tracker.ControlsCPU()
	n.cache, err = openCache(filepath.Join(n.Dir, "cache"), n.Account, n.Domain)
	if err != nil {
		return nil, err
	}
	n.visible = &visibleBundles{dir: filepath.Join(n.Dir, "cache", "waveforms"), bundles: n.cache.bundles}
	n.checker = &cacheChecker{cache: n.cache, bundles: map[string]*checkedBundle{}}
	n.cache.files = n.cache.files.WithReserve(func() {
		n.FreeSpace()
		if n.FreeDomainSpace != nil {
			n.FreeDomainSpace()
		}
	})
	n.workDirs, err = openWorkDirs(filepath.Join(n.Dir, "work"), n.cache.bundles, n.Account)
	if err != nil {
		return nil, err
	}
	n.store, err = store.Open(filepath.Join(n.Dir, recordsFile))
	if err != nil {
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
		n.corba, err = corba.Open(corba.Node{
			Name: n.Name, Boot: n.Facts.Machine, Store: n.store, Domain: n.Domain, Log: n.Log, Emit: n.emit, Record: n.recordOf, Records: n.allRecords,
			Registered: func(id string) string { return n.sca.Registered(id) }, Fetch: n.cache.folder, UID: n.Account.UID,
		}, records)
	}
	if err == nil {
		n.bootNumber, err = n.numberBoot()
	}
	if err == nil {
		n.slots, err = openSlots(n.store, n.Facts.Machine, n.tracker)
	}
	if err == nil {
		err = n.openHardware()
	}
	if err != nil {
		return nil, errors.Join(err, n.store.Close())
	}
	n.facts.Slots, n.facts.WorkRoot = n.slots.known(), n.workDirs.dir
	n.openIsolation()
	n.findUnconfined(records)

	n.openSecrets()
	forDrivers := driver.Node{
		Dir: n.Dir, Boot: n.Facts.Machine, Account: n.Account, Tracker: n.tracker, Logs: n.logs, Keeper: n.keeper,
		Topology: func() model.Topology { return n.currentFacts().Topology }, Inherited: n.environments.variables, Record: n.recordOf, Records: n.allRecords, Sandbox: n.sandboxFor,
		Secrets: n.secrets.Variables, CORBA: n.corba,
	}
	n.exec, n.sca = exec.Driver{Node: forDrivers}, sca.New(forDrivers)
	n.sca.RouteDeviceManagers()

	delays := supervise.BootDelays(records, n.Facts.Machine)
	for _, r := range records {
		n.instances[r.ID] = n.newInstance(r, delays[r.ID])
		if r.Status.WorkDir != "" {
			n.workDirs.enter(r.Assignment)
		}
	}
	return n, nil
}

// driverFor chooses the driver of an instance.
func (n *Node) driverFor(a model.Assignment) driver.Driver {
	if a.Launch != nil {
		return n.sca
	}
	return &n.exec
}

// Cgroup returns the cgroup below which components run, or "" if they are known
// by their sessions.
func (n *Node) Cgroup() string { return n.tracker.Cgroup() }

func (n *Node) allInstances() []*instance {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.AppendSeq(make([]*instance, 0, len(n.instances)), maps.Values(n.instances))
}

// instance returns nil if the node has none with that id.
func (n *Node) instance(id string) *instance {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.instances[id]
}

func (n *Node) recordOf(id string) (supervise.Record, bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.recordWhileLocked(id)
}

func (n *Node) recordWhileLocked(id string) (supervise.Record, bool) {
	in := n.instances[id]
	if in == nil {
		return supervise.Record{}, false
	}
	return in.record(), true
}

func (n *Node) allRecords() (records []supervise.Record) {
	for _, in := range n.allInstances() {
		records = append(records, in.record())
	}
	return records
}

// guestsOf returns the records of the shared libraries that run in an instance.
func (n *Node) guestsOf(host supervise.Record) (guests []supervise.Record) {
	if !host.IsHost() {
		return nil
	}
	for _, r := range n.allRecords() {
		if r.Hosted() && r.Launch.Host == host.ID {
			guests = append(guests, r)
		}
	}
	return guests
}

func (n *Node) broadcast(ctx context.Context, event supervise.Event) {
	for _, in := range n.allInstances() {
		in.send(ctx, event)
	}
}

func (n *Node) currentFacts() model.Facts {
	n.mu.Lock()
	defer n.mu.Unlock()
	return *n.facts
}

// changeFacts applies change, and has the facts reported if that makes a difference.
func (n *Node) changeFacts(change func(*model.Facts)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	facts := *n.facts
	change(&facts)
	if !reflect.DeepEqual(facts, *n.facts) {
		n.facts = &facts
		n.requestReport()
	}
}

// Run works until ctx ends, and leaves the components running.
func (n *Node) Run(ctx context.Context) error {
	n.broadcast(ctx, supervise.Tick{})
	n.running.Go(func() {
		<-ctx.Done()
		n.line.Close() // On a slow link, a call may still be sending.
		n.broadcast(ctx, supervise.Tick{})
	})
	n.taps().DisconnectLeft(ctx, &n.running)
	for _, task := range []func(context.Context){n.followAssignments, n.keepReporting, n.keepMeasuring, n.answerQueries, n.keepPruning, n.keeper.Run} {
		n.running.Go(func() { task(ctx) })
	}
	n.running.Wait()
	n.corba.Close()
	n.keeper.Close()
	return n.store.Close()
}

// apply passes the domain's orders to the instances. One that is not mentioned is left alone.
func (n *Node) apply(ctx context.Context, work nodeapi.Assignments) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.environments.list(work.Inherited)
	n.rollbackBundles = work.RollbackBundles
	tombstoned := make(map[string]bool, len(work.Tombstones))
	for _, id := range work.Tombstones {
		tombstoned[id] = true
	}
	maps.DeleteFunc(n.ended, func(id string, _ nodeapi.Ended) bool { return !tombstoned[id] })
	for _, id := range work.Tombstones {
		if in := n.instances[id]; in != nil {
			in.send(ctx, supervise.Tombstone{})
		} else if _, known := n.ended[id]; !known {
			n.ended[id] = nodeapi.Ended{ID: id}
			n.requestReport()
		}
	}
	n.measureFilers(ctx, work.Filers)
	n.watchHardware(ctx, work)
	n.countSeats(ctx, work.SeatQueries)
	unlisted := maps.Clone(n.instances)
	for _, id := range work.Unchanged {
		delete(unlisted, id)
	}
	for _, a := range n.startOrder.Take(work.Instances, work.Unchanged, n.recordWhileLocked) {
		delete(unlisted, a.ID)
		if in := n.instances[a.ID]; in != nil {
			n.fetchChangedProfiles(ctx, in, a.Application.Files)
			in.send(ctx, supervise.Assigned{Assignment: a})
			continue
		}
		in := n.newInstance(n.withSurvivor(supervise.NewRecord(a)), 0)
		n.instances[a.ID] = in
		in.send(ctx, supervise.Tick{})
	}
	n.unlisted = unlisted
	for _, in := range unlisted {
		in.send(ctx, supervise.Unlisted{})
	}
}

// releaseStarts passes on the orders to start whose turn has come.
func (n *Node) releaseStarts(ctx context.Context) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, a := range n.startOrder.Release(n.recordWhileLocked) {
		if in := n.instances[a.ID]; in != nil {
			in.send(ctx, supervise.Assigned{Assignment: a})
		}
	}
}

// remove forgets an instance that has ended, and acknowledges its tombstone.
func (n *Node) remove(ended nodeapi.Ended) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.instances, ended.ID)
	n.ended[ended.ID] = ended
	n.requestReport()
}

func (n *Node) requestReport() { notify(n.reportDue) }

func notify(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
