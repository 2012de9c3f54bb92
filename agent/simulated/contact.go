package simulated

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

// These are a real node's.
const (
	retryPause   = 250 * time.Millisecond
	samplePeriod = 500 * time.Millisecond
)

func (n *node) followAssignments(ctx context.Context) {
	for cursor := ""; ctx.Err() == nil; {
		work, err := n.line.Assignments(ctx, cursor)
		if err != nil {
			wait.For(ctx, retryPause)
			continue
		}
		n.apply(work)
		cursor = work.Cursor
	}
}

// awaitQueries holds the second long poll that a real node costs the domain.
func (n *node) awaitQueries(ctx context.Context) {
	for ctx.Err() == nil {
		queries, err := n.line.Queries(ctx)
		if err != nil {
			wait.For(ctx, retryPause)
		}
		for _, q := range queries {
			_ = n.line.Answer(ctx, q.ID, n.answer(q)) // If it does not arrive, the domain tells its caller so.
		}
	}
}

// keepReporting keeps this node's share of running up to date.
func (n *node) keepReporting(ctx context.Context, running *atomic.Int64) {
	// Nodes that joined together must not stay in step.
	origin := time.Now().Add(-rand.N(time.Hour))
	beat := time.NewTimer(rand.N(samplePeriod))
	defer beat.Stop()
	defer n.line.Close()
	var counted int64
	for {
		select {
		case <-ctx.Done():
			return
		case <-n.news:
		case <-beat.C:
		}
		began, report := time.Now(), n.report()
		receipt, err := n.line.Report(ctx, report)
		if err != nil {
			n.announce()
			wait.For(ctx, retryPause)
			continue
		}
		period := time.Duration(max(receipt.ReportEvery, receipt.QuietEvery)) * samplePeriod // Its load is steady.
		beat.Reset(period - time.Since(origin)%period)
		n.markSent(len(report.Events))
		now := countRunning(report)
		running.Add(now - counted)
		counted = now
		// A real node rests for as long as its report took.
		wait.For(ctx, min(time.Since(began), retryPause))
	}
}

func countRunning(report nodeapi.Report) (count int64) {
	for _, in := range report.Instances {
		if in.State == api.StateRunning {
			count++
		}
	}
	return count
}
