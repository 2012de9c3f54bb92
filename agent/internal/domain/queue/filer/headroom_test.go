package filer

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHeadroomShortensOverloadsOfLongJobs(t *testing.T) {
	for _, minutes := range longJobMinutes {
		overL3, work, _ := worst(model{latency: knee}, throttled, minutes)
		without, _, _ := worst(model{latency: knee}, incautious, minutes)
		assert.Less(t, overL3, 0.6*without, "%v minutes", minutes)
		assert.GreaterOrEqual(t, work, leastWork, "%v minutes", minutes)
	}
}

func TestHeadroomSparesJobsThatMostlyCompute(t *testing.T) {
	_, work, _ := worst(model{latency: knee, computeMS: 60}, throttled, 30)
	assert.Greater(t, work, 0.95)
}

func TestHeadroomIsUnlearnt(t *testing.T) {
	steady := func(int) float64 { return idealJobs }
	for name, test := range map[string]struct {
		upgrade  func(float64) float64
		wantJobs float64
	}{
		"twice as fast": {func(x float64) float64 { return knee(x / 2) }, 2 * idealJobs * 0.8},
		"no knee":       {linear, idealJobs},
	} {
		for seed := range uint64(runs) {
			o := simulate(model{latency: knee, upgrade: test.upgrade, capacity: steady}, throttled, 30, seed)
			assert.Less(t, o.running[cycles/2-1], 0.9*idealJobs, name)
			lastHour := slices.Sorted(slices.Values(o.running[cycles-60*cyclesPerMinute:]))
			assert.InEpsilon(t, test.wantJobs, lastHour[len(lastHour)/2], 0.12, name)
		}
	}
}

func TestHeadroomIsOnlyForLongJobsWithoutPreemption(t *testing.T) {
	s := busySite(200)
	s.spec.Preempt = nil
	run := func(age time.Duration) int {
		s.MeanAge = age
		for range 200 {
			s.Running = s.Limit(s.spec) // Jobs end as fast as the limit falls.
			latency := knee(float64(s.Running) / idealJobs)
			s.WaitShare = latency / (computeMS + latency)
			s.cycle(latency)
		}
		return s.Limit(s.spec)
	}
	require.InDelta(t, idealJobs, run(time.Minute), 3)
	assert.Less(t, run(time.Hour), idealJobs*85/100)
	assert.InDelta(t, idealJobs, run(time.Minute), 3, "the jobs have become short")
	s.spec.Preempt = new(true)
	assert.InDelta(t, idealJobs, run(time.Hour), 3)
}

func TestASampleJustUnderL1MustBeSeenTwice(t *testing.T) {
	s := busySite(100)
	s.spec.Preempt = nil
	assert.Equal(t, 150, s.cycle(3).Limit)
	assert.Equal(t, 152, s.cycle(4.9).Limit)
	assert.Equal(t, 228, s.cycle(4.9).Limit)
}
