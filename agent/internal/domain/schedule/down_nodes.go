package schedule

import (
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// checkNoStaleCopy refuses to create what was removed while a node was down, and may still run there.
func (v *View) checkNoStaleCopy(spec *api.WaveformSpec) *api.Error {
	for node, ids := range api.Sorted(v.sch.AbandonedOn) {
		for id := range ids {
			if t, s := v.sch.Tombstones.Rows[id], v.NodeInfo(node); t.Waveform == spec.Name && t.Destroyed && !s.MayBeReplaced(spec) {
				outlook := "That node is back, and is ending it."
				if s.Down() {
					outlook = state.FenceAdvice(node)
				}
				err := api.Errorf(api.CodeExists, "%s was destroyed or rolled back while %s was down, and may still run there. %s", spec.Kind().Subject(spec.Name), node, outlook).At("name")
				err.Retryable = !s.Down()
				return err
			}
		}
	}
	return nil
}

// Unstoppable refuses a change to spec that would first have to end an instance on a node which is down.
// keeps picks the instances that the change leaves alone.
func (v *View) Unstoppable(w *state.Waveform, spec *api.WaveformSpec, keeps func(*state.Instance) bool) *api.Error {
	for _, in := range w.InOrder() {
		if in.Status.State == api.StateNodeDown && in.MayRun() && !v.NodeInfo(in.Node).MayBeReplaced(spec) && !keeps(in) {
			return api.Errorf(api.CodeNotReady, "This change has to stop %s first, and that node is down. %s", in, state.FenceAdvice(in.Node))
		}
	}
	return nil
}
