package core_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnAttributeIsRefusedOnAnAgentThatWouldIgnoreIt(t *testing.T) {
	const checked = `waveform checked {"components": {"c": {"command": ["run"], "health": {"notify": true}}}}`
	const radio = `radio r {"node": "a", "args": "serial=1", "tuners": {"rx0": {}}}`
	s := play(t, "> join a 8\n> apply "+radio+"\n> apply "+checked+"\n")
	s.nodes["a"].facts.Protocol = 0
	s.printed("wait 1")

	for attribute, spec := range map[string]string{
		"health":          `{"components": {"c": {"command": ["run"], "health": {"command": ["check"]}}}}`,
		"max_restarts":    `{"components": {"c": {"command": ["run"], "max_restarts": 9}}}`,
		"stop_signal":     `{"components": {"c": {"command": ["run"], "stop_signal": "SIGTERM"}}}`,
		"memory_limit_mb": `{"components": {"c": {"command": ["run"], "memory_limit_mb": 64}}}`,
		"tuners":          `{"components": {"c": {"command": ["run"], "tuners": {"main": {}}}}}`,
		"start_first":     `{"update": {"start_first": true}, "components": {"c": {"command": ["run"]}}}`,
	} {
		printed := s.printed("apply waveform w " + spec)
		assert.Contains(t, printed, "refused")
		assert.Contains(t, printed, "c is placed on a, whose agent is too old for "+attribute)
	}
	assert.Contains(t, s.printed(`apply waveform w {"update": {"max_parallel": 2}, "components": {"c": {"command": ["run"]}}}`), "is done")

	unchanged := s.printed("plan p " + checked)
	assert.Contains(t, unchanged, "too old")
	assert.NotContains(t, unchanged, "refused", "A destroy begins with this plan.")
}
