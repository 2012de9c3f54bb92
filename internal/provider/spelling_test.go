package provider

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/internal/api"
)

func TestThePriorValueIsPlannedWhereItMeansTheSame(t *testing.T) {
	r := waveformResource()
	prior := configured(t, &r, component(`env = { N = "3" }, node_labels = {}`))
	for written, kept := range map[string]bool{
		component(`env = { N = 3, M = null }, node_labels = tomap({}), restart = null`):           true,
		`components = { rx = { command = tolist(["rx"]), env = { N = "3" }, node_labels = {} } }`: true,
		component(`env = { N = 4 }, node_labels = {}`):                                            false,
		component(`env = { N = 3 }`):                                                              false,
		component(`env = { N = 3 }, node_labels = {}, restart = unknown`):                         false,
		// A sensitive N would no longer be hidden.
		component(`env = tomap({ N = "3" }), node_labels = {}`): false,
	} {
		plan := configured(t, &r, written)
		want := plan
		if kept {
			want = prior
		}
		assert.True(t, want.Equal(r.keepPrior(plan, prior, nil)), written)
		assert.True(t, plan.Equal(r.keepPrior(plan, prior, api.Paths{{"components", "rx", "env", "N"}})), "the apply must keep the types of its plan")
	}
}

func TestAListDoesNotStayASet(t *testing.T) {
	r := waveformResource()
	plan := configured(t, &r, component(`processors = ["arm"]`))
	prior := configured(t, &r, component(`processors = toset(["arm"])`))
	assert.True(t, plan.Equal(r.keepPrior(plan, prior, nil)), "a sensitive element would no longer be hidden")
}

func TestDriftChangesOnlyWhatDrifted(t *testing.T) {
	r := waveformResource()
	state := configured(t, &r, component(`env = tomap({ A = "1", B = "2" }), cpu_cores = "1", restart = null, os = "Linux"`))
	spec := r.specOf(state)
	rx := spec.Waveform.Components["rx"]
	rx.Env["B"], rx.OS, rx.Replicas = "3", nil, new(int64(2))
	spec.Waveform.Components["rx"] = rx

	want := configured(t, &r, component(`env = tomap({ A = "1", B = "3" }), cpu_cores = "1", restart = null, replicas = 2`))
	assert.Equal(t, want.String(), r.withSpec(state, spec).String())
}

func TestAMapOfObjectsStaysOneThroughDrift(t *testing.T) {
	r := waveformResource()
	state := configured(t, &r, `components = tomap({ rx = { command = tolist(["rx"]), os = "Linux" } })`)
	spec := r.specOf(state)
	rx := spec.Waveform.Components["rx"]
	rx.Command, rx.OS = []string{"rx", "-v"}, nil
	spec.Waveform.Components["rx"], spec.Waveform.Components["tx"] = rx, rx

	drifted := r.withSpec(state, spec)
	assert.Equal(t, spec, r.specOf(drifted))
	typeOfComponents := func(raw tftypes.Value) string { return as[map[string]tftypes.Value](raw)["components"].Type().String() }
	assert.Equal(t, typeOfComponents(state), typeOfComponents(drifted))

	rx.Replicas = new(int64(2))
	spec.Waveform.Components["rx"] = rx
	assert.Equal(t, spec, r.specOf(r.withSpec(state, spec)), "what the type has no place for is not lost")
}
