package rollout

import (
	"encoding/json"

	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// EncodeRecoveryInfo returns the state.RecoveryInfo of a part of v.
func EncodeRecoveryInfo(v *state.Version, w *state.Waveform, part, revision string, ports []api.PortVariable) json.RawMessage {
	k := state.RecoveryInfo{WaveformID: w.Ref.ID, Revision: revision, Holding: v.Holdings[part], Listeners: map[string]state.Listener{}, Requeued: v.Requeued[api.ComponentName(part)]}
	k.Job, k.Demand = new(v.Spec.Component(part).Job), v.DemandOf(part)
	k.Summarized, k.IsDevice = schedule.IsSummarized(v, part), v.Spec.Kind() == api.KindDevice
	for _, port := range ports {
		if port.Listens {
			k.Listeners[port.Stream] = v.Listeners[port.Stream]
		}
	}
	if c, chosen := v.Choices[part]; chosen {
		k.Choice = &c
	}
	if from, inherits := v.Inherited[part]; inherits {
		k.Inherited = &from
	}
	return state.Encode(k)
}

// reclaim makes orphans instances of a roll-out, which then keeps those that match its version.
func (ctl *Controller) reclaim(w *state.Waveform, orphans []state.Orphan) {
	w.Rollout.Reclaimed = map[string]string{}
	for _, o := range orphans {
		in := &state.Instance{Node: o.Node, Revision: o.Revision, Holding: o.Holding, Reclaimed: true, Unassigned: true}
		in.ID, in.Waveform, in.Component, in.Goal = o.ID, w.Name, o.Component, o.Reached()
		w.Add(in)
		ctl.SetStatus(in, o.InstanceStatus)
		if !ctl.IsSecondCopy(o) {
			w.Rollout.Reclaimed[in.Component] = in.ID
		}
	}
}

// releaseReclaimed is for a rollback. What was taken up runs on as it was found, and the version on record,
// which is older, does not start those parts. An orphan that was not kept, or does not run, gives way to that version.
func (ctl *Controller) releaseReclaimed(w *state.Waveform) {
	ctl.release(w, func(in *state.Instance) bool {
		switch v := w.Current; {
		case !in.Reclaimed || in.Ending:
			return false
		case v == nil || v.Instances[in.Component] == "" || v.Lost[in.Component]:
			return true
		case in.MayRun() && w.Rollout.Reclaimed[in.Component] == in.ID:
			v.Lose(in.Component)
			return true
		}
		return false
	})
}

// loseSupersededParts is for a rollback after a restore. It keeps the rollback from launching anew a part
// whose successor runs unmanaged, or may run on a node that has yet to report.
func (ctl *Controller) loseSupersededParts(w *state.Waveform) {
	unmanaged := map[string]bool{}
	for _, o := range ctl.OrphansOf(w.Name) {
		unmanaged[o.Component] = unmanaged[o.Component] || o.Runs()
	}
	for part, node := range w.Current.Placement {
		in := w.InstanceOf(w.Current, part)
		if (in == nil || in.Ending) && (unmanaged[part] || ctl.Unheard[node]) {
			w.Current.Lose(part)
		}
	}
}

// release forgets the instances that pick returns true for, and leaves them on their nodes as orphans.
func (ctl *Controller) release(w *state.Waveform, pick func(*state.Instance) bool) {
	for _, in := range w.InOrder() {
		if pick(in) {
			w.Remove(in)
			ctl.DropStatus(in.Node, in.ID)
		}
	}
}
