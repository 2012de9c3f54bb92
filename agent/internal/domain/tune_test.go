package domain

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

// tunable proposes a waveform of one REDHAWK component, c, with the property gain.
func (w *world) tunable(name string, nodes ...string) api.Proposal {
	p := w.upload("program", sized(name, 1, nodes...))
	program := &api.Program{
		ID: "c", Registers: true, Resource: true, Builds: map[string]api.Build{"any": {Code: api.Code{EntryPoint: "f"}}},
		Properties: []api.Property{{ID: "gain", Shape: api.ShapeSimple, Type: "long", Tunable: true, Value: json.RawMessage("1")}},
	}
	c := api.Component{}
	c.Program, c.Implementations = program, []api.Implementation{{ID: "any", Key: "any"}}
	p.Waveform.Components["c"], p.Waveform.Assembly = c, &api.Assembly{Controller: "c"}
	p.Waveform.SourceHashes = map[string]string{api.SourceKey("c", "any"): p.Waveform.SourceHashes["c"]}
	return p
}

func TestAHungComponentHoldsUpOnlyTheTuningOfItsOwnWaveform(t *testing.T) {
	inWorld(t, threeNodes, func(w *world) {
		w.apply(w.tunable("hung", "a"))
		w.apply(w.tunable("well", "b"))
		w.set("a", fakeNode{hung: true})
		gain := func(node string) string { return string(w.assignments(node).Instances[0].Control.Values["gain"]) }
		tuning := api.Tuning{Values: map[string]string{"gain": "2"}}

		outcome := make(chan error, 1)
		w.tasks.Go(func() { outcome <- w.d.Tune(w.Context(), "hung", tuning) })
		time.Sleep(time.Second)
		require.NoError(w, w.d.Tune(w.Context(), "well", tuning))
		assert.Equal(w, "2", gain("b"))
		assert.Equal(w, "2", gain("a"), "it is still being waited for")

		assert.ErrorContains(w, <-outcome, "c on a did not confirm the change in time")
		assert.Equal(w, "1", gain("a"))
	})
}

func TestAHungComponentHoldsUpOnlyItsOwnTuning(t *testing.T) {
	inWorld(t, threeNodes, func(w *world) {
		p := w.tunable("w", "a", "b")
		sibling := p.Waveform.Components["c"]
		sibling.NotWith = []string{"c"}
		p.Waveform.Components["d"] = sibling
		p.Waveform.SourceHashes[api.SourceKey("d", "any")] = p.Waveform.SourceHashes[api.SourceKey("c", "any")]
		nodes := w.apply(p).Placement
		w.set(nodes["c"], fakeNode{hung: true})
		gain := func(name string) string {
			return string(w.assignments(nodes[name]).Instances[0].Control.Values["gain"])
		}
		tune := func(name, value string) error {
			return w.d.Tune(w.Context(), "w", api.Tuning{Values: map[string]string{name: value}})
		}

		outcomes := make(chan error, 2)
		w.tasks.Go(func() { outcomes <- tune("c.gain", "2") })
		time.Sleep(time.Second)
		w.tasks.Go(func() { outcomes <- tune("gain", "3") })
		time.Sleep(time.Second)
		require.NoError(w, tune("d.gain", "4"))
		assert.Equal(w, "2", gain("c"), "the first is still being waited for, and the second waits behind it")

		assert.ErrorContains(w, <-outcomes, "did not confirm the change in time")
		assert.ErrorContains(w, <-outcomes, "did not confirm the change in time")
		assert.Equal(w, "1", gain("c"))
		assert.Equal(w, "4", gain("d"), "taking back the values of c leaves it alone")

		var told []string
		for _, event := range w.d.Events(w.Context(), 0, false) {
			told = append(told, event.Message)
		}
		assert.Subset(w, told, []string{"waveform w is having properties set: d.gain", "waveform w has its properties set back, as not all new values were confirmed"})
	})
}
