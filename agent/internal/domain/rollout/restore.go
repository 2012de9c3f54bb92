package rollout

import (
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// DropAfterRestore ends the roll-out that a backup holds, and gives no order. It may have ended either way since,
// so to go on, or back, could stop what should run or start it twice. The waveform keeps the version
// before, and the instances of any other become orphans. A destroy goes on, as it has only one outcome.
func (ctl *Controller) DropAfterRestore(w *state.Waveform) {
	if w.Rollout == nil || w.Rollout.Phase == state.Destroying {
		return
	}
	ctl.EmitDeployment(w, "was being changed when the backup was made, and is left as it runs")
	ctl.closeOperations(w.Rollout, &api.Problem{Message: "The domain was restored from a backup before this change had ended. Run plan again."}, nil)
	ctl.DropNextNodes(w.Rollout.Reprogramming)
	ctl.release(w, func(in *state.Instance) bool {
		return w.Current == nil || in.Ending || in.Reclaimed || in.Goal == model.GoalFetch
	})
	if w.Current == nil {
		ctl.Waveforms.Delete(w.Name)
		return
	}
	// Each part needs an instance on record. Those that are made here are marked as lost when their nodes report.
	for _, in := range w.Instances {
		in.Blame = state.Blame{}
	}
	w.Rollout = &state.Rollout{Phase: state.RollingBack}
	ctl.ensureInstances(w, w.Current)
	ctl.release(w, func(in *state.Instance) bool { return w.Current.Instances[in.Component] != in.ID })
	for _, in := range w.Instances {
		in.Blame = state.Blame{}
	}
	w.Rollout = nil
	ctl.Waveforms.Put(w.Name, w)
}
