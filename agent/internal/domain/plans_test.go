package domain

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/internal/api"
)

// tooMany is a waveform of which the solver has to search for a refusal on threeNodes.
func tooMany(name string) api.Spec {
	spec := sized(name, 1)
	c := spec.Waveform.Components["c"]
	c.Replicas = new(int64(100))
	spec.Waveform.Components["c"] = c
	return spec
}

// holdSolves makes each slow solve announce itself, and wait until release is called.
func (w *world) holdSolves() (begun chan struct{}, release func()) {
	begun, released := make(chan struct{}, 100), make(chan struct{})
	w.d.solve = func(attempt *schedule.Attempt) {
		begun <- struct{}{}
		<-released
		attempt.Solve()
	}
	return begun, func() { close(released) }
}

func TestASlowPlanAndASlowWhatIfHoldUpNobodyElse(t *testing.T) {
	inWorld(t, threeNodes, func(w *world) {
		begun, release := w.holdSolves()
		var slow sync.WaitGroup
		slow.Go(func() {
			_, err := w.preview("slow", w.proposal(tooMany("planned")))
			assert.ErrorContains(w, err, "no arrangement holds everything")
		})
		slow.Go(func() {
			verdict, err := w.d.WhatIf(w.Context(), api.Question{Waveforms: []api.WaveformSpec{*tooMany("asked").Waveform}})
			assert.NoError(w, err)
			assert.Contains(w, verdict.Reason, "no arrangement holds everything")
		})
		<-begun
		<-begun

		time.Sleep(2 * DefaultDownAfter)
		assert.True(w, w.d.Healthy())
		w.apply(w.proposal(sized("other", 1)))
		for _, node := range w.d.Status(w.Context()).Nodes {
			assert.True(w, node.Connected, "the heartbeats of %s were taken", node.Name)
		}
		release()
		slow.Wait()
	})
}

// large is a waveform of that many cores on node a, in too many parts to be solved at once.
func large(name string, cores float64) api.Spec {
	spec := sized(name, cores/500, "a")
	c := spec.Waveform.Components["c"]
	c.Replicas = new(int64(500))
	spec.Waveform.Components["c"] = c
	return spec
}

func TestAResourceSeesWhatItsRunWasSolving(t *testing.T) {
	inWorld(t, map[string]float64{"a": 10}, func(w *world) {
		begun, release := w.holdSolves()
		w.tasks.Go(func() { w.plan("run", w.proposal(large("first", 6))) })
		<-begun
		time.AfterFunc(time.Minute, release)
		_, err := w.preview("run", w.proposal(sized("second", 6)))
		assert.ErrorContains(w, err, "what this plan has placed already: waveform first on a")
	})
}

func TestRoomThatIsTakenDuringASolveRefusesTheApply(t *testing.T) {
	inWorld(t, map[string]float64{"a": 10}, func(w *world) {
		begun, release := w.holdSolves()
		planned := make(chan api.Change)
		w.tasks.Go(func() { planned <- w.plan("run", w.proposal(large("slow", 6))) })
		<-begun
		w.apply(w.proposal(sized("quick", 6)))
		release()
		assert.Equal(w, api.CodeNoFit, w.refused(<-planned).Code)
	})
}

func TestARefusalWaitsForADestroyThatCameDuringItsSolve(t *testing.T) {
	inWorld(t, map[string]float64{"a": 10}, func(w *world) {
		w.apply(w.proposal(sized("old", 6)))
		begun, release := w.holdSolves()
		w.tasks.Go(func() {
			<-begun
			time.AfterFunc(3*time.Second, release)
			w.plan("run", w.destruction(api.KindWaveform, "old"))
		})
		_, err := w.preview("run", w.proposal(large("new", 6)))
		assert.NoError(w, err)
	})
}
