package domain

import (
	"maps"

	"terraform-provider-rh/agent/internal/dedup"
)

// A waveform's record repeats what its replicas have in common, and the env of
// each of its nodes. The store has one copy of each such value that is large.

// sharing is a record whose large values are stored apart from it. A store has
// one table for those values, so only one kind of record can be sharing.
type sharing interface {
	// largeFields visits the fields that may be large. It first copies the parts
	// of the record that lead to them, so a shallow copy is safe to change.
	largeFields(dedup.Visit)
}

// The paths are stored, so they must not change.
func (w *waveform) largeFields(visit dedup.Visit) {
	w.Instances = maps.Clone(w.Instances)
	for id, in := range w.Instances {
		in = new(*in)
		dedup.Assignment(visit, id+".", &in.Assignment)
		w.Instances[id] = in
	}
	w.Current = w.Current.withFieldsVisited(visit, "current.")
	if w.Rollout == nil {
		return
	}
	r := new(*w.Rollout)
	r.Next, r.Found = r.Next.withFieldsVisited(visit, "next."), r.Found.withFieldsVisited(visit, "found.")
	w.Rollout = r
}

// withFieldsVisited returns a copy of v, which may be nil.
func (v *version) withFieldsVisited(visit dedup.Visit, prefix string) *version {
	if v == nil {
		return nil
	}
	v = new(*v)
	v.Nodes = maps.Clone(v.Nodes)
	for node, settings := range v.Nodes {
		visit(prefix+node+".env", &settings.Env)
		visit(prefix+node+".blacklist", &settings.Blacklist)
		v.Nodes[node] = settings
	}
	return v
}
