package filer

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// site is a filer whose jobs never end.
type site struct {
	Controller
	Jobs
	spec     api.FilerSpec
	sequence uint64
}

const noData = -1

func busySite(running int) *site {
	return &site{Jobs: Jobs{Running: running, Queued: 5000}, spec: api.FilerSpec{MinJobs: new(int64(2)), Preempt: new(true)}}
}

func (s *site) cycle(milliseconds float64) Decision {
	s.sequence++
	sample := nodeapi.LatencySample{Sequence: s.sequence}
	if milliseconds != noData {
		sample.Milliseconds = &milliseconds
	}
	d := s.Cycle(s.spec, map[string]nodeapi.LatencySample{"a": sample}, s.Jobs)
	s.Running, s.Suspended = s.Running+d.Resume-d.Suspend, s.Suspended+d.Suspend-d.Resume
	_, admit := s.Room(s.spec, s.Jobs)
	s.Running, s.Queued = s.Running+admit, s.Queued-admit
	return d
}

func TestOneCycleInEachState(t *testing.T) {
	for _, test := range []struct {
		running        int
		latency        float64
		state          api.FilerState
		limit, suspend int
	}{
		{200, 5, api.FilerOpenLoop, 300, 0},
		{900, 5, api.FilerOpenLoop, 1000, 0},
		{200, 10, api.FilerSteady, 202, 0},
		{3, 10, api.FilerSteady, 4, 0},
		{200, 14, api.FilerFeedbackLoop, 200, 0},
		{200, 18, api.FilerFeedbackLoop, 188, 0},
		{200, 56, api.FilerPreemption, 150, 10},
		{3, 19, api.FilerPreemption, 2, 1},
		{2, 99, api.FilerPreemption, 2, 0},
	} {
		s := busySite(test.running)
		d := s.cycle(test.latency)
		assert.Equal(t, []any{test.state, test.limit, test.suspend}, []any{s.State, d.Limit, d.Suspend}, d.Reason)
	}
}

func TestNoDataHoldsTheLimit(t *testing.T) {
	s := busySite(0)
	assert.Equal(t, 2, s.cycle(noData).Limit)
	assert.Empty(t, s.State)
	limit := s.cycle(1).Limit
	for range 3 * blindCycles {
		assert.Equal(t, limit, s.cycle(noData).Limit)
	}
}

func TestUnusedLimitDoesNotWindUp(t *testing.T) {
	s := busySite(10)
	s.Queued = 0
	for range 50 {
		assert.LessOrEqual(t, s.cycle(1).Limit, 20)
	}
}

func TestSuspendedJobsAlwaysResumeGradually(t *testing.T) {
	for name, next := range map[string]func(*site) Decision{
		"the load falls": func(s *site) Decision { return s.cycle(7) },
		"the data stops": func(s *site) Decision { return s.cycle(noData) },
		"preempt is off": func(s *site) Decision { s.spec.Preempt = nil; return s.cycle(30) },
		"it is disabled": func(s *site) Decision { s.spec.Enabled = new(false); return s.cycle(30) },
	} {
		s := busySite(100)
		for range 10 {
			s.cycle(30)
		}
		require.Greater(t, s.Suspended, 30)
		for range 100 {
			quarter := s.Running / 4
			assert.LessOrEqual(t, next(s).Resume, quarter, name)
			assert.True(t, s.Suspended == 0 || s.Queued == 5000, "%s: the queue went first", name)
		}
		assert.Zero(t, s.Suspended, name)
	}
}

func TestDisablingReleasesTheQueueGradually(t *testing.T) {
	s := busySite(100)
	s.cycle(14)
	s.spec.Enabled = new(false)
	for !s.Open(s.spec) {
		before := s.Running
		s.cycle(noData)
		require.Greater(t, s.Running, before)
		require.LessOrEqual(t, s.Running, before*5/4)
	}
	assert.Zero(t, s.Queued)
	assert.True(t, Controller{}.Open(s.spec), "a filer that starts disabled")

	s.spec.Enabled = nil
	assert.Equal(t, api.DefaultMaxJobs, s.cycle(noData).Limit)
}

func TestRelapsesBecomeRare(t *testing.T) {
	s, suspensions := busySite(2), 0
	for range 1000 {
		latency := 7.0
		if s.Running > 2 {
			latency = 40
		}
		suspensions += s.cycle(latency).Suspend
	}
	assert.LessOrEqual(t, suspensions, 1000/longestHold+5)
}

func TestInvariants(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := busySite(rapid.IntRange(0, 1200).Draw(t, "running"))
		s.cycle(noData)
		for _, latency := range rapid.SliceOf(rapid.SampledFrom([]float64{noData, 0, 4, 8, 13, 17, 25, 900})).Draw(t, "latencies") {
			s.spec.Preempt = new(rapid.Bool().Draw(t, "preempt"))
			s.MeanAge = rapid.SampledFrom([]time.Duration{0, 100 * time.Hour}).Draw(t, "age")
			before, limit := s.Jobs, s.Limit(s.spec)
			stored, err := json.Marshal(s.Controller)
			require.NoError(t, err)
			restarted := *s
			restarted.Controller = Controller{}
			require.NoError(t, json.Unmarshal(stored, &restarted.Controller))

			d := s.cycle(latency)
			require.Equal(t, d, restarted.cycle(latency))
			require.True(t, d.Limit >= 2 && d.Limit <= min(2*limit, api.DefaultMaxJobs), d.Reason)
			require.LessOrEqual(t, d.Resume, before.Suspended)
			if d.Suspend > 0 {
				require.True(t, s.spec.Preempts() && s.State == api.FilerPreemption && d.Resume == 0, d.Reason)
				require.LessOrEqual(t, d.Suspend, min(max(1, before.Running/20), before.Running-2))
			}
		}
	})
}
