package node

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

// afterExit decides what becomes of an instance whose process has ended. streak
// counts the short runs in a row before this one.
func afterExit(policy string, settling, success bool, streak int) (next api.State, delay time.Duration) {
	switch {
	case success && policy != api.RestartAlways:
		return api.StateFinished, 0
	case settling, policy == api.RestartNever, !success && streak >= maxRestarts:
		return api.StateFailed, 0
	case streak == 0:
		return api.StateRestarting, 0
	}
	return api.StateRestarting, min(time.Second<<min(streak-1, maxRestarts), maxBackoff)
}
