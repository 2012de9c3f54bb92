package supervise

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

func TestAfterExit(t *testing.T) {
	for _, test := range []struct {
		policy             string
		unsettled, success bool
		streak             streak
		next               api.State
		delay              time.Duration
	}{
		{api.RestartOnFailure, true, true, streak{0, 0}, api.StateFinished, 0},
		{api.RestartOnFailure, true, false, streak{0, 0}, api.StateFailed, 0},
		{api.RestartOnFailure, false, false, streak{0, 0}, api.StateRestarting, 0},
		{api.RestartOnFailure, false, false, streak{1, 1}, api.StateRestarting, time.Second},
		{api.RestartOnFailure, false, false, streak{4, 4}, api.StateRestarting, 8 * time.Second},
		{api.RestartOnFailure, false, false, streak{5, 5}, api.StateFailed, 0},
		{api.RestartAlways, true, true, streak{0, 0}, api.StateFailed, 0},
		{api.RestartAlways, false, true, streak{500, 0}, api.StateRestarting, 30 * time.Second},
		{api.RestartAlways, false, false, streak{9, 0}, api.StateRestarting, 30 * time.Second},
		{api.RestartNever, false, true, streak{0, 0}, api.StateFinished, 0},
		{api.RestartNever, false, false, streak{0, 0}, api.StateFailed, 0},
	} {
		next, delay := afterExit(test.policy, test.unsettled, test.success, test.streak)
		assert.Equal(t, test.next, next, "%+v", test)
		assert.Equal(t, test.delay, delay, "%+v", test)
	}
}

func TestWhatHasRunIsNotLaunchedByANodeWithNoRecordOfIt(t *testing.T) {
	for seen, want := range map[api.State]api.State{
		api.StateStaged: api.StatePending, api.StateRunning: api.StateFailed, api.StateFinished: api.StateFinished,
	} {
		assert.Equal(t, want, NewRecord(model.Assignment{Seen: seen}).Status.State)
	}
}

func TestValuesAreHiddenOnlyInWhatACauseQuotes(t *testing.T) {
	r := Record{Assignment: model.Assignment{Env: map[string]string{"MODE": "launch", "SHOW": "status", "KEY": "a: secret"}}}
	assert.Equal(t, "could not be launched: bad key $KEY", r.redact("could not be launched: bad key a: secret"))
	assert.Equal(t, "exited with status 3", r.redact("exited with status 3"))
}
