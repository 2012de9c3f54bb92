// Command simulate runs package sim on many seeds side by side, or replays one with its transcript.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"sync"

	"golang.org/x/sync/errgroup"

	"terraform-provider-rh/agent/internal/sim"
	"terraform-provider-rh/internal/api"
)

func main() {
	seed := flag.Uint64("seed", uint64(rand.Uint32()), "the seed of the first run; each further run has the next")
	runs := flag.Uint64("runs", 1, "the number of runs; a single one prints its transcript")
	flag.Parse()
	debug.SetGCPercent(1000) // A run keeps little, and makes much garbage.

	out := bufio.NewWriter(os.Stdout)
	passed := simulate(out, *seed, *runs)
	if out.Flush() != nil || !passed {
		os.Exit(1)
	}
}

// simulate begins no further run after a violation.
func simulate(out io.Writer, first, runs uint64) (passed bool) {
	var transcript io.Writer
	if runs == 1 {
		transcript = out
	}
	var (
		group          errgroup.Group
		mu             sync.Mutex
		faults, work   = sim.Counts{}, sim.Counts{}
		made, violated int
	)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, going := uint64(0), true; i < runs && going; i++ {
		group.Go(func() error {
			result := sim.Run(first+i, transcript)
			mu.Lock()
			defer mu.Unlock()
			made++
			add(faults, result.Faults)
			add(work, result.Work)
			if result.Violation != nil {
				violated++
				fmt.Fprintf(out, "VIOLATION: %v\nTo replay it: make simulate SEED=%d RUNS=1\n", result.Violation, first+i)
			}
			return nil
		})
		mu.Lock()
		going = violated == 0
		mu.Unlock()
	}
	_ = group.Wait() // No run returns an error.
	list(out, work)
	fmt.Fprintf(out, "%d runs from seed %d had %d faults and %d violations.\n", made, first, list(out, faults), violated)
	return violated == 0
}

func add(sum, counts sim.Counts) {
	for what, count := range counts {
		sum[what] += count
	}
}

func list(out io.Writer, counts sim.Counts) (total int) {
	fmt.Fprintln(out)
	for what, count := range api.Sorted(counts) {
		fmt.Fprintf(out, "%9d  %s\n", count, what)
		total += count
	}
	return total
}
