package domain

import (
	"crypto/rand"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/internal/api"
)

// largeAndReplacing is large, but may also use the other nodes that are named.
func largeAndReplacing(name string, cores float64, others ...string) api.Spec {
	spec := replacing(large(name, cores))
	spec.Waveform.Nodes = append(spec.Waveform.Nodes, others...)
	return spec
}

// partsOn counts a waveform's parts by node.
func (w *world) partsOn(waveform string) map[string]int {
	counts := map[string]int{}
	for _, node := range w.read(api.KindWaveform, waveform).Placement {
		counts[node]++
	}
	return counts
}

func TestLongSearchesDoNotHoldUpAShortOne(t *testing.T) {
	inWorld(t, threeNodes, func(w *world) {
		begun, release := w.holdSolves()
		var slow sync.WaitGroup
		for i := range searchesPerCore - 1 {
			slow.Go(func() { w.plan(fmt.Sprint("slow", i), w.proposal(large("slow", 1))) })
			<-begun
		}
		w.d.solve = (*schedule.Attempt).Solve
		assert.Len(w, w.plan("short", w.proposal(large("short", 1))).Placement, 500)
		release()
		slow.Wait()
	})
}

func TestSearchesTakeTurnsOnAllCoresButOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := newCores(3)
		var running, ended atomic.Int32
		search := func(steps int) {
			shared.share(func(pause func()) {
				for range steps {
					assert.LessOrEqual(t, running.Add(1), int32(2))
					time.Sleep(time.Millisecond)
					running.Add(-1)
					pause()
				}
			})
			ended.Add(1)
		}
		var long sync.WaitGroup
		for range 10 {
			long.Go(func() { search(1000) })
		}
		synctest.Wait()
		search(20)
		assert.EqualValues(t, 1, ended.Load(), "the short one ends first")
		long.Wait()
	})
}

func TestTheSolverPausesForEachUnitThatItTries(t *testing.T) {
	inWorld(t, threeNodes, func(w *world) {
		pauses := 0
		w.d.solve = func(attempt *schedule.Attempt) {
			attempt.Pause = func() { pauses++ }
			attempt.Solve()
		}
		w.plan("run", w.proposal(large("w", 1)))
		assert.GreaterOrEqual(w, pauses, 500)
	})
}

func TestASlowReplacementHoldsUpNobodyAndTakesNoRoomThatHasGone(t *testing.T) {
	inWorld(t, map[string]float64{"a": 10, "b": 8, "c": 6.5}, func(w *world) {
		w.apply(w.proposal(largeAndReplacing("w", 5)))
		w.apply(w.proposal(largeAndReplacing("w", 5, "b", "c")))
		w.apply(w.proposal(replacing(sized("small", 0.5, "a"))))
		w.apply(w.proposal(replacing(sized("small", 0.5, "a", "c"))))
		begun, release := w.holdSolves()
		w.lose("a")
		<-begun

		time.Sleep(2 * DefaultDownAfter)
		assert.Equal(w, "c", w.nodeOf("small"))
		w.apply(w.proposal(sized("rival", 7, "b")))
		assert.Equal(w, map[string]int{"a": 500}, w.partsOn("w"))

		release()
		time.Sleep(5 * time.Second)
		assert.Equal(w, map[string]int{"c": 500}, w.partsOn("w"))
	})
}

func TestAHopelessReplacementLeavesTheCoreMostlyIdle(t *testing.T) {
	const searchTime = time.Second
	inWorld(t, map[string]float64{"a": 10, "b": 10}, func(w *world) {
		w.apply(w.proposal(largeAndReplacing("w", 5)))
		w.apply(w.proposal(largeAndReplacing("w", 5, "b")))
		w.apply(w.proposal(sized("rival", 4.05, "b")))
		var searches atomic.Int32
		w.d.solve = func(attempt *schedule.Attempt) {
			if !attempt.HasSearched() {
				searches.Add(1)
				time.Sleep(searchTime)
			}
			attempt.Solve()
		}
		w.lose("a")
		time.Sleep(15 * searchTime)
		assert.Equal(w, map[string]int{"a": 5, "b": 495}, w.partsOn("w"))
		assert.EqualValues(w, 3, searches.Load(), "one found room for most parts, and two a rest apart found none")

		w.begin(w.plan("destroy", w.destruction(api.KindWaveform, "rival")))()
		time.Sleep(15 * searchTime)
		assert.Equal(w, map[string]int{"b": 500}, w.partsOn("w"))
	})
}

func TestAWaveformThatIsDestroyedDuringItsSearchIsNotReplaced(t *testing.T) {
	inWorld(t, threeNodes, func(w *world) {
		w.apply(w.proposal(largeAndReplacing("w", 5, "b")))
		begun, release := w.holdSolves()
		w.lose("a")
		<-begun
		w.begin(w.plan("destroy", w.destruction(api.KindWaveform, "w")))()
		release()
		time.Sleep(5 * time.Second)
		assert.Empty(w, w.assignments("b").Instances)
	})
}

func TestEverySearchOfARequestIsMadeOutsideTheLockAndOnlyOnce(t *testing.T) {
	inWorld(t, map[string]float64{"a": 10, "b": 4.7, "c": 1}, func(w *world) {
		spec := largeAndReplacing("w", 5, "b")
		w.apply(w.proposal(spec))
		w.apply(w.proposal(api.Spec{Node: &api.NodeSpec{Name: "a", Drain: new(true)}}))
		searches := 0
		w.d.solve = func(attempt *schedule.Attempt) {
			searches++
			assert.NotEmpty(w, w.d.Status(w.Context()).Nodes, "the lock is free")
			attempt.Solve()
		}
		staying := 0
		for _, node := range w.plan("drain", w.proposal(spec)).Placement {
			if node == "a" {
				staying++
			}
		}
		// Each part that has to stay is found by a search of its own.
		assert.Greater(w, staying, 16)
		assert.InDelta(w, staying+3, searches, 2)
	})
}

func TestAChangeThatLeavesPartsUnplacedIsRefusedWithoutASearch(t *testing.T) {
	inWorld(t, threeNodes, func(w *world) {
		change := api.Change{Proposal: w.proposal(tooMany("w")), Placement: api.Placement{"c[0]": "a"}, Timeout: time.Minute}
		_, err := w.d.Submit(w.Context(), rand.Text(), change)
		require.ErrorContains(w, err, "the placement does not give each component one node")
	})
}
