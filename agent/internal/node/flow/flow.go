// Package flow measures what connections carry, from the counters of the kernel and of BulkIO's
// ports. A reading is the difference of two samples, and nothing is sampled until somebody asks.
package flow

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"terraform-provider-rh/agent/internal/host/sockets"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/wait"
)

// window is the time between the two samples of Measure.
const window = time.Second

// Meter takes the samples of one node. It is safe for concurrent use.
type Meter struct {
	Sockets sockets.Lister

	datagrams datagramCounter
	portCalls singleflight.Group
}

// Target is a thing to measure: an end of a TCP or UDP connection, or a CORBA connection. The zero value is not connected.
type Target struct {
	End model.SocketEnd
	// Owner is the component that dials at that end.
	Owner Owner
	Wire  *supervise.Connection
}

// Owner has sockets open.
type Owner interface {
	// OwnsSocket returns a test of whether a socket is its own, by the inode.
	OwnsSocket() func(inode uint32) bool
}

// Measure watches all the targets for a second, and returns their readings in order.
func (m *Meter) Measure(ctx context.Context, targets []Target) [][]nodeapi.SocketReading {
	readings := make([][]nodeapi.SocketReading, len(targets))
	var calling sync.WaitGroup
	pause := max(leastPause, time.Duration(len(targets))*pauseForEach)
	for i, target := range targets {
		if target.Wire != nil {
			calling.Go(func() { readings[i] = []nodeapi.SocketReading{m.measureWire(ctx, *target.Wire, pause)} })
		}
	}
	sampleAll := func() map[int]SocketSample {
		samples, now := map[int]SocketSample{}, time.Now()
		for i, target := range targets {
			if target.End.Port != 0 {
				samples[i] = m.SampleEnd(ctx, target.End, now, 2*window)
			}
		}
		return samples
	}
	before := sampleAll()
	if len(before) > 0 {
		wait.For(ctx, window)
	}
	for i, after := range sampleAll() {
		readings[i] = after.Since(before[i], targets[i].Owner)
	}
	calling.Wait()
	return readings
}
