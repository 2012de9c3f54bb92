package domain

import (
	"fmt"

	"terraform-provider-rh/internal/api"
)

// safeToPass reports whether a part may be started elsewhere although its node cannot
// confirm its end: the user has said that the node is off, or has chosen the risk.
func (s *site) safeToPass(spec *api.WaveformSpec) bool {
	return s.agent == nil || s.fenced() || spec != nil && spec.Replaces() && s.lost()
}

// mayAbandon reports whether a roll-out goes on without word of an instance's end.
func (d *Core) mayAbandon(w *waveform, in *instance) bool {
	s := d.site(in.Node)
	if !s.down() || !d.hasListened() {
		return false
	}
	if target := w.target(); target != nil && in.mayRun() {
		return s.safeToPass(&target.Spec)
	}
	return true
}

func (in *instance) mayRun() bool { return in.Goal == api.GoalRun && !in.Status.State.Over() }

// abandon leaves an instance to its tombstone, which the node will find when it returns.
func (d *Core) abandon(w *waveform, in *instance) {
	w.remove(in)
	d.waveforms.put(w.Name, w)
	if in.mayRun() {
		w.Rollout.Abandoned = append(w.Rollout.Abandoned, in.String())
		d.tombstones.put(in.ID, &tombstone{Node: in.Node, Waveform: w.Name, Abandoned: true, Destroyed: w.Rollout.Phase == Destroying && !d.site(in.Node).fenced()})
	}
}

// blockedBy returns a node that is down and whose word a roll-out waits for, or "".
func (w *waveform) blockedBy() string {
	for _, in := range w.inOrder() {
		if in.Ending && in.Status.State == api.StateNodeDown {
			return in.Node
		}
	}
	return ""
}

// takeFence remembers the user's word for as long as it matters, which may be past the rh_node.
func (d *Core) takeFence(node string) {
	for id := range api.Sorted(d.abandonedOn[node]) {
		d.tombstones.change(id, func(t *tombstone) { t.Destroyed = false })
	}
}

func fenceAdvice(node string) string {
	return fmt.Sprintf("%s may only be cut off. Bring it back, or make sure that it is off and set fenced = true on its rh_node. If it is gone for good, run rh-agent forget.", node)
}

// checkNoStaleCopy refuses to create what was destroyed while a node was down, and may still run there.
func (v *view) checkNoStaleCopy(spec *api.WaveformSpec) *api.Error {
	for node, ids := range api.Sorted(v.d.abandonedOn) {
		for id := range ids {
			if t, s := v.d.tombstones.rows[id], v.site(node); t.Waveform == spec.Name && t.Destroyed && !s.safeToPass(spec) {
				outlook := "That node is back, and is ending it."
				if s.down() {
					outlook = fenceAdvice(node)
				}
				err := api.Errorf(api.CodeExists, "Waveform %s was destroyed while %s was down, and may still run there. %s", spec.Name, node, outlook).At("name")
				err.Passing = !s.down()
				return err
			}
		}
	}
	return nil
}

// unstoppable tells of an instance on a node that is down, which a change to spec would
// have to end first and cannot.
func (v *view) unstoppable(w *waveform, spec *api.WaveformSpec, keeps func(*instance) bool) *api.Error {
	for _, in := range w.inOrder() {
		if in.Status.State == api.StateNodeDown && in.mayRun() && !v.site(in.Node).safeToPass(spec) && !keeps(in) {
			return api.Errorf(api.CodeNotReady, "This change has to stop %s first, and that node is down. %s", in, fenceAdvice(in.Node))
		}
	}
	return nil
}
