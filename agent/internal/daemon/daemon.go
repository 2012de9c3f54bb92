// Package daemon puts an agent together: it founds or joins a domain, and runs
// the node.
package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-rh/agent/internal/domain"
	"terraform-provider-rh/agent/internal/host"
	"terraform-provider-rh/agent/internal/node"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/server"
	"terraform-provider-rh/internal/api"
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
	RunAs     string
	PortRange string
	DownAfter time.Duration
}

type daemon struct {
	Options
	log      *slog.Logger
	member   membership
	facts    api.Facts
	listener net.Listener
	tasks    *errgroup.Group
}

// Run serves until ctx ends. Components run on.
func Run(ctx context.Context, options Options, log *slog.Logger) error {
	ports, err := api.ParsePortRange(options.PortRange)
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
	d := &daemon{Options: options, log: log}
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

	d.tasks, ctx = errgroup.WithContext(ctx)
	d.tasks.Go(func() error {
		if d.member.Domain != "" {
			return d.runJoined(ctx, account)
		}
		return d.runFounder(ctx, account)
	})
	return d.tasks.Wait()
}

func (d *daemon) runFounder(ctx context.Context, account process.Account) error {
	dom, err := domain.Open(domainDir(d.DataDir), d.DownAfter, d.log)
	if err != nil {
		return err
	}
	defer dom.Close()
	if err := d.joinOwn(dom); err != nil {
		return err
	}
	if err := writeTokens(d.DataDir, dom.Credentials()); err != nil {
		return err
	}

	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return server.Serve(ctx, d.listener, dom, d.log) })
	parts.Go(func() error { return dom.Run(ctx) })
	parts.Go(func() error { return d.runNode(ctx, account, ownAddress(d.listener)) })
	return parts.Wait()
}

func (d *daemon) runJoined(ctx context.Context, account process.Account) error {
	if err := d.joinRemote(ctx); err != nil || ctx.Err() != nil {
		return err
	}
	d.tasks.Go(func() error { server.Relay(ctx, d.listener, d.member.Domain); return nil })
	return d.runNode(ctx, account, d.member.Domain)
}

func (d *daemon) runNode(ctx context.Context, account process.Account, domainAddress string) error {
	certificate, err := d.member.Identity.TLS()
	if err != nil {
		return err
	}
	n, err := node.Open(node.Config{
		Name: d.member.Name, Dir: d.DataDir, Machine: host.This, Facts: d.facts, Account: account, Log: d.log,
		Domain: client.WithCertificate(domainAddress, d.member.Authority, certificate),
	})
	if err != nil {
		return err
	}
	d.log.Info("serving", "node", d.member.Name, "listen", d.listener.Addr(), "advertise", d.facts.Address, "domain", domainAddress, "run_as", account.Name, "cgroup", n.Cgroup())
	return n.Run(ctx)
}

func (d *daemon) describe(ctx context.Context, ports api.PortRange) (api.Facts, error) {
	facts := api.Facts{Ports: ports}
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
