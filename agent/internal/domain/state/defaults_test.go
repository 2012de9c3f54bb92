package state

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

func TestInstancesOfAnEarlierReleaseGetThePresentDefaults(t *testing.T) {
	spec := api.WaveformSpec{Components: map[string]api.Component{
		"job": {Needs: api.Needs{Job: api.Job{Filers: []string{"f"}}}}, "redhawk": {Program: &api.Program{Registers: true}},
	}}
	stored := model.Assignment{Policy: model.Policy{Restart: api.RestartOnFailure}}
	job, redhawk := &Instance{Assignment: stored}, &Instance{Assignment: stored}
	w := Waveform{Current: &Version{Spec: spec, Instances: map[string]string{"job": "1", "redhawk": "2"}}, Instances: map[string]*Instance{"1": job, "2": redhawk}}
	w.updateDefaults()

	assert.Equal(t, model.Policy{Restart: api.RestartOnFailure, MaxRestarts: new(int64(5))}, job.Policy)
	assert.Equal(t, api.RestartAlways, redhawk.Policy.Restart)
	assert.True(t, redhawk.Policy.Health.Call)
}
