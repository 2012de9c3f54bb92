// Package simulated has nodes that speak to a domain as real ones do, each over
// its own connection and with its own certificate, but run no processes.
package simulated

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/token"
	"terraform-provider-rh/internal/wait"
)

const parallelJoins = 64

// Config describes a fleet.
type Config struct {
	Address   string
	JoinToken token.Token
	Nodes     int
	// Admit is called for each node once it has joined.
	Admit func(ctx context.Context, name string) error
}

// Fleet is safe for concurrent use.
type Fleet struct {
	nodes   []*node
	cancel  context.CancelFunc
	loops   sync.WaitGroup
	running atomic.Int64
}

// Start returns once all nodes have reported and are admitted.
func Start(ctx context.Context, config Config) (*Fleet, error) {
	ctx, cancel := context.WithCancel(ctx)
	f := &Fleet{nodes: make([]*node, config.Nodes), cancel: cancel}
	joining := client.WithToken(config.Address, config.JoinToken)
	joins, joinCtx := errgroup.WithContext(ctx)
	joins.SetLimit(parallelJoins)
	for i := range f.nodes {
		joins.Go(func() error {
			n, err := join(joinCtx, config, joining, i)
			if err != nil {
				return err
			}
			f.nodes[i] = n
			f.loops.Go(func() { n.followAssignments(ctx) })
			f.loops.Go(func() { n.awaitQueries(ctx) })
			f.loops.Go(func() { n.keepReporting(ctx, &f.running) })
			return config.Admit(joinCtx, n.name)
		})
	}
	if err := joins.Wait(); err != nil {
		f.Stop()
		return nil, err
	}
	return f, nil
}

// Stop silences all nodes.
func (f *Fleet) Stop() {
	f.cancel()
	f.loops.Wait()
}

// Running counts the components that run, by the reports that the domain has accepted.
func (f *Fleet) Running() int { return int(f.running.Load()) }

// AwaitRunning waits until that many components run.
func (f *Fleet) AwaitRunning(ctx context.Context, count int) error {
	for f.Running() < count {
		if !wait.For(ctx, 10*time.Millisecond) {
			return fmt.Errorf("%d of %d components run: %w", f.Running(), count, ctx.Err())
		}
	}
	return nil
}

// CrashOne has a component of some node crash and be restarted, and reports whether that node had one.
func (f *Fleet) CrashOne() bool { return f.nodes[rand.IntN(len(f.nodes))].crashOne() }
