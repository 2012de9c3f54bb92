package model

import "time"

// LongestCommandPause bounds the back-off of a failing command.
const LongestCommandPause = 2 * time.Minute

// CommandPause is how long to wait before a user's command runs again, after so many failures in a row.
// It is the usual pause after a success or one failure, and doubles with each further failure.
func CommandPause(usual time.Duration, failures int) time.Duration {
	return max(usual, min(usual<<min(max(failures-1, 0), 10), LongestCommandPause))
}
