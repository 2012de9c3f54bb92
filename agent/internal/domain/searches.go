package domain

import (
	"context"
	"errors"
	"time"

	"terraform-provider-rh/agent/internal/domain/schedule"
)

// searchesPerCore bounds the searches that are under way at once, and so their memory.
const searchesPerCore = 8

// timeSlice is how long a search keeps its core while another waits.
const timeSlice = 5 * time.Millisecond

// cores has an element for each core on which a search is running. One core is left to the
// requests, as Go looks for network input only every 10 ms while all cores are busy.
type cores chan struct{}

func newCores(all int) cores { return make(cores, max(1, all-1)) }

func (c cores) solve(attempt *schedule.Attempt) {
	c.share(func(pause func()) {
		attempt.Pause = pause
		attempt.Solve()
	})
}

// share runs a search in turns with the others, so that a short one ends without waiting for the long ones.
func (c cores) share(search func(pause func())) {
	c <- struct{}{}
	defer func() { <-c }()
	began := time.Now()
	search(func() {
		if time.Since(began) >= timeSlice {
			<-c // The search that has waited the longest takes its place.
			c <- struct{}{}
			began = time.Now()
		}
	})
}

// solveUnlocked lets other requests in while a slow problem is solved.
func (d *Domain) solveUnlocked(ctx context.Context, attempt *schedule.Attempt) {
	d.unlock()
	defer d.lock()
	select {
	case d.solvers <- struct{}{}:
		defer func() { <-d.solvers }()
		attempt.Cancel = ctx.Done()
		d.solve(attempt)
	case <-ctx.Done():
	}
}

// repeatWithSearches repeats a step for as long as it leaves a slow problem, and solves those in between.
func (d *Domain) repeatWithSearches(ctx context.Context, attempt *schedule.Attempt, step func(*schedule.Attempt) error) error {
	for {
		err := d.stepBehindOthers(ctx, attempt, step)
		if !errors.Is(err, schedule.ErrUnfinished) || !attempt.NeedsSolve() {
			return err
		}
		d.solveUnlocked(ctx, attempt)
	}
}

// stepBehindOthers lets only one step of planning at a time wait for the lock. Such steps are
// the longest, and another request then waits for one of them, however many plans there are.
func (d *Domain) stepBehindOthers(ctx context.Context, attempt *schedule.Attempt, step func(*schedule.Attempt) error) error {
	d.unlock()
	d.planning.Lock()
	defer d.planning.Unlock()
	d.lock()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return step(attempt)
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
			_ = d.repeatWithSearches(ctx, new(schedule.Attempt), d.core.ReplaceNext)
		}
		d.replacing = false
	}()
}
