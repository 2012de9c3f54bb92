package node

import (
	"context"
	"maps"
	"slices"
	"time"

	"terraform-provider-rh/internal/api"
)

const (
	heartbeat     = time.Second
	reportTimeout = 10 * time.Second
	retryPause    = 250 * time.Millisecond
	// logBudget keeps a report within the request limit when many components fail.
	logBudget = 256 << 10
)

func (n *Node) followAssignments(ctx context.Context) {
	for cursor := ""; ctx.Err() == nil; {
		work, err := n.Domain.Assignments(ctx, cursor)
		if err != nil {
			pause(ctx, retryPause) // keepReporting logs the loss of contact
			continue
		}
		n.apply(ctx, work)
		cursor = work.Cursor
	}
}

func (n *Node) keepReporting(ctx context.Context) {
	for inContact := true; ctx.Err() == nil; {
		attempt, cancel := context.WithTimeout(ctx, reportTimeout)
		err := n.Domain.Report(attempt, n.report())
		cancel()
		switch {
		case err != nil && inContact && ctx.Err() == nil:
			n.Log.Warn("no contact with the domain; components run on", "error", err)
		case err == nil && !inContact:
			n.Log.Info("in contact with the domain")
		}
		if inContact = err == nil; !inContact {
			pause(ctx, retryPause)
			continue
		}
		select {
		case <-ctx.Done():
		case <-n.news:
		case <-time.After(heartbeat):
		}
	}
}

func (n *Node) report() api.Report {
	n.mu.Lock()
	defer n.mu.Unlock()
	report := api.Report{Facts: n.Facts, Load: n.load, Ended: slices.Collect(maps.Values(n.ended))}
	budget := logBudget
	for _, o := range api.Sorted(n.owners) {
		instance := o.report()
		if budget -= len(instance.Log); budget < 0 {
			instance.Log = ""
		}
		report.Instances = append(report.Instances, instance)
	}
	return report
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
