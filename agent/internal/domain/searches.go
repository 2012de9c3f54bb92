package domain

import (
	"context"
	"errors"

	"terraform-provider-rh/agent/internal/domain/schedule"
)

// searchesPerCore bounds the searches that run at once. They share the processors, so a short
// one ends without waiting for the long ones. Many more would slow the heartbeats down.
const searchesPerCore = 8

// solveUnlocked lets other requests in while a slow problem is solved.
func (d *Domain) solveUnlocked(ctx context.Context, attempt *schedule.Attempt) {
	d.unlock()
	defer d.lock()
	select {
	case d.solvers <- struct{}{}:
		defer func() { <-d.solvers }()
		d.solve(attempt)
	case <-ctx.Done():
	}
}

// repeatWithSearches takes a step until it is finished, and solves its slow problems in between.
func (d *Domain) repeatWithSearches(ctx context.Context, step func(*schedule.Attempt) error) error {
	var attempt schedule.Attempt
	for ctx.Err() == nil {
		err := step(&attempt)
		if !errors.Is(err, schedule.ErrUnfinished) {
			return err
		}
		d.solveUnlocked(ctx, &attempt)
	}
	return ctx.Err()
}

// beginSlowReplacements makes the replacements that need a search, apart from the upkeep. Run
// does not wait for a search to end, since no step follows one once ctx has ended.
func (d *Domain) beginSlowReplacements(ctx context.Context) {
	if d.replacing || !d.core.HasSlowReplacements() {
		return
	}
	d.replacing = true
	go func() {
		d.lock()
		defer d.unlock()
		for ctx.Err() == nil && d.core.HasSlowReplacements() {
			// It fails only when ctx ends. The next upkeep stores what it has changed.
			_ = d.repeatWithSearches(ctx, d.core.ReplaceNext)
		}
		d.replacing = false
	}()
}
