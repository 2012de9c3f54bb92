package supervise

import (
	"time"

	"terraform-provider-rh/internal/api"
)

const (
	// steadyRun is how long a process must run for earlier exits to be forgotten.
	steadyRun = time.Minute
	// maxRestarts is how many restarts in a row may fail before the agent gives up.
	maxRestarts = 5
	maxBackoff  = 30 * time.Second
)

// streak counts the short runs in a row, and the failures in a row among them.
type streak struct{ runs, failures int }

func (s streak) after(success bool) streak {
	if success {
		return streak{s.runs + 1, 0}
	}
	return streak{s.runs + 1, s.failures + 1}
}

// afterExit decides what becomes of an instance whose process has ended. One that ends
// before it has settled is not restarted, so that a roll-out learns of a bad version.
func afterExit(policy string, unsettled, success bool, before streak) (next api.State, delay time.Duration) {
	switch {
	case success && policy != api.RestartAlways:
		return api.StateFinished, 0
	case unsettled, policy == api.RestartNever, !success && before.failures >= maxRestarts:
		return api.StateFailed, 0
	case before.runs == 0:
		return api.StateRestarting, 0
	}
	return api.StateRestarting, min(time.Second<<min(before.runs-1, maxRestarts), maxBackoff)
}
