package api

import (
	"encoding/json"
	"slices"
	"strings"
)

// UsesDevice is what a user changes in one usesdevice of a SAD or an SPD.
type UsesDevice struct {
	CenterFrequency *float64 `json:"center_frequency,omitempty"`
	SampleRate      *float64 `json:"sample_rate,omitempty"`
	Bandwidth       *float64 `json:"bandwidth,omitempty"`
	// Properties has values by the id of a simple or of a struct's field, written as in the XML.
	Properties map[string]string `json:"properties,omitzero"`
	// AllocationID is used as it stands, without the waveform's name.
	AllocationID *string `json:"allocation_id,omitempty"`
	Radio        *string `json:"radio,omitempty"`
	// Allocate and SPDFile are for a device that is given by bindings.
	Allocate *bool   `json:"allocate,omitempty"`
	SPDFile  *string `json:"spd_file,omitempty"`
}

// Want is one property that a usesdevice asks for. Only a device's PRF gives it a type, so its
// Value is a string, an array of strings, an object of those by field, or an array of such objects.
type Want struct {
	ID    string          `json:"id"`
	Value json.RawMessage `json:"value"`
}

// BoundUse is a usesdevice that is allocated on a device outside the domain.
type BoundUse struct {
	// Key is as RequestKey makes it. The node of Component makes the calls.
	Key       string `json:"key"`
	Component string `json:"component"`
	Reference string `json:"reference"`
	// Properties are those for allocateCapacity.
	Properties []Property `json:"properties,omitempty"`
}

// RequestKey names a usesdevice, or an entry of a part's tuners, within its waveform.
func RequestKey(part string, use DeviceUse) string {
	if use.OfAssembly {
		return use.ID
	}
	return part + "." + use.ID
}

// QualifiedID makes the id of an allocation or a connection unique among the waveforms that share a device.
func QualifiedID(id, waveform string) string { return id + "@" + waveform }

// Use returns the usesdevice with an id, or the zero DeviceUse.
func (n Needs) Use(id string) DeviceUse {
	if i := slices.IndexFunc(n.Uses, func(use DeviceUse) bool { return use.ID == id }); i >= 0 {
		return n.Uses[i]
	}
	return DeviceUse{}
}

// UsesDecidingPaths returns the further attributes that decide placement because of the waveform's usesdevices.
func (s WaveformSpec) UsesDecidingPaths() (paths Paths) {
	for _, c := range s.Components {
		for _, use := range c.Uses {
			paths = append(paths, Path{"uses_devices"}, Path{"bindings"}, Path{"skip"})
			if use.Calculated {
				paths = append(paths, Path{"properties"}, Path{"external_properties"})
			}
		}
	}
	return paths
}

// TunerStatus is one entry of a FRONTEND device's frontend_tuner_status.
type TunerStatus struct {
	Tuner
	TunerSettings
	// AllocationIDs has the controller's first, and then the listeners'.
	AllocationIDs []string `json:"allocation_ids,omitempty"`
}

// HolderOf returns the component that has the request with a RequestKey, or "". One for a bound device has none.
func (s WaveformSpec) HolderOf(key string) string {
	if key == "" {
		return ""
	}
	for name, c := range Sorted(s.Components) {
		tuner, ofComponent := strings.CutPrefix(key, name+".")
		_, isTuner := c.Tuners[tuner]
		if ofComponent && isTuner || slices.ContainsFunc(c.Uses, func(use DeviceUse) bool { return RequestKey(name, use) == key }) {
			return name
		}
	}
	return ""
}
