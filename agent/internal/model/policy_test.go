package model

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/internal/api"
)

func TestDefaultsOfRestartsAndChecks(t *testing.T) {
	job, redhawk := api.Job{Filers: []string{"f"}}, &api.Program{Registers: true}
	spec := api.WaveformSpec{Components: map[string]api.Component{
		"service":  {},
		"checked":  {Health: &api.HealthCheck{TCP: new("iq-in")}},
		"job":      {Needs: api.Needs{Job: job}},
		"recorder": {Needs: api.Needs{Job: api.Job{Filers: job.Filers, Throttle: new(false)}}},
		"redhawk":  {Program: redhawk},
		"uncalled": {Program: redhawk, Health: &api.HealthCheck{Call: new(false)}},
	}}
	of := func(name string) Policy { return PolicyOf(spec, name) }

	assert.Nil(t, of("service").MaxRestarts)
	assert.Nil(t, of("recorder").MaxRestarts)
	assert.Equal(t, new(int64(5)), of("job").MaxRestarts)
	assert.Equal(t, api.RestartAlways, of("redhawk").Restart)

	assert.Equal(t, Check{PortVariable: "RH_PORT_IQ_IN", Interval: 5 * time.Second, Timeout: 5 * time.Second, Failures: 3, StartTimeout: time.Minute}, of("checked").Health)
	assert.True(t, of("redhawk").Health.Call)
	assert.Zero(t, of("uncalled").Health)
	assert.Zero(t, of("service").Health)

	assert.Zero(t, of("checked").SettleTime)
	assert.Equal(t, api.DefaultSettleTime, of("redhawk").SettleTime, "An answer to a call does not show that it works.")
	spec.SettleTime = new("7s")
	assert.Equal(t, 7*time.Second, of("checked").SettleTime)
}
