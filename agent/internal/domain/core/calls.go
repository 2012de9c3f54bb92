package core

import (
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// Callee returns the node and the id of the instance that answers calls for a component.
func (c *Core) Callee(waveform, component string) (node, instance string, err error) {
	w := c.State.Waveforms.Rows[waveform]
	if w == nil || w.Current == nil {
		return "", "", api.Errorf(api.CodeNotFound, "the domain has no waveform named %.80q", waveform)
	}
	spec, exists := w.Current.Spec.Components[api.ComponentName(component)]
	in := w.Live(component)
	switch {
	case !exists:
		return "", "", api.Errorf(api.CodeNotFound, "%s %s has no component %.80q; it has %s", w.Kind(), waveform, component, state.JoinKeys(w.Current.Spec.Components))
	case !spec.SpeaksCORBA():
		return "", "", api.Errorf(api.CodeInvalid, "%.80s is a plain program, and only a REDHAWK component can be called", component)
	case in == nil || in.Status.IOR == "":
		return "", "", api.Errorf(api.CodeNotReady, "%.80s is not running; see rh-agent status", component).ForNow()
	}
	return in.Node, in.ID, nil
}

// NoteLogLevel leaves an event that says who has changed a component's log level.
func (c *Core) NoteLogLevel(waveform, component string) {
	c.State.EmitResourceChange(c.State.Actor, api.KindWaveform, waveform, "has had the log level of "+component+" set")
}
