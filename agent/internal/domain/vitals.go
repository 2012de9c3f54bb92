package domain

import (
	"context"

	"terraform-provider-rh/internal/api"
)

// Healthy reports whether the last write to the store succeeded.
func (d *Domain) Healthy() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.storeFailure == nil && !d.alarm
}

// Vitals is a component with what it uses. Usage is nil if it could not be measured,
// or if the process is a ComponentHost's, which has Vitals of its own.
type Vitals struct {
	api.ComponentStatus
	Usage *api.Usage
}

// Vitals lists each component once, also during a roll-out, with one query to each node.
func (d *Domain) Vitals(ctx context.Context) []Vitals {
	var all []Vitals
	indexByInstance, queries := map[string]int{}, map[string]api.Query{}
	d.mu.Lock()
	for name, w := range d.waveforms.rows {
		for component, in := range w.foremost() {
			if !in.Hosted() && in.Node != "" {
				indexByInstance[in.ID], queries[in.Node] = len(all), api.Query{UsageOf: api.EveryWaveform}
			}
			all = append(all, Vitals{ComponentStatus: componentStatus(name, component, in.Node, in.shown())})
		}
	}
	d.mu.Unlock()

	for node, answer := range d.askAll(ctx, queries) {
		for id, usage := range answer.Usage {
			if i, ok := indexByInstance[id]; ok && all[i].Node == node {
				all[i].Usage = &usage
			}
		}
	}
	return all
}
