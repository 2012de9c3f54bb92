package core

import (
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// REDHAWKObject is an application, a device or a service.
type REDHAWKObject struct {
	// ID and Name are the id of a SAD and the name of its waveform, or the identifier and the label of a Device.
	ID, Name string
	// Device is nil for an application, and only an application is ever Started.
	Device  *api.Device
	Started bool
}

// REDHAWKObjects lists, in no order, the waveforms with a SAD that have been created, and the devices and services that have registered.
func (c *Core) REDHAWKObjects() (objects []REDHAWKObject) {
	for _, w := range c.State.Waveforms.Rows {
		if w.Current == nil || w.Current.Spec.Assembly == nil {
			continue
		}
		spec := w.Current.Spec
		if spec.Kind() == api.KindWaveform {
			objects = append(objects, applicationOf(spec))
		}
		for name, device := range spec.Devices() {
			if in := w.Live(name); in != nil && in.Status.IOR != "" {
				objects = append(objects, REDHAWKObject{ID: in.Launch.ID, Name: in.Launch.NameBinding, Device: &device})
			}
		}
	}
	return objects
}

func applicationOf(spec api.WaveformSpec) REDHAWKObject {
	return REDHAWKObject{ID: spec.Assembly.ID, Name: spec.Name, Started: spec.IsStarted()}
}

// Crash is the abnormal end of a component of a SAD.
type Crash struct {
	Application REDHAWKObject
	// ComponentID is that of the SAD's instantiation.
	ComponentID, Node string
}

// Crash returns the one that the event with a sequence number tells of, if it does.
func (c *Core) Crash(sequence uint64) (_ Crash, found bool) {
	event := c.State.Events.Rows[state.EventKey(sequence)]
	if event == nil || event.Kind != api.EventAbnormalTermination {
		return Crash{}, false
	}
	w, in := c.State.InstanceOn(event.Node, event.Waveform, event.ComponentID)
	if in == nil || in.Launch == nil || w.Current == nil || w.Current.Spec.Assembly == nil || w.Current.Spec.Kind() != api.KindWaveform {
		return Crash{}, false
	}
	return Crash{Application: applicationOf(w.Current.Spec), ComponentID: in.Launch.ID, Node: event.Node}, true
}
