package core_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPlanWaitsOnlyForRadiosThatCanChangeItsAnswer(t *testing.T) {
	const first = `radio first {"node": "a", "args": "serial=1", "tuners": {"rx": {}}}`
	const second = `radio second {"node": "a", "args": "serial=2", "tuners": {"rx": {}}}`
	waveform := func(name, request string) string {
		return "waveform " + name + ` {"components": {"rx": {"command": ["run"], "tuners": {"main": ` + request + `}}}}`
	}
	for name, test := range map[string]struct {
		radio, waveform string
		waits           bool
	}{
		"a free choice":               {second, waveform("new", `{}`), true},
		"a named radio":               {second, waveform("new", `{"radio": "second"}`), false},
		"a named radio, not planned":  {first, waveform("new", `{"radio": "second"}`), true},
		"a retuned holder":            {first, waveform("holder", `{"center_frequency": 1e8}`), false},
		"a holder of what is to come": {second, waveform("holder", `{}`), true},
	} {
		s := play(t, "> join a 8\n> apply "+first+"\n> apply "+waveform("holder", `{}`)+"\n> apply "+second+"\n")
		s.printed("plan p " + test.radio)
		before := s.clock
		assert.Contains(t, s.printed("plan p "+test.waveform), "tuners: rx.main=", name)
		assert.Equal(t, test.waits, s.clock.After(before), name)
	}
}
