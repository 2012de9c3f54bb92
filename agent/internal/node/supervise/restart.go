package supervise

import (
	"fmt"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

const (
	// maxBackoff is short, so that a service is soon back once what it lacked has returned.
	maxBackoff = 10 * time.Second
	// steadyRun is how long a run must last for the restart after it to come at once.
	steadyRun = time.Minute
	// loopCrashes is how many crashes in a row make a crash loop.
	loopCrashes = 3
	// No shorter run than shortestProof ends a row of crashes, and one of longestProof always does.
	shortestProof = 10 * time.Second
	longestProof  = 24 * time.Hour
)

// Streak is a row of crashes. A crash is any end of a run that is followed by a restart, except a reboot, one
// for which its hardware was absent, and an exit with 0 after at least shortestProof, which is how a worker ends a piece of work.
type Streak struct {
	Crashes int `json:"crashes"`
	// Quick counts those since the last run that lasted for steadyRun. It sets the back-off.
	Quick int `json:"quick"`
	// LastRuns are the lengths of the two latest runs.
	LastRuns [2]time.Duration `json:"last_runs"`
}

// after returns the streak once another run has ended.
func (s Streak) after(length time.Duration, success bool) Streak {
	switch {
	case success && length >= shortestProof:
		return Streak{}
	case length >= longestProof:
		s = Streak{}
	case length >= steadyRun:
		s.Quick = 0
	}
	return Streak{s.Crashes + 1, s.Quick + 1, [2]time.Duration{length, s.LastRuns[0]}}
}

func (s Streak) looping() bool { return s.Crashes >= loopCrashes }

// proof is how long a run must last to end a crash loop. It follows the pace of the
// loop, so that a slow one stays in sight and a quick one is over soon after its cause.
func (s Streak) proof() time.Duration {
	return min(max(2*s.LastRuns[0], 2*s.LastRuns[1], shortestProof), longestProof)
}

// backoff is no time after the first crash, and then doubles from a second.
func (s Streak) backoff() time.Duration {
	if s.Quick <= 1 {
		return 0
	}
	return min(time.Second<<min(s.Quick-2, 8), maxBackoff)
}

func (s Streak) exceeds(maxRestarts *int64) bool {
	return maxRestarts != nil && int64(s.Crashes) > *maxRestarts
}

// afterExit decides what becomes of an instance whose process has ended, but for max_restarts.
// One that is still on trial is not restarted, so that a roll-out learns of a bad version.
func afterExit(policy model.Policy, onTrial, success bool) api.State {
	switch {
	case success && policy.Restart != api.RestartAlways:
		return api.StateFinished
	case onTrial, policy.Restart == api.RestartNever:
		return api.StateFailed
	}
	return api.StateRestarting
}

// onTrial reports whether the instance is of a new version, and has yet to settle.
func (r *Record) onTrial() bool {
	return !r.Policy.Proven && (r.awaitsFirstLaunch() || r.Status.State == api.StateSettling)
}

// countCrash adds the run that has just ended to the streak, and reports whether max_restarts allows another.
func (m *Machine) countCrash(exit api.LastExit) (restart bool) {
	r := m.change()
	var length time.Duration
	if !r.Status.StartedAt.IsZero() {
		length = exit.At.Sub(r.Status.StartedAt)
	}
	wasLooping := r.Streak.looping()
	r.Streak = r.Streak.after(length, exit.Success)
	if r.Streak.exceeds(r.Policy.MaxRestarts) {
		return false
	}
	if r.Streak.looping() && !wasLooping {
		m.announceTrouble(api.EventCrashLoop, r.describeLoop())
	}
	return true
}

func (r *Record) describeLoop() string {
	return fmt.Sprintf("is in a crash loop: it has ended %d times in a row, and last %s", r.Streak.Crashes, r.Status.LastExit.Cause)
}

// endCrashLoop forgets the crashes once the present run has lasted long enough.
func (m *Machine) endCrashLoop() {
	r := &m.record
	if proof := r.Streak.proof(); r.Streak.looping() && m.reached(r.Status.StartedAt.Add(proof)) {
		m.change().Streak = Streak{}
		m.announceRecovery(fmt.Sprintf("has stayed up for %s, and is out of its crash loop", proof.Round(time.Second)))
	}
}
