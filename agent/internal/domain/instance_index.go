package domain

import (
	"cmp"
	"maps"
	"slices"
)

func (w *waveform) add(in *instance) {
	w.Instances[in.ID] = in
	w.dropIndexes()
}

func (w *waveform) remove(in *instance) {
	delete(w.Instances, in.ID)
	w.dropIndexes()
}

func (w *waveform) dropIndexes() { w.byNode, w.ordered = nil, nil }

// instancesOn returns those on a node, in the order of their IDs. It spares each node of a spread waveform a walk over all its instances.
func (w *waveform) instancesOn(node string) []*instance {
	if w.byNode == nil {
		w.byNode = map[string][]*instance{}
		for _, in := range w.Instances {
			w.byNode[in.Node] = append(w.byNode[in.Node], in)
		}
	}
	slices.SortFunc(w.byNode[node], func(a, b *instance) int { return cmp.Compare(a.ID, b.ID) })
	return w.byNode[node]
}

// inOrder returns all instances in start order. The caller must not change the list.
func (w *waveform) inOrder() []*instance {
	if w.ordered == nil {
		w.ordered = slices.SortedFunc(maps.Values(w.Instances), func(a, b *instance) int {
			return cmp.Or(cmp.Compare(a.Policy.StartOrder, b.Policy.StartOrder), cmp.Compare(a.Component, b.Component), cmp.Compare(a.ID, b.ID))
		})
	}
	return w.ordered
}
