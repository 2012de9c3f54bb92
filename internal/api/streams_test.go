package api

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachReplicaListensOnItsOwnAndIsDialledByAll(t *testing.T) {
	spec := WaveformSpec{
		Components:  map[string]Component{"src": {}, "work": {Needs: Needs{Replicas: new(int64(2))}}, "sink": {}},
		Connections: map[string]Connection{"in": {From: "src.out", To: "work.in"}, "out": {From: "work.out", To: "sink.in"}, "tap": {From: "src.out", To: "sink.raw"}},
	}
	assert.Equal(t, map[string][]PortVariable{
		"src":     {{"RH_PORT_OUT_0", "in[0]", false}, {"RH_PORT_OUT_1", "in[1]", false}, {"RH_PORT_OUT_2", "tap", false}},
		"work[0]": {{"RH_PORT_IN", "in[0]", true}, {"RH_PORT_OUT", "out", false}},
		"work[1]": {{"RH_PORT_IN", "in[1]", true}, {"RH_PORT_OUT", "out", false}},
		"sink":    {{"RH_PORT_IN", "out", true}, {"RH_PORT_RAW", "tap", true}},
	}, spec.PortVariables())
}

func TestReplicasAndAntiAffinityAreChecked(t *testing.T) {
	for want, needs := range map[string]Needs{
		"is not a number of replicas":         {Replicas: new(int64(1 << 50))},
		"every component has 0 replicas":      {Replicas: new(int64(0))},
		"pairs of replicas":                   {Replicas: new(int64(200))},
		`the waveform has no component "b"`:   {NotWith: []string{"a", "other/b", "b"}},
		`is neither "component" nor "wavefor`: {NotWith: []string{"x/y/z"}},
		"0 is not a number from 1":            {Role: &Role{AtMost: new(int64(0))}},
		"is not an amount of bandwidth":       {NetworkMbps: new(int64(-1))},
	} {
		problems := Spec{Waveform: &WaveformSpec{
			Name: "w", Components: map[string]Component{"a": {Command: []string{"a"}, Needs: needs}}, Connections: map[string]Connection{"c": {From: "a.out", To: "a.in"}},
		}}.Validate(nil)
		if assert.Len(t, problems, 1, want) {
			assert.Contains(t, problems[0].Message, want)
		}
	}
}
