package placement

import (
	"flag"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	puzzleSeed  = flag.Int("puzzle-seed", 1000, "the seed of BenchmarkFits's puzzles")
	puzzleCount = flag.Int("puzzles", 8, "how many puzzles of each family BenchmarkFits solves")
)

// attempt is what one solver made of one puzzle.
type attempt struct {
	fits bool
	// ruledOut is set if the solver claimed that there is no fit.
	ruledOut bool
	took     time.Duration
}

func cpuTime(t require.TestingT) time.Duration {
	var usage syscall.Rusage
	require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// attemptAt solves a puzzle, and verifies a fit.
func attemptAt(t require.TestingT, z *puzzle, strategy Strategy) attempt {
	p := z.problem(strategy)
	runtime.GC()
	before := cpuTime(t)
	solution, refusal := Solve(p)
	took := cpuTime(t) - before
	if refusal == nil {
		require.True(t, z.holds(numbersOf(p, solution)), "the fit is wrong")
	} else {
		require.True(t, refusal.OutOfBudget || z.planted == nil, "a planted fit was called impossible")
	}
	return attempt{fits: refusal == nil, ruledOut: refusal != nil && !refusal.OutOfBudget, took: took}
}

// BenchmarkFits gives the puzzles of each family to this solver and to the outside one that suits them.
// Run it with -benchtime 1x. The times are of CPU, and their medians are over the puzzles for which the outside solver found a fit.
func BenchmarkFits(b *testing.B) {
	var allOurs, allTheirs []attempt
	for _, f := range families {
		outside := cbc
		if f.roomy {
			outside = cadical
		}
		b.Run(f.name+"/"+outside.name, func(b *testing.B) {
			count := *puzzleCount
			ours, theirs, puzzles := make([]attempt, count), make([]attempt, count), make(chan int, count)
			draw := func(i int) *puzzle {
				g := newGenerator(*puzzleSeed, i)
				return g.shuffled(f.draw(g))
			}
			for i := range count {
				ours[i] = attemptAt(b, draw(i), strategies[i%len(strategies)])
				puzzles <- i
			}
			close(puzzles)
			onAllCores(func(int, int) {
				for i := range puzzles {
					z := draw(i)
					at, took, err := outside.solve(z, b.TempDir())
					assert.NoError(b, err)
					assert.True(b, at == nil || z.holds(at), "%s's fit is wrong", outside.name)
					assert.False(b, at != nil && ours[i].ruledOut, "%s found a fit for puzzle %d, which was called impossible", outside.name, i)
					theirs[i] = attempt{fits: at != nil, took: took}
					if theirs[i].fits && !ours[i].fits {
						b.Logf("only %s found a fit for puzzle %d, of %d components on %d nodes", outside.name, i, len(z.components), len(z.nodes))
					}
				}
			})
			reportFits(b, ours, theirs)
			allOurs, allTheirs = append(allOurs, ours...), append(allTheirs, theirs...)
		})
	}
	b.Run("all", func(b *testing.B) { reportFits(b, allOurs, allTheirs) })
}

func reportFits(b *testing.B, ours, theirs []attempt) {
	var ourTimes, theirTimes []float64
	ourFits, both := 0.0, 0.0
	for i, our := range ours {
		if our.fits {
			ourFits++
		}
		if our.fits && theirs[i].fits && our.took <= outsideLimit {
			both++
		}
		if theirs[i].fits {
			ourTimes, theirTimes = append(ourTimes, our.took.Seconds()*1000), append(theirTimes, theirs[i].took.Seconds()*1000)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(ours)), "puzzles")
	b.ReportMetric(ourFits, "our-fits")
	b.ReportMetric(float64(len(theirTimes)), "their-fits")
	if len(theirTimes) == 0 {
		return
	}
	median := func(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }
	b.ReportMetric(100*both/float64(len(theirTimes)), "%-of-theirs")
	b.ReportMetric(median(ourTimes), "our-ms")
	b.ReportMetric(median(theirTimes), "their-ms")
	b.ReportMetric(median(ourTimes)/median(theirTimes), "x-their-time")
}
