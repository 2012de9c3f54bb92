package state

import (
	"cmp"
	"maps"
	"slices"

	"terraform-provider-rh/internal/api"
)

// Add gives the waveform an instance.
func (w *Waveform) Add(in *Instance) {
	w.Instances[in.ID] = in
	w.DropIndexes()
}

// Remove takes an instance from the waveform.
func (w *Waveform) Remove(in *Instance) {
	delete(w.Instances, in.ID)
	w.DropIndexes()
}

// DropIndexes must be called when the start order of an instance has changed.
func (w *Waveform) DropIndexes() { w.byNode, w.ordered = nil, nil }

// InstancesOn returns the instances on a node, in the order of their IDs.
func (w *Waveform) InstancesOn(node string) []*Instance {
	if w.byNode == nil {
		w.byNode = map[string][]*Instance{}
		for _, in := range api.Sorted(w.Instances) {
			w.byNode[in.Node] = append(w.byNode[in.Node], in)
		}
	}
	return w.byNode[node]
}

// InOrder returns all instances in start order. The caller must not change the list.
func (w *Waveform) InOrder() []*Instance {
	if w.ordered == nil {
		w.ordered = slices.SortedFunc(maps.Values(w.Instances), func(a, b *Instance) int {
			return cmp.Or(cmp.Compare(a.Policy.StartOrder, b.Policy.StartOrder), cmp.Compare(a.Component, b.Component), cmp.Compare(a.ID, b.ID))
		})
	}
	return w.ordered
}
