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
		restart          string
		onTrial, success bool
		next             api.State
	}{
		{api.RestartOnFailure, true, true, api.StateFinished},
		{api.RestartOnFailure, true, false, api.StateFailed},
		{api.RestartOnFailure, false, false, api.StateRestarting},
		{api.RestartAlways, true, true, api.StateFailed},
		{api.RestartAlways, false, true, api.StateRestarting},
		{api.RestartNever, false, true, api.StateFinished},
		{api.RestartNever, false, false, api.StateFailed},
	} {
		assert.Equal(t, test.next, afterExit(model.Policy{Restart: test.restart}, test.onTrial, test.success), "%+v", test)
	}
}

func TestTheBackoffDoublesUpToItsCap(t *testing.T) {
	for quick, seconds := range map[int]time.Duration{1: 0, 2: 1, 3: 2, 5: 8, 6: 10, 1_000_000: 10} {
		assert.Equal(t, seconds*time.Second, Streak{Quick: quick}.backoff())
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
