package domain

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

var oneNode = map[string]float64{"a": 10}

func licensed(count int64, filers ...string) api.Job {
	return api.Job{Filers: filers, Licenses: map[string]int64{"l": count}}
}

func commanded(command string) func(*api.Component) {
	return func(c *api.Component) { c.Command = []string{command} }
}

// census counts components by "waveform@node state".
func (w *world) census() map[string]int {
	counts := map[string]int{}
	for _, waveform := range w.d.Status(w.Context()).Waveforms {
		for _, c := range waveform.Components {
			counts[fmt.Sprintf("%s@%s %s", waveform.Name, c.Node, c.State)]++
		}
	}
	return counts
}

func (w *world) holdLatency(ms float64, lasting time.Duration) {
	w.set("a", fakeNode{latency: &ms})
	time.Sleep(lasting)
}

func TestAJobThatAsksForMoreGoesThroughTheQueue(t *testing.T) {
	inWorld(t, oneNode, func(w *world) {
		w.applyAll(aFiler("f", 10, 10, false), aPool("l", 1))
		first := w.apply(w.proposal(aJob("w", 0.1, on("f"), replicated(8))))
		more := w.apply(w.proposal(aJob("w", 0.1, licensed(1, "f"), replicated(8))))
		time.Sleep(time.Second)
		assert.NotEqual(w, first.Revisions, more.Revisions)
		assert.Equal(w, map[string]int{"w@a running": 1, "w@a queued": 7}, w.census())
		assert.Equal(w, "waits for licence l, held by w/c[0] (1)", w.d.Status(w.Context()).Waveforms[0].Components[7].Cause)

		less := w.apply(w.proposal(aJob("w", 0.1, on("f"), replicated(8))))
		time.Sleep(time.Second)
		assert.Equal(w, more.Revisions, less.Revisions)
		assert.Equal(w, map[string]int{"w@a running": 8}, w.census())
	})
}

func TestARollbackFindsItsSlot(t *testing.T) {
	for name, update := range map[string]api.Spec{
		"fewer licences": aJob("service", 1, licensed(1, "f"), commanded(crashes)),
		"another filer":  aJob("service", 1, licensed(2, "g"), commanded(crashes)),
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, oneNode, func(w *world) {
				w.applyAll(aFiler("f", 1, 1, false), aFiler("g", 1, 1, false), aPool("l", 2),
					aJob("service", 1, licensed(2, "f")), aJob("licensed", 1, licensed(1)), aJob("writer", 1, on("f")))
				require.NotNil(w, w.begin(w.plan("run", w.proposal(update)))().Failure)
				time.Sleep(10 * time.Second)
				assert.Equal(w, []string{"service"}, w.inState(api.StateRunning))
			})
		})
	}
}

func TestJobsWaitWhereTheyCanRun(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		jobs := aJob("w", 4, on("f"), replicated(6))
		w.applyAll(aFiler("f", 1, 1, false), aJob("first", 0.1, on("f")), jobs)
		assert.Equal(w, 3, w.census()["w@a queued"])
		w.applyAll(sized("service", 8, "a"), jobs)
		assert.Equal(w, 6, w.census()["w@b queued"])

		w.applyAll(api.Spec{Node: &api.NodeSpec{Name: "b", Cordon: new(true)}}, aFiler("f", 9, 9, false))
		time.Sleep(10 * time.Second)
		assert.Equal(w, 2, w.census()["w@b running"])
	})
}

func TestSmallJobsDoNotStarveALargeOne(t *testing.T) {
	inWorld(t, oneNode, func(w *world) {
		w.applyAll(aFiler("f", 100, 100, false), aJob("small", 1, on("f"), replicated(60)), aJob("large", 5, on("f"), priority(100)))
		finished := map[string]bool{}
		for i := range 6 {
			finished[fmt.Sprintf("small.c[%d]", i)] = true
			w.set("a", fakeNode{finished: maps.Clone(finished)})
		}
		assert.Equal(w, 1, w.census()["large@a running"])
	})
}

func TestCollocatedJobsThatCanNeverRunAreRefused(t *testing.T) {
	inWorld(t, oneNode, func(w *world) {
		w.applyAll(aFiler("f", 100, 100, false))
		spec := aJob("huge", 50, on("f"), func(c *api.Component) { c.Collocation = new("g") })
		spec.Waveform.Collocations, spec.Waveform.Components["d"] = map[string]api.Collocation{"g": {}}, spec.Waveform.Components["c"]
		_, err := w.preview("run", w.proposal(spec))
		assert.ErrorContains(w, err, "needs 100.0 cores")
	})
}

func TestAFencedNodesJobsGiveUpTheirSlots(t *testing.T) {
	inWorld(t, twoNodes, func(w *world) {
		lost, waiting := aJob("lost", 1, licensed(1, "f")), aJob("waiting", 1, licensed(1, "f"))
		lost.Waveform.Nodes, waiting.Waveform.Nodes = []string{"a"}, []string{"b"}
		w.applyAll(aFiler("f", 1, 1, false), aPool("l", 1), lost, waiting)
		w.set("a", fakeNode{silent: true})
		time.Sleep(time.Minute)
		assert.Empty(w, w.inState(api.StateRunning))
		w.applyAll(api.Spec{Node: &api.NodeSpec{Name: "a", Fenced: new(true)}})
		time.Sleep(10 * time.Second)
		assert.Equal(w, []string{"waiting"}, w.inState(api.StateRunning))
	})
}

func TestTwoFilersDoNotSuspendEverything(t *testing.T) {
	inWorld(t, oneNode, func(w *world) {
		w.applyAll(aFiler("f", 2, 10, true), aFiler("g", 4, 10, true), aJob("w", 0.1, on("f", "g"), replicated(10)))
		w.holdLatency(1, 30*time.Second)
		w.holdLatency(100, time.Minute)
		assert.Equal(w, map[string]int{"w@a running": 2, "w@a suspended": 8}, w.census())
		for _, f := range w.d.Status(w.Context()).Filers {
			assert.Equal(w, []int{2, 8}, []int{f.Running, f.Suspended}, f.Name)
		}
	})
}

func TestASuspendedJobIsNotLeftBehindByAChange(t *testing.T) {
	unthrottled := licensed(2, "f")
	unthrottled.Throttle = new(false)
	for name, change := range map[string][]api.Spec{
		"its pool shrinks":        {aPool("l", 1), aFiler("f", 1, 2, false)},
		"it is throttled no more": {aJob("rival", 1, licensed(1)), aJob("victim", 1, unthrottled)},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, oneNode, func(w *world) {
				w.applyAll(aFiler("f", 1, 2, true), aPool("l", 2), aJob("kept", 1, on("f"), priority(9)), aJob("victim", 1, licensed(2, "f")))
				w.holdLatency(1, 10*time.Second)
				w.holdLatency(100, 20*time.Second)
				require.Equal(w, []string{"victim"}, w.inState(api.StateSuspended))
				w.applyAll(change...)
				time.Sleep(time.Minute)
				assert.Contains(w, w.inState(api.StateRunning), "victim")
			})
		})
	}
}
