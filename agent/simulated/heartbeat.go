package simulated

import (
	"context"
	"math/rand/v2"
)

// Heartbeat has some node send one beside its usual ones, and waits for the answer.
func (f *Fleet) Heartbeat(ctx context.Context) error {
	return f.nodes[rand.IntN(len(f.nodes))].line.Heartbeat(ctx)
}
