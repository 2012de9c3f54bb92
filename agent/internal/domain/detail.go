package domain

import (
	"context"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/filer"
	"terraform-provider-rh/internal/api"
)

// DetailedStatus adds to Status what only a drawing needs, and a plan should not pay for.
func (d *Domain) DetailedStatus(ctx context.Context) api.Status {
	status := d.Status(ctx)
	d.mu.Lock()
	defer d.mu.Unlock()
	for i, summary := range status.Waveforms {
		if w := d.waveforms.rows[summary.Name]; w != nil && len(w.versions()) > 0 {
			status.Waveforms[i].Edges = w.versions()[0].Spec.Edges()
		}
	}
	for i, summary := range status.Filers {
		if f := d.filers.rows[summary.Name]; f != nil {
			status.Filers[i].History = slices.Clone(f.history)
		}
	}
	return status
}

// remember adds the cycle that has just run to the history.
func (f *filerRecord) remember(jobs filer.Jobs) {
	cycle := api.FilerCycle{Time: time.Now().UTC().Truncate(time.Millisecond), Running: jobs.Running}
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
