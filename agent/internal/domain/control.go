package domain

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
)

// wanted is an api.Control whose wires still name their ends.
type wanted struct {
	api.Control
	Links []api.Link `json:"links,omitempty"`
}

// wanted returns the links and values of an instance in v, and leaves it started
// or stopped as it is. With another audit, configured values are checked again.
func (v *version) wanted(in *instance, audit string) wanted {
	next := wanted{Control: api.Control{Values: map[string]json.RawMessage{}, Started: in.Wanted != nil && in.Wanted.Started}}
	for _, p := range v.properties(in.Component) {
		if p.Tunable && p.Value != nil {
			next.Values[p.ID] = p.Value
		}
	}
	if watched := v.Spec.Components[in.Component].Program.Watched; len(watched) > 0 {
		next.Audit, next.Audited = audit, watched
	}
	// As in REDHAWK, the last connection of the SAD is made first.
	for _, l := range slices.Backward(v.Spec.Assembly.Links) {
		if cmp.Or(l.Uses.Component, l.Provides.Component, v.Spec.Assembly.Controller) == in.Component {
			next.Links = append(next.Links, l)
		}
	}
	return next
}

func (d *Core) want(w *waveform, in *instance, next wanted) {
	// One whose peer has been replaced has the same orders, and yet has work to do.
	if in.Wanted == nil || !sameJSON(in.Wanted, next) || !in.Awaited && !d.underControl(w, in) {
		in.Wanted = &next
		d.expect(w, in)
	}
}

func (d *Core) setStarted(w *waveform, in *instance, started bool) {
	if in.Wanted.Started != started {
		in.Wanted.Started = started
		d.expect(w, in)
	}
}

// control fills in the references that the instance's peers have now.
func (d *Core) control(w *waveform, in *instance) *api.Control {
	if in.Wanted == nil {
		return nil
	}
	control := in.Wanted.Control
	for _, l := range in.Wanted.Links {
		control.Wires = append(control.Wires, api.Wire{Key: l.Key, ID: l.ID, Uses: d.plug(w, l.Uses), Provides: d.plug(w, l.Provides)})
	}
	control.Version = keyedHash(d.revisionKey(), control)
	return &control
}

func (d *Core) plug(w *waveform, end api.End) api.Plug {
	if end.Reference != "" {
		label := end.Reference
		if strings.HasPrefix(label, "IOR:") {
			label = "the object given by IOR"
		}
		return api.Plug{Reference: end.Reference, Port: end.Port, Label: label}
	}
	label, foreign := end.Component, end.Waveform != ""
	if foreign {
		label = end.Waveform + "/" + end.Port
		if w = d.waveforms.rows[end.Waveform]; w == nil || w.externalPort(end.Port).Component == "" {
			return api.Plug{Label: label, Gone: true}
		}
		end = w.externalPort(end.Port)
	}
	plug := api.Plug{Port: end.Port, Label: label}
	if peer := w.live(end.Component); peer != nil {
		plug.Instance, plug.Reference, plug.Gone = peer.ID, peer.Status.IOR, foreign && peer.Status.State.Over()
	}
	return plug
}

func (w *waveform) externalPort(name string) (end api.End) {
	for _, v := range w.versions() {
		if port, exists := api.Value(v.Spec.Assembly, api.Assembly{}).Ports[name]; exists {
			end = port
		}
	}
	return end
}

// live returns the instance of a component that has been launched and is not ending.
func (w *waveform) live(component string) (found *instance) {
	for _, v := range w.versions() {
		if in := w.Instances[v.Instances[component]]; in != nil && !in.Ending && in.Goal == api.GoalRun {
			found = in
		}
	}
	return found
}

// underControl reports whether the node has acted on the latest orders, with or
// without success.
func (d *Core) underControl(w *waveform, in *instance) bool {
	control := d.control(w, in)
	return control != nil && in.Status.Applied == control.Version
}

// beyondControl reports whether there is no use in waiting for the instance to obey.
func (in *instance) beyondControl() bool {
	return in.Status.State.Over() || in.Status.State.Degraded() && !in.Status.State.Disobedient()
}
