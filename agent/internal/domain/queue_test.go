package domain

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

func aFiler(name string, least, most int64, preempt bool) api.Spec {
	return api.Spec{Filer: &api.FilerSpec{Name: name, Path: new("/mnt"), MinJobs: &least, MaxJobs: &most, Period: new("2s"), Preempt: &preempt}}
}

func aPool(name string, total int64) api.Spec {
	return api.Spec{License: &api.LicenseSpec{Name: name, Total: total}}
}

// aJob is a sized waveform whose component has been changed.
func aJob(name string, cores float64, job api.Job, changes ...func(*api.Component)) api.Spec {
	spec := sized(name, cores)
	c := spec.Waveform.Components["c"]
	c.Job = job
	for _, change := range changes {
		change(&c)
	}
	spec.Waveform.Components["c"] = c
	return spec
}

func on(filers ...string) api.Job { return api.Job{Filers: filers} }

func priority(n int64) func(*api.Component) { return func(c *api.Component) { c.QueuePriority = &n } }

func replicated(n int64) func(*api.Component) { return func(c *api.Component) { c.Replicas = &n } }

func (w *world) applyAll(specs ...api.Spec) {
	for _, spec := range specs {
		w.apply(w.proposal(spec))
		time.Sleep(time.Millisecond)
	}
}

// inState lists the waveform of each instance in a state.
func (w *world) inState(state api.State) (names []string) {
	for _, waveform := range w.d.Status(w.Context()).Waveforms {
		for _, c := range waveform.Components {
			if c.State == state {
				names = append(names, waveform.Name)
			}
		}
	}
	return names
}

func TestTheQueueGoesByPriorityAndThenAge(t *testing.T) {
	inWorld(t, map[string]float64{"a": 10}, func(w *world) {
		w.applyAll(aFiler("f", 1, 1, false), aJob("first", 1, on("f")), aJob("z-old", 1, on("f")), aJob("new", 1, on("f")))
		done := w.begin(w.plan("run", w.proposal(aJob("urgent", 1, on("f"), priority(5)))))()
		assert.Contains(w, done.Warnings[0].Message, "1 of its jobs wait")
		assert.Equal(w, api.StatusRunning, w.read(api.KindWaveform, "urgent").Status)
		assert.Equal(w, map[string]float64{"a": 1}, w.subscribed(), "what waits is not charged")

		w.applyAll(aJob("first", 1, on("f"), func(c *api.Component) { c.Command = []string{"other"} }))
		finished := map[string]bool{}
		for _, next := range []string{"first", "urgent", "z-old", "new"} {
			require.Equal(w, []string{next}, w.inState(api.StateRunning))
			finished = map[string]bool{"first.c": true, "urgent.c": next != "first", "z-old.c": finished["urgent.c"]}
			w.set("a", fakeNode{finished: finished})
		}
	})
}

func TestAJobNeedsAllItsFilersItsLicencesAndRoom(t *testing.T) {
	inWorld(t, map[string]float64{"a": 10}, func(w *world) {
		licensed := api.Job{Licenses: map[string]int64{"l": 2}}
		live := api.Job{Filers: []string{"f"}, Throttle: new(false)}
		w.applyAll(aFiler("f", 1, 1, false), aFiler("g", 2, 2, false), aPool("l", 3), aJob("f", 1, on("f")), aJob("both", 1, on("f", "g")), aJob("live", 1, live),
			aJob("l1", 1, licensed), aJob("l2", 1, licensed), aJob("large", 7, on("g")))
		assert.Equal(w, []string{"both", "l2", "large"}, w.inState(api.StateQueued))
		assert.Equal(w, 2, w.d.Status(w.Context()).Filers[0].Running, "the live one counts")

		w.set("a", fakeNode{finished: map[string]bool{"f.c": true, "l1.c": true}})
		assert.Equal(w, []string{"both"}, w.inState(api.StateQueued))
		_, err := w.preview("run", w.proposal(aJob("huge", 11, on("g"))))
		require.ErrorContains(w, err, "c needs 11.0 cores")
		_, err = w.preview("run", w.proposal(aJob("lost", 1, on("h"))))
		require.ErrorContains(w, err, "c needs filer h, which does not exist")
	})
}

func TestAQueueLongerThanTheFleetIsSpreadOverIt(t *testing.T) {
	inWorld(t, map[string]float64{"a": 4, "b": 4, "tiny": 1}, func(w *world) {
		w.applyAll(aFiler("f", 100, 100, false), aJob("many", 2, on("f"), replicated(40)))
		for i := range 4 {
			w.applyAll(aJob(fmt.Sprint("one", i), 2, on("f")))
		}
		counts := map[string]int{}
		for _, waveform := range w.d.Status(w.Context()).Waveforms {
			for _, c := range waveform.Components {
				counts[c.Node]++
			}
		}
		assert.Equal(w, map[string]int{"a": 22, "b": 22}, counts)
		assert.Len(w, w.inState(api.StateRunning), 2, "a node's maximum is 3.6 cores")
	})
}

func TestSuspendedJobsLendTheirLicencesAndResumeFirst(t *testing.T) {
	inWorld(t, map[string]float64{"a": 10}, func(w *world) {
		seat := map[string]int64{"l": 1}
		w.applyAll(aFiler("f", 1, 2, true), aPool("l", 2), sized("bystander", 1), aJob("kept", 1, api.Job{Filers: []string{"f"}, Licenses: seat}, priority(9)),
			aJob("victim", 1, api.Job{Filers: []string{"f"}, Licenses: seat}))
		w.set("a", fakeNode{latency: new(1.0)})
		time.Sleep(10 * time.Second)
		w.applyAll(aJob("borrower", 1, api.Job{Licenses: seat}), aJob("second", 1, api.Job{Licenses: seat}))
		require.Equal(w, []string{"borrower", "second"}, w.inState(api.StateQueued))

		w.set("a", fakeNode{latency: new(100.0)})
		time.Sleep(20 * time.Second)
		assert.Equal(w, []string{"victim"}, w.inState(api.StateSuspended))
		assert.Equal(w, []string{"borrower", "bystander", "kept"}, w.inState(api.StateRunning))
		assert.Equal(w, map[string]float64{"a": 4}, w.subscribed(), "a suspended job keeps its charge")

		w.set("a", fakeNode{latency: new(1.0)})
		time.Sleep(time.Minute)
		assert.Equal(w, []string{"victim"}, w.inState(api.StateSuspended), "its licence is lent")
		w.set("a", fakeNode{latency: new(1.0), finished: map[string]bool{"borrower.c": true}})
		assert.Equal(w, []string{"bystander", "kept", "victim"}, w.inState(api.StateRunning))
	})
}

func TestNothingStaysFrozenAndTheQueueOpensGradually(t *testing.T) {
	for name, end := range map[string]func(*world){
		"destroyed":  func(w *world) { w.apply(w.destruction(api.KindFiler, "f")) },
		"no preempt": func(w *world) { w.applyAll(aFiler("f", 2, 10, false)) },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, map[string]float64{"a": 10}, func(w *world) {
				w.applyAll(aFiler("f", 2, 10, true), aJob("w", 0, on("f"), replicated(60)))
				w.set("a", fakeNode{latency: new(1.0)})
				time.Sleep(30 * time.Second)
				w.set("a", fakeNode{latency: new(100.0)})
				time.Sleep(time.Minute)
				require.Len(w, w.inState(api.StateSuspended), 8)
				end(w)
				time.Sleep(2 * time.Second)
				assert.Less(w, len(w.inState(api.StateRunning)), 10)
				time.Sleep(time.Minute)
				assert.Empty(w, w.inState(api.StateSuspended))
				assert.Equal(w, name == "destroyed", len(w.inState(api.StateQueued)) == 0)
			})
		})
	}
}
