package model

import (
	"encoding/json"
	"reflect"
	"strings"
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

func TestEveryAttributeThatRestartsAComponentIsNamed(t *testing.T) {
	unchanged, err := json.Marshal(Process{}.RestartsOn())
	require.NoError(t, err)
	named, restarting := RestartingAttributes(api.Component{}), 0
	for _, field := range reflect.VisibleFields(reflect.TypeFor[api.Component]()) {
		attribute, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		// One of these samples suits the attribute's type.
		var c api.Component
		for _, sample := range []string{`false`, `1`, `"a"`, `["a"]`, `{"a":"a"}`, `{"notify":true}`} {
			_ = json.Unmarshal([]byte(`{"`+attribute+`":`+sample+`}`), &c)
		}
		changed, err := json.Marshal(Process{Component: c, Env: c.Env}.RestartsOn())
		require.NoError(t, err)
		if string(changed) != string(unchanged) {
			restarting++
			require.NotEqual(t, named, RestartingAttributes(c), "%s needs an attribute tag", attribute)
		}
	}
	require.Len(t, named, restarting)
	require.Contains(t, RestartingPaths("rx"), api.Path{"components", "rx", "health", "notify"})
}
