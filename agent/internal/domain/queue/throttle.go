package queue

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/domain/queue/filer"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// LevelReasoning is that of the log of each filer cycle.
const LevelReasoning = slog.LevelDebug - 4

// maxMeasuringNodes is how many nodes run a latency_command, which asks the same filer from each.
const maxMeasuringNodes = 3

// ThrottleFilers runs the cycles that are due.
func (qu *Queue) ThrottleFilers() {
	now := qu.Now
	for name, f := range api.Sorted(qu.Filers.Rows) {
		if now.Before(f.NextCycle) {
			continue
		}
		// Nodes sample at each multiple of the period, so the cycle comes a little later.
		period := f.Spec.Interval()
		lag := min(period/4, 3*time.Second)
		// Adding to now keeps its monotonic reading, so setting the clock has no effect.
		f.NextCycle = now.Add(now.Add(-lag).Truncate(period).Add(period + lag).Sub(now))
		qu.Filers.Put(name, f)
		qu.cycle(f, qu.tally())
	}
}

func (qu *Queue) samples(name string) map[string]nodeapi.LatencySample {
	samples := map[string]nodeapi.LatencySample{}
	for _, s := range qu.AllNodes() {
		if i := slices.IndexFunc(s.Session.Samples, func(sample nodeapi.LatencySample) bool { return sample.Filer == name }); i >= 0 && qu.Connected(s.Name) {
			samples[s.Name] = s.Session.Samples[i]
		}
	}
	return samples
}

func (qu *Queue) cycle(f *state.Filer, t *Tally) {
	name, samples, was := f.Spec.Name, qu.samples(f.Spec.Name), f.Control.State
	for node := range f.Control.Nodes {
		if qu.Agents.Rows[node] == nil {
			f.Control.Forget(node)
		}
	}
	jobs := *t.filers[name]
	jobs.MeanAge, jobs.WaitShare = qu.meanJob(t, f.Spec)
	decision := f.Control.Cycle(f.Effective(), samples, jobs)
	f.Resumable = decision.Resume
	recordCycle(f, jobs, qu.Now)
	qu.Log(LevelReasoning, "filer cycle", "filer", name, "reason", decision.Reason)
	if f.Control.State != was {
		qu.Emit(api.Event{Kind: api.EventFilerState, Filer: name, FilerState: f.Control.State,
			Message: fmt.Sprintf("filer %s is in %s at %.1f ms, with a limit of %d", name, f.Control.State, f.Control.Latency, decision.Limit)})
	}
	if decision.Suspend > 0 {
		qu.preempt(f, t, decision.Suspend)
	}
	if f.Spec.LatencyCommand != nil {
		qu.chooseMeasuringNodes(f, samples)
	}
}

// meanJob returns the mean age of a filer's running jobs, and the mean share of their time in which they wait for it.
// It leaves out the jobs that cannot be throttled, as those are often services that never end.
func (qu *Queue) meanJob(t *Tally, spec api.FilerSpec) (age time.Duration, waitShare float64) {
	var seconds, count float64
	for _, j := range t.running {
		if !j.Job.Throttled || !slices.Contains(j.Job.Filers, spec.Name) {
			continue
		}
		_, waiting := qu.loadByPath(spec, j)
		cores := api.Value(qu.Session(j.Node).Cores[state.ComponentKey{Waveform: j.Waveform, Component: j.Component}], 0)
		// Other threads of the job may compute while one waits.
		waitShare += waiting / max(1, waiting+float64(cores)/1000)
		seconds += max(0, qu.Now.Sub(j.Job.Admitted).Seconds())
		count++
	}
	count = max(1, count)
	return time.Duration(seconds/count) * time.Second, waitShare / count
}

func (qu *Queue) preempt(f *state.Filer, t *Tally, count int) {
	var candidates []filer.Job
	byID := map[string]placedJob{}
	for _, j := range t.running {
		if slices.Contains(j.Job.Filers, f.Spec.Name) {
			byID[j.ID] = j
			directory, load := qu.loadByPath(f.Spec, j)
			candidates = append(candidates, filer.Job{
				ID: j.ID, Node: j.Node, Age: qu.Now.Sub(cmp.Or(j.Job.Admitted, qu.Now)), Priority: j.Job.Priority,
				Directory: directory, IORate: load,
				Exempt: !j.Job.Throttled || j.Status.State != api.StateRunning && !j.Status.State.Failing() || j.Ending || !qu.Connected(j.Node),
			})
		}
	}
	for _, id := range f.Control.Victims(candidates, count) {
		j := byID[id]
		qu.changeJob(t, j, func() { j.Job.SuspendedBy = f.Spec.Name })
		qu.Emit(api.Event{Kind: api.EventPreempted, Filer: f.Spec.Name, Node: j.Node, Waveform: j.Waveform, Component: j.Component,
			Message: fmt.Sprintf("%s is being suspended, as filer %s is at %.1f ms", j.name(), f.Spec.Name, f.Control.Latency)})
	}
}

// loadByPath returns a job's load on a filer, and the directory whose load it shares. A job that leaves
// the filer alone shares none, as to suspend it would relieve nothing.
func (qu *Queue) loadByPath(spec api.FilerSpec, j placedJob) (directory string, load float64) {
	name := spec.Name
	if spec.Path == nil {
		name = nodeapi.AnyFiler
	}
	load = qu.Session(j.Node).FilerLoads[j.ID][name]
	if load <= 0 {
		return "", 0
	}
	return cmp.Or(j.WorkingDir, j.Node+":"+j.Status.WorkDir), load
}

// chooseMeasuringNodes leaves a latency_command to a few of the nodes on which it works. If it works on
// none, all try it.
func (qu *Queue) chooseMeasuringNodes(f *state.Filer, samples map[string]nodeapi.LatencySample) {
	working := maps.Clone(samples)
	maps.DeleteFunc(working, func(_ string, s nodeapi.LatencySample) bool { return s.Milliseconds == nil })
	measuringNodes := slices.Sorted(maps.Keys(working))
	measuringNodes = measuringNodes[:min(len(measuringNodes), maxMeasuringNodes)]
	if !slices.Equal(measuringNodes, f.MeasuringNodes) {
		qu.Filers.Change(f.Spec.Name, func(f *state.Filer) { f.MeasuringNodes = measuringNodes })
	}
}

// FilersFor returns those that a node is to measure.
func (qu *Queue) FilersFor(node string) []nodeapi.Measurement {
	var all []nodeapi.Measurement
	for _, f := range api.Sorted(qu.Filers.Rows) {
		if s := qu.NodeInfo(node); s.Node != nil && !f.Retired && (len(f.MeasuringNodes) == 0 || slices.Contains(f.MeasuringNodes, node)) {
			all = append(all, nodeapi.Measurement{FilerSpec: f.Spec, Env: s.Node.Spec.Env})
		}
	}
	return all
}

// recordCycle adds the cycle that has just run to the history.
func recordCycle(f *state.Filer, jobs filer.Jobs, now time.Time) {
	cycle := api.FilerCycle{Time: now.UTC().Truncate(time.Millisecond), Running: jobs.Running}
	if isMeasured(f) {
		cycle.LatencyMS = new(f.Control.Latency)
	}
	if !f.Control.Open(f.Effective()) {
		cycle.Limit = new(f.Control.Limit(f.Effective()))
	}
	if len(f.History) == api.MaxFilerHistory {
		f.History = slices.Delete(f.History, 0, 1)
	}
	f.History = append(f.History, cycle)
}
