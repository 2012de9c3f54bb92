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
