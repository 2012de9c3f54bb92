// Package wait sleeps for as long as a context lets it.
package wait

import (
	"context"
	"time"
)

// For waits for d, and reports whether that came before the end of ctx.
func For(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

var origin = time.Now()

// UntilBeat returns the time until the next multiple of period since the program's start. Tasks that
// repeat on such beats share their wake-ups, which are much of what an idle program costs.
func UntilBeat(period time.Duration) time.Duration { return period - time.Since(origin)%period }
