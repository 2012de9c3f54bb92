package core_test

import (
	"fmt"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// failures are what goes wrong with the components of a scenario, whatever their commands.
type failures struct {
	// broken holds the parts, as "WAVEFORM/PART", that fail whenever they are launched.
	broken map[string]bool
	// crashing holds the parts whose next report has a crash.
	crashing map[string]bool
	// lastExit has, for a part that is restarted after an exit with 0, when that was.
	lastExit map[string]time.Time
	// The rest is by instance ID.
	crashes   map[string]int
	lastCrash map[string]time.Time
	failed    map[string]bool
}

func newFailures() *failures {
	return &failures{map[string]bool{}, map[string]bool{}, map[string]time.Time{}, map[string]int{}, map[string]time.Time{}, map[string]bool{}}
}

// overlay changes the status of an instance that runs as a real node would. A broken one crashes
// once a second. That is final with restart = "never" or any max_restarts, and for a new version's first launch.
func (f *failures) overlay(a model.Assignment, was api.State, status api.InstanceStatus, now time.Time) api.InstanceStatus {
	if status.State != api.StateRunning {
		return status
	}
	name := a.Waveform + "/" + a.Component
	if !f.failed[a.ID] && (f.crashing[name] || f.broken[name] && !now.Equal(f.lastCrash[a.ID])) {
		onTrial := !a.Policy.Proven && was != api.StateRunning && was != api.StateCrashLoop
		f.crashes[a.ID]++
		f.lastCrash[a.ID], f.failed[a.ID], f.crashing[name] = now, onTrial || a.Policy.Restart == api.RestartNever || a.Policy.MaxRestarts != nil, false
	}
	status.Crashes = f.crashes[a.ID]
	if status.Crashes > 0 {
		status.Cause, status.LastExit = "crashed", api.LastExit{At: f.lastCrash[a.ID].UTC(), Cause: "crashed"}
	}
	if at := f.lastExit[name]; !at.IsZero() {
		status.LastExit = api.LastExit{At: at.UTC(), Success: true, Cause: "exited with status 0"}
	}
	switch {
	case f.failed[a.ID]:
		status.State = api.StateFailed
	case f.broken[name]:
		status.State = api.StateCrashLoop
	default:
		status.StartedAt = time.Unix(int64(status.Crashes), 0).UTC()
	}
	return status
}

// rerun is rh-agent restart, or with started rh-agent start or stop.
func (s *scenario) rerun(waveform, component string, started *bool) {
	s.changes++
	key := fmt.Sprint("change", s.changes)
	err := s.core.Restart(key, api.Restart{Waveform: waveform, Component: component, Started: started, Timeout: 30 * time.Second})
	if !s.refused(err) && !s.refused(s.commit()) {
		s.unfinished = append(s.unfinished, key)
	}
}
