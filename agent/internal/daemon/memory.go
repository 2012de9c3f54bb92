package daemon

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"terraform-provider-rh/internal/wait"
)

const (
	memoryPeriod = 2 * time.Second
	// An agent that allocates more than quietBytes in a period is at work, and would soon need the memory again.
	quietBytes = 4 << 20
	// leastReturn is the smallest amount that is worth a garbage collection.
	leastReturn = 2 << 20
	// A live heap above largeHeap is that of a large fleet's domain, whose collections are paced to keep it within heapGoal.
	largeHeap = 64 << 20
	heapGoal  = 600 << 20
)

// heapUse is in bytes.
type heapUse struct {
	// allocated is the sum since the start.
	allocated uint64
	// live is what the last collection kept, and held adds garbage and free pages to that.
	live, held uint64
}

func readHeapUse() heapUse {
	samples := []metrics.Sample{
		{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"},
	}
	metrics.Read(samples)
	return heapUse{allocated: samples[0].Value.Uint64(), live: samples[1].Value.Uint64(), held: samples[2].Value.Uint64() + samples[3].Value.Uint64()}
}

// worthReturning asks more of a large heap, since a collection takes time in the size of what is live.
func worthReturning(before, now heapUse) bool {
	return now.allocated-before.allocated < quietBytes && now.held > now.live+max(leastReturn, now.live/4)
}

// gcPercentFor says how much garbage may gather, in percent of the live heap. Go's default of 100 would have a
// domain of thousands of nodes spend a fifth of its time collecting, and one of ten thousand take a gigabyte for its heap.
func gcPercentFor(live uint64) int {
	if live < largeHeap {
		return 100
	}
	return min(max(int(100*heapGoal/live)-100, 12), 200)
}

// keepReturningMemory gives the freed heap back to the kernel whenever the agent is quiet.
// Go's runtime would keep what a burst of work has left for minutes, and some of it for good. It also
// paces the collections of a large heap, unless the user has set GOGC.
func keepReturningMemory(ctx context.Context) {
	percent := gcPercentFor(0)
	for before := readHeapUse(); ctx.Err() == nil; {
		wait.For(ctx, wait.UntilBeat(memoryPeriod))
		now := readHeapUse()
		if ctx.Err() == nil && worthReturning(before, now) {
			debug.FreeOSMemory()
		}
		if wanted := gcPercentFor(now.live); wanted != percent && os.Getenv("GOGC") == "" {
			percent = wanted
			debug.SetGCPercent(percent)
		}
		before = now
	}
}
