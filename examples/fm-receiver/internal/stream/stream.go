// Package stream carries raw little-endian samples over TCP between components
// that start, stop and restart in any order. There is no framing: every
// connection begins on a sample boundary.
package stream

import (
	"context"
	"io"
	"time"
)

// Sample is a real audio sample, or an IQ sample with I first.
type Sample interface{ float32 | complex64 }

// stallTimeout is how long a peer may make no progress before it is dropped.
// A node that loses power never closes its connections.
const stallTimeout = 5 * time.Second

// closeOnCancel interrupts calls blocked on c when ctx ends, until stop is called.
func closeOnCancel(ctx context.Context, c io.Closer) (stop func() bool) {
	return context.AfterFunc(ctx, func() { _ = c.Close() })
}
