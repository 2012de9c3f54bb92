package domain

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/filer"
	"terraform-provider-rh/internal/api"
)

// LevelReasoning is that of the log of each filer cycle.
const LevelReasoning = slog.LevelDebug - 4

// commandAskers is how many nodes run a latency_command, which asks the same filer from each.
const commandAskers = 3

// throttleFilers runs the cycles that are due.
func (d *Core) throttleFilers() {
	now := d.Now
	for name, f := range api.Sorted(d.filers.rows) {
		if now.Before(f.nextCycle) {
			continue
		}
		// Nodes sample on the period's beat, so this comes a little after it.
		period := f.Spec.Interval()
		lag := min(period/4, 3*time.Second)
		// Added to now, it keeps to the clock that is never set.
		f.nextCycle = now.Add(now.Add(-lag).Truncate(period).Add(period + lag).Sub(now))
		d.filers.put(name, f)
		d.cycle(f, d.tallyJobs())
	}
}

func (d *Core) samples(name string) map[string]api.LatencySample {
	samples := map[string]api.LatencySample{}
	for _, s := range d.allSites() {
		if i := slices.IndexFunc(s.link.samples, func(sample api.LatencySample) bool { return sample.Filer == name }); i >= 0 && d.connected(s.name) {
			samples[s.name] = s.link.samples[i]
		}
	}
	return samples
}

func (d *Core) cycle(f *filerRecord, t *tally) {
	name, samples, was := f.Spec.Name, d.samples(f.Spec.Name), f.Control.State
	for node := range f.Control.Nodes {
		if d.agents.rows[node] == nil {
			f.Control.Forget(node)
		}
	}
	decision := f.Control.Cycle(f.effective(), samples, *t.filers[name])
	f.thaw = decision.Resume
	f.remember(*t.filers[name], d.Now)
	d.log(LevelReasoning, "filer cycle", "filer", name, "reason", decision.Reason)
	if f.Control.State != was {
		d.emit(api.Event{Kind: api.EventFilerState, Filer: name, FilerState: f.Control.State,
			Message: fmt.Sprintf("filer %s is in %s at %.1f ms, with a limit of %d", name, f.Control.State, f.Control.Latency, decision.Limit)})
	}
	if decision.Suspend > 0 {
		d.preempt(f, t, decision.Suspend)
	}
	if f.Spec.LatencyCommand != nil {
		d.chooseAskers(f, samples)
	}
}

func (d *Core) preempt(f *filerRecord, t *tally, count int) {
	var candidates []filer.Job
	byID := map[string]placedJob{}
	for _, j := range t.running {
		if slices.Contains(j.Job.Filers, f.Spec.Name) {
			byID[j.ID] = j
			candidates = append(candidates, filer.Job{
				ID: j.ID, Node: j.Node, Age: d.Now.Sub(cmp.Or(j.Job.Admitted, d.Now)), Priority: j.Job.Priority,
				Directory: cmp.Or(j.WorkingDir, j.Node+":"+j.Status.WorkDir), IORate: d.link(j.Node).ioRates[j.ID],
				Exempt: !j.Job.Throttled || j.Status.State != api.StateRunning || j.Ending || !d.connected(j.Node),
			})
		}
	}
	for _, id := range f.Control.Victims(candidates, count) {
		j := byID[id]
		d.changeJob(t, j, func() { j.Job.SuspendedBy = f.Spec.Name })
		d.emit(api.Event{Kind: api.EventPreempted, Filer: f.Spec.Name, Node: j.Node, Waveform: j.Waveform, Component: j.Component,
			Message: fmt.Sprintf("%s is being suspended, as filer %s is at %.1f ms", j.name(), f.Spec.Name, f.Control.Latency)})
	}
}

// chooseAskers keeps a few of the nodes on which the command works, and tries all if there is none.
func (d *Core) chooseAskers(f *filerRecord, samples map[string]api.LatencySample) {
	working := maps.Clone(samples)
	maps.DeleteFunc(working, func(_ string, s api.LatencySample) bool { return s.Milliseconds == nil })
	askers := slices.Sorted(maps.Keys(working))
	if askers = askers[:min(len(askers), commandAskers)]; !slices.Equal(askers, f.askers) {
		d.filers.change(f.Spec.Name, func(f *filerRecord) { f.askers = askers })
	}
}

// filersFor returns those that a node is to measure.
func (d *Core) filersFor(node string) []api.Measurement {
	var all []api.Measurement
	for _, f := range api.Sorted(d.filers.rows) {
		if s := d.site(node); s.node != nil && !f.Retired && (len(f.askers) == 0 || slices.Contains(f.askers, node)) {
			all = append(all, api.Measurement{FilerSpec: f.Spec, Env: s.node.Spec.Env})
		}
	}
	return all
}

func (d *Core) describePools() (filers []api.FilerStatus, licenses []api.LicenseStatus) {
	t := d.tallyJobs()
	for name, f := range api.Sorted(d.filers.rows) {
		limits, jobs := f.Spec.LatencyLimits(), t.filers[name]
		status := api.FilerStatus{
			Name: name, Resource: "Filer:" + name, Limits: []float64{limits.L1, limits.L2, limits.L3}, State: f.Control.State, Retired: f.Retired,
			Running: jobs.Running - jobs.Frozen, Queued: jobs.Queued, Suspended: jobs.Suspended + jobs.Frozen,
		}
		if f.Control.State != "" {
			status.LatencyMS = new(f.Control.Latency)
		}
		if !f.Control.Open(f.effective()) {
			status.Limit = new(f.Control.Limit(f.effective()))
		}
		if (f.Control.Blind > 1 || f.Control.State == "") && !f.Retired {
			status.Problem = whyBlind(d.samples(name))
		}
		filers = append(filers, status)
	}
	for name, l := range api.Sorted(d.licenses.rows) {
		licenses = append(licenses, api.LicenseStatus{Name: name, Total: l.Spec.Total, Used: t.licenses[name], Retired: l.Retired})
	}
	return filers, licenses
}

func whyBlind(samples map[string]api.LatencySample) string {
	absent := 0
	for node, s := range api.Sorted(samples) {
		if s.Error != "" {
			return api.Printable(fmt.Sprintf("%s cannot measure it: %.300s", node, s.Error))
		}
		if s.Absent {
			absent++
		}
	}
	if absent > 0 && absent == len(samples) {
		return "no node has its path"
	}
	return "there is no fresh measurement"
}

// remember adds the cycle that has just run to the history.
func (f *filerRecord) remember(jobs filer.Jobs, now time.Time) {
	cycle := api.FilerCycle{Time: now.UTC().Truncate(time.Millisecond), Running: jobs.Running}
	// As in the status, one late sample is no gap.
	if f.Control.State != "" && f.Control.Blind <= 1 {
		cycle.LatencyMS = new(f.Control.Latency)
	}
	if !f.Control.Open(f.effective()) {
		cycle.Limit = new(f.Control.Limit(f.effective()))
	}
	if len(f.history) == api.MaxFilerHistory {
		f.history = slices.Delete(f.history, 0, 1)
	}
	f.history = append(f.history, cycle)
}
