package simulated

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

// retryPause is that of a real node.
const retryPause = 250 * time.Millisecond

func (n *node) followAssignments(ctx context.Context) {
	for cursor := ""; ctx.Err() == nil; {
		work, err := n.domain.Assignments(ctx, cursor)
		if err != nil {
			wait.For(ctx, retryPause)
			continue
		}
		n.apply(work)
		cursor = work.Cursor
	}
}

// awaitQueries holds the second long poll that a real node costs the domain. Nothing asks.
func (n *node) awaitQueries(ctx context.Context) {
	for ctx.Err() == nil {
		if _, err := n.domain.Queries(ctx); err != nil {
			wait.For(ctx, retryPause)
		}
	}
}

// keepReporting keeps this node's share of running up to date.
func (n *node) keepReporting(ctx context.Context, heartbeat time.Duration, running *atomic.Int64) {
	// Nodes that joined together must not stay in step.
	beat := time.NewTimer(rand.N(heartbeat))
	defer beat.Stop()
	var counted int64
	for {
		select {
		case <-ctx.Done():
			return
		case <-n.news:
		case <-beat.C:
			beat.Reset(heartbeat)
		}
		began, report := time.Now(), n.report()
		if err := n.domain.Report(ctx, report); err != nil {
			n.announce()
			wait.For(ctx, retryPause)
			continue
		}
		n.markSent(len(report.Events))
		now := countRunning(report)
		running.Add(now - counted)
		counted = now
		// A real node rests for as long as its report took.
		wait.For(ctx, min(time.Since(began), retryPause))
	}
}

func countRunning(report api.Report) (count int64) {
	for _, in := range report.Instances {
		if in.State == api.StateRunning {
			count++
		}
	}
	return count
}
