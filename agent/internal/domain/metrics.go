package domain

import (
	"context"
	"maps"
	"slices"
	"sync"

	"terraform-provider-rh/internal/api"
)

// Metrics asks the nodes what a waveform's components use. Those of a node that
// does not answer are not valid, and then neither is the sum.
func (d *Domain) Metrics(ctx context.Context, name string, filter api.MetricsFilter) (api.WaveformMetrics, error) {
	for _, metric := range filter.Metrics {
		if !slices.Contains(api.MetricNames, metric) {
			return api.WaveformMetrics{}, api.Errorf(api.CodeInvalid, "%.80q is not one of the metrics %q", metric, api.MetricNames)
		}
	}
	result, instances, err := d.instancesOf(ctx, name)
	if err != nil {
		return result, err
	}
	for _, component := range filter.Components {
		if _, ok := instances[component]; !ok && component != api.ApplicationUtilization {
			return result, api.Errorf(api.CodeInvalid, "waveform %s has no component %.80q; it has %s", name, component, joinKeys(instances))
		}
	}
	if !filter.Wants(api.ApplicationUtilization) {
		maps.DeleteFunc(instances, func(component string, _ instance) bool { return !filter.Wants(component) })
	}

	usages := d.gatherUsage(ctx, name, instances)
	sum := &api.Usage{}
	for component, in := range instances {
		var usage *api.Usage
		if u, valid := usages[in.Node][in.ID]; valid {
			usage = &u
		}
		if filter.Wants(component) {
			result.Components[component] = api.ComponentMetrics{Node: in.Node, InstanceStatus: in.Status.WithoutLog(), Metrics: filter.Apply(usage, component)}
		}
		if sum != nil && usage != nil {
			*sum = sum.Plus(*usage)
		} else {
			sum = nil
		}
	}
	if filter.Wants(api.ApplicationUtilization) {
		result.ApplicationUtilization = new(filter.Apply(sum, ""))
	}
	return result, nil
}

// instancesOf returns copies, for use without the lock.
func (d *Domain) instancesOf(ctx context.Context, name string) (api.WaveformMetrics, map[string]instance, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.awaitFirstReports(ctx)
	w := d.waveforms.rows[name]
	if w == nil {
		return api.WaveformMetrics{}, nil, api.Errorf(api.CodeNotFound, "the domain has no waveform named %.80q", name)
	}
	instances := map[string]instance{}
	for component, in := range w.foremost() {
		instances[component] = *in
	}
	return api.WaveformMetrics{ID: w.Ref.ID, Name: name, Status: w.status(), Components: map[string]api.ComponentMetrics{}}, instances, nil
}

// gatherUsage returns usages by node and instance.
func (d *Domain) gatherUsage(ctx context.Context, waveform string, instances map[string]instance) map[string]map[string]api.Usage {
	usages := map[string]map[string]api.Usage{}
	for _, in := range instances {
		usages[in.Node] = map[string]api.Usage{}
	}
	var asking sync.WaitGroup
	for node, byInstance := range usages {
		asking.Go(func() {
			answer, _ := d.ask(ctx, node, api.Query{UsageOf: waveform}, answerWait)
			maps.Copy(byInstance, answer.Usage)
		})
	}
	asking.Wait()
	return usages
}
