package assembly

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// override lays the user's values over those of a request.
func (a *assembler) override(r *request) {
	r.writtenID = a.tunerUse(r).AllocationID
	for id, text := range api.Sorted(r.given.Properties) {
		if !setWant(r.use.Wants, id, text) {
			value, _ := json.Marshal(text) // A string always can be.
			r.use.Wants = append(r.use.Wants, api.Want{ID: id, Value: value})
		}
	}
	for name, hertz := range api.Sorted(map[string]*float64{"center_frequency": r.given.CenterFrequency, "sample_rate": r.given.SampleRate, "bandwidth": r.given.Bandwidth}) {
		switch {
		case hertz == nil:
		case *hertz < 0 || *hertz > api.MaxHertz:
			a.fail(r.at.To(name), "%v is not a number of hertz from 0 to %g, such as 101.1e6", *hertz, api.MaxHertz)
		case !setWant(r.use.Wants, property.TunerAllocationID+"::"+name, strconv.FormatFloat(*hertz, 'f', -1, 64)):
			a.fail(r.at.To(name), "the usesdevice has no %s", property.TunerAllocationID)
		}
	}
}

// setWant changes the simple or the field with an id, and reports whether there is one.
// A field that the request leaves out is known by its id, if that begins with its struct's.
func setWant(wants []api.Want, id, text string) (found bool) {
	value, _ := json.Marshal(text) // A string always can be.
	for i, want := range wants {
		fields := property.Fields(want.Value)
		switch {
		case want.ID == id:
			wants[i].Value, found = value, true
		case fields[id] != nil || strings.HasPrefix(id, want.ID+"::"):
			fields[id] = value
			wants[i].Value, found = property.Encode(fields), true
		}
	}
	return found
}

// tunerUse returns what a request asks of a tuner.
func (a *assembler) tunerUse(r *request) api.DeviceUse {
	frontend := slices.DeleteFunc(slices.Clone(r.use.Wants), func(w api.Want) bool {
		return w.ID != property.TunerAllocationID && w.ID != property.ListenerAllocationID
	})
	typed, err := property.Match(frontend, property.FrontendAllocations())
	switch {
	case a.Problems != nil || a.unknown.Touch(r.at):
	case err != nil:
		a.fail(api.Path{"sad_file"}, "%s:%d: a FRONTEND device %v", r.File, r.Line, err)
	case len(typed) > 1:
		a.fail(api.Path{"sad_file"}, "%s:%d: the usesdevice %q asks for %d tuners. Give each a usesdevice of its own", r.File, r.Line, r.ID, len(typed))
	}
	return property.TunerUse(typed)
}

// nameAllocations puts the waveform's name into the ids of its tuners, so that one SAD can run twice on a device.
func (a *assembler) nameAllocations() {
	owners := map[string]string{}
	for _, r := range a.requests {
		tuner := a.tunerUse(r)
		if tuner.Tuner == nil {
			if r.given.AllocationID != nil {
				a.fail(r.at.To("allocation_id"), "the usesdevice asks for no tuner")
			}
			continue
		}
		name := cmp.Or(tuner.AllocationID, r.ID)
		if r.Component != "" {
			name = r.holder + "." + name // Two components may have the same SPD.
		}
		id := api.Value(r.given.AllocationID, api.QualifiedID(name, a.spec.Name))
		switch {
		case id == "" || strings.Contains(id, ","):
			a.fail(r.at, "%.80q cannot be an allocation id: a device lists those with commas between them", id)
		case owners[id] != "":
			a.fail(r.at, "%s has the allocation id %.80q too", owners[id], id)
		}
		r.use.Tuner, r.use.AllocationID, r.use.ListensTo = tuner.Tuner, id, tuner.ListensTo
		r.use.Tuner.Radio, owners[id] = r.given.Radio, r.key
		setWant(r.use.Wants, property.ControllerIDField, id)
		setWant(r.use.Wants, property.ListenerIDField, id)
	}
	for _, r := range a.requests {
		if controller := a.controllerOf(r); controller != nil {
			r.use.ListensTo = controller.use.AllocationID
			setWant(r.use.Wants, property.ExistingIDField, r.use.ListensTo)
		}
	}
}

// controllerOf returns the request of this waveform that a listener names, or nil. It prefers
// the listener's own component, since all instances of one SPD have the same ids.
func (a *assembler) controllerOf(listener *request) (controller *request) {
	for _, r := range a.requests {
		named := r != listener && r.writtenID != "" && r.writtenID == listener.use.ListensTo
		if named && (controller == nil || r.Component == listener.Component) {
			controller = r
		}
	}
	return controller
}
