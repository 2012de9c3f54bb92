package rollout

import (
	"cmp"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
)

// planBatches gives a batch to each part that has just been given a new instance, and begins with the first.
//
// Components take their turns in start order: those with one start order begin in the batch in which those
// before them end. So a waveform without replicas has a single batch, and no new instance is launched
// before all new ones with a lower start order.
func planBatches(w *state.Waveform) {
	r, target := w.Rollout, w.Target()
	r.Batches, r.Batch, r.LastBatch = map[string]int{}, 0, 0
	if !r.Overlaps() {
		return
	}
	parts, sizes := target.PartsByComponent(), state.BatchSizes(w.Current, r.Next)
	order := func(name string) int64 { return model.PolicyOf(target.Spec, name).StartOrder }
	names := slices.SortedFunc(maps.Keys(parts), func(a, b string) int { return cmp.Or(cmp.Compare(order(a), order(b)), cmp.Compare(a, b)) })
	first := 0
	for i, name := range names {
		if i > 0 && order(name) != order(names[i-1]) {
			first = r.LastBatch
		}
		switch {
		case target.Spec.Components[name].Program != nil:
			// REDHAWK components are launched and connected together, in the first batch.
		case r.Batched:
			batchReplicas(w, parts[name], first, sizes[name])
		default:
			batchReplicas(w, parts[name], first, len(parts[name]))
		}
	}
}

// batchReplicas spreads the parts of one component over batches from first on, so that at most size of
// them are out of service at a time. If that many are out already, the others go one by one.
func batchReplicas(w *state.Waveform, parts []string, first, size int) {
	r, from := w.Rollout, w.Current
	if r.Phase == state.RollingBack {
		from = r.Next
	}
	var serving, idle, added []string
	for _, part := range parts {
		switch in := w.InstanceOf(w.Target(), part); {
		case in.Goal != model.GoalFetch: // It is not replaced.
			if in.Status.State.Degraded() {
				size = max(1, size-1)
			}
		case from.Placement[part] == "":
			added = append(added, part)
		case w.InstanceOf(from, part).Serves():
			serving = append(serving, part)
		default:
			idle = append(idle, part)
		}
	}
	// Those that do not serve cost nothing to replace. A rollback brings them back before all else.
	for _, part := range idle {
		r.Batches[part] = first
		if r.Phase == state.RollingBack {
			r.Batches[part] = 0
		}
	}
	last, room := first, size-len(idle)
	for _, part := range serving {
		if room <= 0 {
			last, room = last+1, size
		}
		r.Batches[part] = last
		room--
	}
	// Added replicas come last, when those that shrink have made room for them.
	for _, part := range added {
		r.Batches[part] = last
	}
	r.LastBatch = max(r.LastBatch, last)
}

// reached reports whether the roll-out has got to the batch of an instance's part.
func reached(r *state.Rollout, in *state.Instance) bool { return r.Batches[in.Component] <= r.Batch }

// outlastsStart reports whether an obsolete instance runs on until its successor is up.
func outlastsStart(r *state.Rollout, in *state.Instance) bool {
	_, hasSuccessor := r.Batches[in.Component]
	return hasSuccessor && r.StartFirst[in.Component] && in.Serves()
}
