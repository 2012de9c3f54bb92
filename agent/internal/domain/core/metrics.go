package core

import (
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// Metrics asks the nodes what a waveform's components use. Those of a node that
// does not answer are not valid, and then neither is the sum.
func (c *Core) Metrics(name string, filter api.MetricsFilter) (inquiry Inquiry[api.WaveformMetrics], err error) {
	for _, metric := range filter.Metrics {
		if !slices.Contains(api.MetricNames, metric) {
			return inquiry, api.Errorf(api.CodeInvalid, "%.80q is not one of the metrics %q", metric, api.MetricNames)
		}
	}
	w := c.State.Waveforms.Rows[name]
	if w == nil {
		return inquiry, api.Errorf(api.CodeNotFound, "the domain has no waveform named %.80q", name)
	}
	instances := observe(w)
	for _, component := range filter.Components {
		if _, ok := instances[component]; !ok && component != api.ApplicationUtilization {
			return inquiry, api.Errorf(api.CodeInvalid, "%s %s has no component %.80q; it has %s", w.Kind(), name, component, state.JoinKeys(instances))
		}
	}
	var ports map[string]api.End
	if filter.References {
		ports = api.Value(w.Versions()[0].Spec.Assembly, api.Assembly{}).Ports
	}
	result := api.WaveformMetrics{ID: w.Ref.ID, Name: name, Components: map[string]api.ComponentMetrics{}, ExternalPorts: map[string]string{}}
	result.Status, result.Troubles = c.State.StatusOf(w)
	inquiry.Queries = metricsQueries(name, instances, ports)
	inquiry.Conclude = func(answers map[string]nodeapi.Answer) (api.WaveformMetrics, error) {
		c.addUsage(&result, instances, filter, answers)
		for external, end := range ports {
			in := instances[end.Component]
			if reference := answers[in.Node].Ports[in.ID][end.Port]; reference != "" {
				result.ExternalPorts[external] = reference
			}
		}
		return result, nil
	}
	return inquiry, nil
}

func (c *Core) addUsage(result *api.WaveformMetrics, instances map[string]observed, filter api.MetricsFilter, answers map[string]nodeapi.Answer) {
	sum, counted := &api.Usage{}, map[string]bool{}
	for component, in := range api.Sorted(instances) {
		var usage *api.Usage
		if u, valid := answers[in.Node].Usage[in.process.ID]; valid && (in.Status.IOR != "" || !in.Hosted()) {
			usage = &u
		}
		if status := in.ShownStatus(); filter.Wants(component) {
			status.PID = in.process.Status.PID
			if filter.References {
				status.IOR = in.Status.IOR
			}
			result.Components[component] = api.ComponentMetrics{
				Node: in.Node, InstanceStatus: status, UptimeSeconds: uptime(status, c.State.Now), Metrics: filter.Apply(usage, in.process.Component, in.Hosted()),
				Tuners: in.Holding.Tuners(),
			}
		}
		if sum == nil || usage == nil {
			sum = nil
		} else if !counted[in.process.ID] {
			*sum, counted[in.process.ID] = sum.Plus(*usage), true
		}
	}
	if filter.Wants(api.ApplicationUtilization) {
		result.ApplicationUtilization = new(filter.Apply(sum, "", false))
	}
}

// observed is a copy of an instance, and of its ComponentHost if it has one. Other steps may change the originals while
// the nodes are being asked.
type observed struct {
	state.Instance
	process state.Instance
}

func observe(w *state.Waveform) map[string]observed {
	instances := map[string]observed{}
	for component, in := range w.LeadingInstances() {
		if !in.IsHost() {
			copied := observed{*in, *w.ProcessOf(in)}
			if in.Job != nil {
				copied.Job = new(*in.Job)
			}
			instances[component] = copied
		}
	}
	return instances
}

func metricsQueries(waveform string, instances map[string]observed, ports map[string]api.End) map[string]nodeapi.Query {
	queries := map[string]nodeapi.Query{}
	for _, in := range instances {
		queries[in.Node] = nodeapi.Query{UsageOf: waveform, Ports: map[string][]string{}}
	}
	for _, end := range api.Sorted(ports) {
		if in, exists := instances[end.Component]; exists {
			queries[in.Node].Ports[in.ID] = append(queries[in.Node].Ports[in.ID], end.Port)
		}
	}
	return queries
}
