// Package daemon puts an agent together: it founds or joins a domain, and runs
// the node.
package daemon

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-rh/agent/internal/domain"
	"terraform-provider-rh/agent/internal/host"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/process/sandbox"
	"terraform-provider-rh/agent/internal/server"
	"terraform-provider-rh/internal/client"
)

// Options are the flags of rh-agent serve.
type Options struct {
	DataDir   string
	Name      string
	Listen    string
	Advertise string
	Join      string
	TokenFile string
	KeyFile   string
	RunAs     string
	Cgroup    string
	Hide      []string
	PortRange string
	DownAfter time.Duration
	Etcd      Etcd
}

type daemon struct {
	Options
	log      *slog.Logger
	account  process.Account
	walls    sandbox.Walls
	hidden   []string
	facts    model.Facts
	listener net.Listener
	gate     *server.Gate
	// endpoints lead the node to the domain.
	endpoints *client.Endpoints
	// rejoin is set if the agent was started with a join token that it may need again.
	rejoin func() error
	tasks  *errgroup.Group
	// The domain, while this agent holds it, and the node share a disk. Each asks the other for room.
	domain atomic.Pointer[domain.Domain]
	node   atomic.Pointer[node.Node]

	mu     sync.Mutex
	member membership
}

// Run serves until ctx ends. Components run on.
func Run(ctx context.Context, options Options, log *slog.Logger) error {
	ports, err := model.ParsePortRange(options.PortRange)
	if err != nil {
		return fmt.Errorf("--port-range: %w", err)
	}
	if options.DownAfter < domain.LeastDownAfter {
		return fmt.Errorf("--down-after: %s would take a late heartbeat for a loss; use at least %s", options.DownAfter, domain.LeastDownAfter)
	}
	account, err := process.LookupAccount(options.RunAs)
	if err != nil {
		return err
	}
	d := &daemon{Options: options, log: log, account: account}
	d.hidden, err = options.hiddenPaths()
	if err != nil {
		return err
	}
	dir, unlock, err := claimDataDir(options.DataDir, account)
	if err != nil {
		return err
	}
	defer unlock()
	d.DataDir = dir
	if err := account.Barrier(dir); err != nil {
		log.Warn("components will fail to launch; move --data-dir, open that folder, or choose another --run-as", "reason", err)
	}
	if d.member, err = loadMembership(d.Options); err != nil {
		return err
	}
	if d.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", options.Listen); err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer d.listener.Close()
	if d.facts, err = d.describe(ctx, ports); err != nil {
		return err
	}
	d.walls, d.facts.IsolationGaps = sandbox.Probe(account.UID)

	if err := d.noteStart(); err != nil {
		return err
	}
	d.gate, d.endpoints = server.NewGate(d.listener), client.NewEndpoints(d.firstAddresses())
	d.endpoints.Add(d.member.Holders...)

	run := d.runFounder
	if d.member.Etcd != nil {
		run = d.runOnEtcd
	} else if d.member.Domain != "" {
		run = d.runJoined
	}
	d.tasks, ctx = errgroup.WithContext(ctx)
	d.tasks.Go(func() error { d.gate.Run(ctx); return nil })
	d.tasks.Go(func() error { keepReturningMemory(ctx); return nil })
	d.tasks.Go(func() error { return run(ctx) })
	return d.tasks.Wait()
}

// firstAddresses are those of the domain that the flags give: --join, or the agent's own.
func (d *daemon) firstAddresses() string {
	return cmp.Or(d.membership().Domain, ownAddress(d.listener))
}

func (d *daemon) runNode(ctx context.Context) error {
	member := d.membership()
	domain := client.ForNode(d.endpoints, member.Authority)
	if err := d.present(domain); err != nil {
		return err
	}
	n, err := node.Open(node.Config{
		Name: member.Name, Dir: d.DataDir, Machine: host.This, Facts: d.facts, Account: d.account, Log: d.log, CgroupDir: d.Cgroup,
		Walls: d.walls, Hidden: d.hidden,
		Domain: domain, Renew: func(ctx context.Context) error { return d.renew(ctx, domain) }, Learn: d.learn, FreeDomainSpace: d.freeDomainSpace,
	})
	if err != nil {
		return err
	}
	d.node.Store(n)
	if d.rejoin != nil {
		d.tasks.Go(func() error { d.rejoinIfForgotten(ctx, domain); return nil })
	}
	d.log.Info("serving", "node", member.Name, "listen", d.listener.Addr(), "advertise", d.facts.Address, "domain", d.endpoints, "run_as", d.account.Name, "cgroup", n.Cgroup())
	return n.Run(ctx)
}

func (d *daemon) describe(ctx context.Context, ports model.PortRange) (model.Facts, error) {
	facts := model.Facts{Protocol: model.Protocol, Ports: ports, Network: host.This.NetworkNamespace(), HoldsDomain: d.member.Domain == ""}
	var err error
	if facts.Hardware, err = host.This.Hardware(); err != nil {
		return facts, err
	}
	if facts.Hardware.DiskMB, err = host.DiskMB(d.DataDir); err != nil {
		return facts, err
	}
	if facts.Machine, err = host.This.BootID(); err != nil {
		return facts, err
	}
	_ = node.Survey(host.This, &facts) // the node reports what fails
	facts.Hardware.NetworkMbps = host.FastestLink(facts.Interfaces)
	facts.Address, err = d.advertised(ctx)
	return facts, err
}
