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

// simulate makes every run, and then lists the violations in the order of their seeds.
func simulate(out io.Writer, first, runs uint64) (passed bool) {
	var transcript io.Writer
	if runs == 1 {
		transcript = out
	}
	results := make([]sim.Result, runs)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range runs {
		group.Go(func() error {
			results[i] = sim.Run(first+i, transcript)
			return nil
		})
	}
	_ = group.Wait() // No run returns an error.

	faults, work := sim.Counts{}, sim.Counts{}
	var violations []error
	for _, result := range results {
		add(faults, result.Faults)
		add(work, result.Work)
		if result.Violation != nil {
			violations = append(violations, result.Violation)
		}
	}
	list(out, work)
	fmt.Fprintf(out, "%d runs from seed %d had %d faults and %d violations.\n", runs, first, list(out, faults), len(violations))
	for _, violation := range violations {
		fmt.Fprintln(out, "VIOLATION:", violation)
	}
	if violations != nil && runs > 1 {
		fmt.Fprintln(out, "To replay one: make simulate SEED=N RUNS=1")
	}
	return violations == nil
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
