package rollout

import (
	"encoding/json"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// ControlSpec returns the links and values of an instance in v, and leaves it started
// or stopped as it is. With another audit, configured values are checked again.
func ControlSpec(v *state.Version, in *state.Instance, audit string) state.ControlSpec {
	next := state.ControlSpec{Control: model.Control{Values: map[string]json.RawMessage{}, Started: in.Wanted != nil && in.Wanted.Started}}
	for _, p := range v.Properties(in.Component) {
		if p.Tunable && p.Value != nil {
			next.Values[p.ID] = p.Value
		}
	}
	if watched := v.Spec.Components[in.Component].Program.Watched; len(watched) > 0 {
		next.Audit, next.Audited = audit, watched
	}
	// As in REDHAWK, the last connection of the SAD is made first.
	for _, l := range slices.Backward(v.Spec.Assembly.Links) {
		if v.Spec.Assembly.MakerOf(l) == in.Component {
			next.Links = append(next.Links, l)
		}
	}
	return next
}

func (ctl *Controller) setControl(w *state.Waveform, in *state.Instance, next state.ControlSpec) {
	// One that was failing already is left alone, unless its values or connections change.
	if in.Wanted != nil && in.Excused && !in.Awaited {
		unaudited := next
		unaudited.Audit = in.Wanted.Audit
		if state.SameJSON(in.Wanted, unaudited) {
			return
		}
	}
	// If a peer has been replaced, the spec is the same but the node must connect anew.
	if in.Wanted == nil || !state.SameJSON(in.Wanted, next) || !in.Awaited && !ctl.HasAppliedControl(w, in) {
		in.Wanted = &next
		ctl.awaitChange(w, in)
	}
}

func (ctl *Controller) setStarted(w *state.Waveform, in *state.Instance, started bool) {
	if in.Wanted.Started != started {
		in.Wanted.Started, in.StartsInTurn = started, false
		ctl.awaitChange(w, in)
	}
}

// Control fills in the references that the instance's peers have now.
func (ctl *Controller) Control(w *state.Waveform, in *state.Instance) *model.Control {
	if in.Wanted == nil {
		return nil
	}
	control := in.Wanted.Control
	for _, l := range in.Wanted.Links {
		control.Wires = append(control.Wires, model.Wire{Key: l.Key, ID: l.ID, Uses: ctl.plug(w, in, l.Uses), Provides: ctl.plug(w, in, l.Provides)})
	}
	control.Version = state.KeyedHash(ctl.RevisionKey(), control)
	return &control
}

func (ctl *Controller) plug(w *state.Waveform, in *state.Instance, end api.End) model.Plug {
	if end.Request != "" {
		return ctl.requestPlug(w, in, end)
	}
	if end.IsService() {
		return ctl.servicePlug(in, end)
	}
	if end.Channel != "" {
		return model.Plug{Channel: end.Channel, Label: "the event channel " + end.Channel}
	}
	if end.Manager != "" {
		return model.Plug{Manager: end.Manager, Label: "the " + end.Manager}
	}
	if end.Reference != "" {
		label := end.Reference
		if strings.HasPrefix(label, "IOR:") {
			label = "the object given by IOR"
		}
		return model.Plug{Reference: end.Reference, Port: end.Port, Label: label}
	}
	label := end.Component
	if end.Waveform != "" {
		label = end.Waveform + "/" + end.Port
		w = ctl.Waveforms.Rows[end.Waveform]
		if w == nil || w.ExternalPort(end.Port).Component == "" {
			return model.Plug{Label: label, Gone: true}
		}
		end = w.ExternalPort(end.Port)
	}
	return atPeer(model.Plug{Port: end.Port, Label: label}, in, w.Live(end.Component))
}

// atPeer puts into a plug the reference of a peer of in. The peer is nil while it has no instance.
func atPeer(plug model.Plug, in, peer *state.Instance) model.Plug {
	if peer == nil {
		return plug
	}
	foreign := peer.Waveform != in.Waveform
	// The peer's reference would name this node's loopback, or the peer would be given one that names its own.
	if foreign && peer.Node != in.Node && (listensOnLoopback(in) || listensOnLoopback(peer)) {
		return model.Plug{Label: plug.Label, Gone: true, OutOfReach: true}
	}
	plug.Instance, plug.Reference, plug.Gone = peer.ID, peer.Status.IOR, foreign && peer.Status.State.Over()
	return plug
}

func listensOnLoopback(in *state.Instance) bool { return in.Launch != nil && in.Launch.Address == "" }

// HasAppliedControl reports whether the node has acted on the latest orders, with or
// without success.
func (ctl *Controller) HasAppliedControl(w *state.Waveform, in *state.Instance) bool {
	control := ctl.Control(w, in)
	return control != nil && in.Status.Applied == control.Version
}
