package model

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

// This is the text that release 0.1.0 hashed. If it changes, an upgrade restarts components.
const released = `{"bundle":"b","command":["rx"],"working_dir":"/w","env":{"A":"1"},` +
	`"setup":{"affinity":{"class":"cpu","value":"1"},"rtprio":2,"memlock":3,"valgrind":true},"blacklist":"0",` +
	`"launch":{"id":"i","name_binding":"n","profile":"p","registers":true,"resource":true,"logging_uri":"u","logging_level":"l",` +
	`"properties":[{"id":"s","name":"S","shape":"struct","fields":[{"id":"f","shape":"simple","type":"float","complex":true,"optional":true,"min":1,"max":2}],` +
	`"mode":"readwrite","on_command_line":true,"initialized":true,"configured":true,"queryable":true,"value":{"f":1}},{"id":"t","shape":"simple","tunable":true}],` +
	`"code":{"entry_point":"e","shared":true,"paths":{"P":["x"]},"libraries":["y"]},"address":"a","nic":"eth0"},"resets":4,"requeued":5}`

func TestWhatRestartsAComponentIsHashedAsReleased(t *testing.T) {
	var p Process
	require.NoError(t, json.Unmarshal([]byte(released), &p))
	require.NoError(t, json.Unmarshal([]byte(released), &p.Component))
	p.Component.Setup = api.Setup{Affinity: &api.Affinity{Class: "cpu", Value: "1"}, RTPrio: new(int64(2)), Memlock: new(int64(3)), Valgrind: new(true)}

	// None of these needs a restart.
	p.Component.CPUCores, p.Component.StopTimeout, p.Component.Restart = new(1.5), new("1s"), new(api.RestartNever)
	p.Component.MaxRestarts, p.Component.Health = new(int64(3)), &api.HealthCheck{TCP: new("80")}
	p.Launch.Properties[1].Value, p.Launch.Operators = json.RawMessage("7"), []string{"t"}

	text, err := json.Marshal(p.RestartsOn())
	require.NoError(t, err)
	require.Equal(t, released, string(text))
}
