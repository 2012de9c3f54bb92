package rollout

import (
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// mayAbandon reports whether a roll-out may go on although the instance's node cannot confirm its end.
func (ctl *Controller) mayAbandon(w *state.Waveform, in *state.Instance) bool {
	s := ctl.NodeInfo(in.Node)
	if !s.Down() || !ctl.Liveness.HasListened() {
		return false
	}
	if target := w.Target(); target != nil && in.MayRun() {
		return s.MayBeReplaced(&target.Spec)
	}
	return true
}

// abandon leaves an instance to its tombstone, which the node will find when it returns.
func (ctl *Controller) abandon(w *state.Waveform, in *state.Instance) {
	w.Remove(in)
	ctl.Waveforms.Put(w.Name, w)
	if in.MayRun() {
		w.Rollout.Abandoned = append(w.Rollout.Abandoned, in.String())
		ctl.Tombstones.Put(in.ID, &state.Tombstone{Node: in.Node, Waveform: w.Name, Abandoned: true, Destroyed: w.Target() == nil && !ctl.NodeInfo(in.Node).Fenced()})
	}
}

// TakeFence records that a user has fenced a node, in the tombstones there. They may outlast the rh_node.
func (ctl *Controller) TakeFence(node string) {
	for id := range api.Sorted(ctl.AbandonedOn[node]) {
		ctl.Tombstones.Change(id, func(t *state.Tombstone) { t.Destroyed = false })
	}
}
