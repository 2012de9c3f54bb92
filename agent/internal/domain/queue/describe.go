package queue

import (
	"fmt"
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// DescribePools returns the status of each filer and licence pool.
func (qu *Queue) DescribePools() (filers []api.FilerStatus, licenses []api.LicenseStatus) {
	t := qu.tally()
	slices.SortFunc(t.running, inTurn)
	jobs, queued := namesByPool(slices.Concat(t.running, t.suspended, t.queued)), namesByPool(t.queued)
	// What the domain has lost runs on, and counts against its filers.
	unmanaged := map[string][]string{}
	for _, o := range qu.UnmanagedJobs() {
		for _, name := range o.Job.Filers {
			unmanaged[name] = append(unmanaged[name], o.HolderName())
		}
	}
	for name, f := range api.Sorted(qu.Filers.Rows) {
		slices.Sort(unmanaged[name])
		limits, counts := f.Spec.LatencyLimits(), t.filers[name]
		status := api.FilerStatus{
			Name: name, Resource: "Filer:" + name, Limits: []float64{limits.L1, limits.L2, limits.L3}, TargetMS: limits.Target(), Retired: f.Retired,
			Running: counts.Running - counts.Stopped, Queued: counts.Queued, Suspended: counts.Suspended + counts.Stopped,
			Jobs: append(unmanaged[name], jobs[state.ResourceName{Kind: api.KindFiler, Name: name}]...),
		}
		if isMeasured(f) {
			status.State, status.LatencyMS = f.Control.State, new(f.Control.Latency)
		}
		samples := qu.samples(name)
		status.Problem = whereStalled(samples)
		if status.Problem == "" && !isMeasured(f) && !f.Retired {
			status.Problem = whyBlind(samples)
		}
		if !f.Control.Open(f.Effective()) {
			status.Limit = new(f.Control.Limit(f.Effective()))
		}
		filers = append(filers, status)
	}
	checkedOut := qu.checkedOut(t)
	for name, l := range api.Sorted(qu.Licenses.Rows) {
		holders := qu.Scheduler.LicensesHeld(name, "")
		for part, kept := range t.kept {
			if kept.Licenses[name] > 0 {
				holders["the roll-out of "+part.Waveform+"/"+part.Component] = kept.Licenses[name]
			}
		}
		status := api.LicenseStatus{
			Name: name, Total: l.Spec.Total, Used: t.licenses[name], Retired: l.Retired, Problem: l.Seats.Problem,
			Holders: holders, Queued: queued[state.ResourceName{Kind: api.KindLicense, Name: name}],
		}
		if l.Seats.Count != nil {
			status.Free, status.Pending = new(l.Seats.Count.Free), new(status.Used-checkedOut[name])
		}
		licenses = append(licenses, status)
	}
	return filers, licenses
}

// namesByPool lists the jobs under each filer and licence pool that they use, and keeps their order.
func namesByPool(jobs []placedJob) map[state.ResourceName][]string {
	names := map[state.ResourceName][]string{}
	for _, j := range jobs {
		for _, pool := range state.PoolsOf(j.Job.Job) {
			names[pool] = append(names[pool], j.Waveform+"/"+j.Component)
		}
	}
	return names
}

// isMeasured reports whether the filer's latency is fresh. A single late sample does not count as a gap.
func isMeasured(f *state.Filer) bool { return f.Control.State != "" && f.Control.Blind <= 1 }

// whereStalled is empty unless a node's mount hangs. The latency need not show that, as it is a median.
func whereStalled(samples map[string]nodeapi.LatencySample) string {
	var hung []string
	for node, s := range api.Sorted(samples) {
		if s.Hung {
			hung = append(hung, node)
		}
	}
	switch len(hung) {
	case 0:
		return ""
	case 1:
		return "stalled: its mount does not answer on " + hung[0]
	}
	return fmt.Sprintf("stalled: its mount does not answer on %d nodes, such as %s", len(hung), hung[0])
}

func whyBlind(samples map[string]nodeapi.LatencySample) string {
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
