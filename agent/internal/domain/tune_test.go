package domain

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

// applyTunable creates a waveform of one REDHAWK component, c, with the property gain.
func (w *world) applyTunable(name, node string) {
	p := w.upload("program", sized(name, 1, node))
	program := &api.Program{
		ID: "c", Registers: true, Resource: true, Builds: map[string]api.Build{"any": {Code: api.Code{EntryPoint: "f"}}},
		Properties: []api.Property{{ID: "gain", Shape: api.ShapeSimple, Type: "long", Tunable: true, Value: json.RawMessage("1")}},
	}
	c := api.Component{}
	c.Program, c.Implementations = program, []api.Implementation{{ID: "any", Key: "any"}}
	p.Waveform.Components["c"], p.Waveform.Assembly = c, &api.Assembly{Controller: "c"}
	p.Waveform.SourceHashes = map[string]string{api.SourceKey("c", "any"): p.Waveform.SourceHashes["c"]}
	w.apply(p)
}

func TestAHungComponentHoldsUpOnlyTheTuningOfItsOwnWaveform(t *testing.T) {
	inWorld(t, threeNodes, func(w *world) {
		w.applyTunable("hung", "a")
		w.applyTunable("well", "b")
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
