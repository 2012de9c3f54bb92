package core

import (
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// Vitals describes a component and its use of resources. Usage is nil if it could not be measured, or if the component
// runs in a ComponentHost, which has Vitals of its own.
type Vitals struct {
	api.ComponentStatus
	Usage *api.Usage
}

// Vitals lists each component once, also during a roll-out, with one query to each node.
func (c *Core) Vitals() Inquiry[[]Vitals] {
	var all []Vitals
	indexByInstance, queries := map[string]int{}, map[string]nodeapi.Query{}
	for name, w := range api.Sorted(c.State.Waveforms.Rows) {
		for component, in := range api.Sorted(w.LeadingInstances()) {
			if !in.Hosted() && in.Node != "" {
				indexByInstance[in.ID], queries[in.Node] = len(all), nodeapi.Query{UsageOf: nodeapi.EveryWaveform}
			}
			all = append(all, Vitals{ComponentStatus: c.componentStatus(name, component, in.Node, in.ShownStatus())})
		}
	}
	return Inquiry[[]Vitals]{Queries: queries, Conclude: func(answers map[string]nodeapi.Answer) ([]Vitals, error) {
		for node, answer := range answers {
			for id, usage := range answer.Usage {
				if i, ok := indexByInstance[id]; ok && all[i].Node == node {
					all[i].Usage = &usage
				}
			}
		}
		return all, nil
	}}
}

// ReplicasOf returns the replicas of a component that have an instance, in order.
func (c *Core) ReplicasOf(waveform, component string) (replicas []string) {
	if w := c.State.Waveforms.Rows[waveform]; w != nil {
		for part := range api.Sorted(w.LeadingInstances()) {
			if name, index := api.SplitPart(part); name == component && index != "" {
				replicas = append(replicas, part)
			}
		}
	}
	return replicas
}

// LogOf says where a component writes: a shared library to the log of its host.
// The node is "" if the domain has no such component.
func (c *Core) LogOf(waveform, component string) (node, log string) {
	w := c.State.Waveforms.Rows[waveform]
	if w == nil {
		return "", component
	}
	// The log of each component may be asked for at once, so the usual case does not go through them all.
	in := w.InstanceOf(w.Target(), component)
	if in == nil || in.Goal != model.GoalRun {
		in = w.LeadingInstances()[component]
	}
	if in == nil {
		return "", component
	}
	return in.Node, w.ProcessOf(in).Component
}
