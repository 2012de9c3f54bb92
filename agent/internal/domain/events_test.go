package domain

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

func (w *world) messages(after uint64) (messages []string) {
	for _, event := range w.d.Events(w.Context(), after, false) {
		messages = append(messages, string(event.Kind)+": "+event.Message)
	}
	return messages
}

func TestANodesStoryInEvents(t *testing.T) {
	inWorld(t, map[string]float64{"a": 10}, func(w *world) {
		// The upkeep emits the usage events. Changes made at the instant of its tick would race with it.
		time.Sleep(upkeepTick / 2)
		w.apply(w.proposal(sized("w", 1)))
		w.set("a", fakeNode{})
		w.set("a", fakeNode{load: nodeapi.Load{Gauges: map[string]float64{api.CPUIdle: 100, api.MemFree: 5}}})
		w.set("a", fakeNode{events: []api.Event{
			{Key: "k", Kind: api.EventAbnormalTermination, Waveform: "w", Component: "c", Cause: "exited with status 3"},
			{Key: "not a node's to tell", Kind: api.EventDeployment},
		}})
		w.begin(w.plan("run", w.proposal(running(crashes, "w", 1))))()
		w.apply(w.destruction(api.KindWaveform, "w"))
		w.set("a", fakeNode{})

		assert.Equal(w, []string{
			"trust: a has joined from a:7421",
			"change: node a was created",
			"deployment: waveform w is being deployed on a",
			"deployment: waveform w was deployed, and is running",
			"usage_state: a went from IDLE to ACTIVE",
			"threshold_crossed: a: its mem_free is 5.0 MB, under the threshold of 10",
			"usage_state: a went from ACTIVE to BUSY, as its mem_free is 5.0 MB, under the threshold of 10",
			"abnormal_termination: c of w on a exited with status 3",
			"threshold_cleared: a: its mem_free is no longer past the threshold",
			"usage_state: a went from BUSY to ACTIVE",
			"deployment: waveform w is being deployed on a",
			"deployment: waveform w is being rolled back: c on a crashed.",
			"deployment: waveform w was rolled back",
			"deployment: waveform w is being destroyed",
			"deployment: waveform w was destroyed",
			"usage_state: a went from ACTIVE to IDLE",
		}, w.messages(0))
	})
}

func TestOnlyTheNewestEventsAreKept(t *testing.T) {
	inWorld(t, nil, func(w *world) {
		w.d.lock()
		for range api.MaxEvents + 10 {
			w.d.core.State.Emit(api.Event{})
		}
		require.NoError(w, w.d.commit())
		require.NoError(w, w.d.core.Reload(w.d.config.Records))
		assert.Len(w, w.d.core.State.Events.Rows, api.MaxEvents)
		w.d.unlock()
		assert.EqualValues(w, 11, w.d.Events(w.Context(), 0, false)[0].Sequence)
		assert.Len(w, w.messages(api.MaxEvents), 10)
	})
}

func TestForecastsGiveWayToLoadAboveTheFloors(t *testing.T) {
	inWorld(t, map[string]float64{"a": 10}, func(w *world) {
		spec := api.WaveformSpec{
			Name: "w", Started: new(false), Collocations: map[string]api.Collocation{"g": {CPUCores: new(1.0)}},
			CPUReservations: map[string]float64{"": 3, "floored": 1},
			Components: map[string]api.Component{
				"plain": {Command: []string{"run"}}, "floored": {Command: []string{"run"}},
				"member": {Command: []string{"run"}, Needs: api.Needs{Collocation: new("g")}},
			},
		}
		w.apply(w.proposal(api.Spec{Waveform: new(spec)}))
		assert.InDelta(w, 0.1+1+3, w.subscribed()["a"], 0)

		spec.Started = nil
		w.apply(w.proposal(api.Spec{Waveform: &spec}))
		for measured, want := range map[float64]float64{0: 0 + 1 + 3, 2: 2 + 2 + 3, 4: 4 + 4 + 4} {
			w.set("a", fakeNode{cores: &measured})
			assert.InDelta(w, want, w.subscribed()["a"], 0)
		}
	})
}
