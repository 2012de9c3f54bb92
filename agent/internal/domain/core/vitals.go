package core

import (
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
	if w := c.State.Waveforms.Rows[waveform]; w != nil {
		if in := w.LeadingInstances()[component]; in != nil {
			return in.Node, w.ProcessOf(in).Component
		}
	}
	return "", component
}
