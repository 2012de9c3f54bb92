package api

import (
	"encoding/json"
	"slices"
)

// DeviceSpec is an rh_device as its user writes it: a REDHAWK device or service, or all those of a DCD.
//
// The domain never sees one. The provider reads its files into a WaveformSpec that is tied to the node
// and whose Assembly has Devices, so it is planned, rolled out and supervised as a waveform is.
type DeviceSpec struct {
	Name    string  `json:"name"`
	Node    string  `json:"node"`
	SPDFile *string `json:"spd_file,omitempty"`
	DCDFile *string `json:"dcd_file,omitempty"`
	// Label, Identifier and Parent go with SPDFile. A DCD has its own.
	Label      *string `json:"label,omitempty"`
	Identifier *string `json:"identifier,omitempty"`
	Parent     *string `json:"parent,omitempty"`
	Started    *bool   `json:"started,omitempty"`
	SettleTime *string `json:"settle_time,omitempty"`
	// Properties has values by property, or beside DCDFile objects of those by instance.
	Properties map[string]json.RawMessage `json:"properties,omitzero"`
	// OperatorProperties has names of properties, which beside DCDFile are written "instance.property".
	OperatorProperties []string              `json:"operator_properties,omitzero"`
	Connections        map[string]Connection `json:"connections,omitzero"`
	Bindings           map[string]string     `json:"bindings,omitzero"`
	Skip               []string              `json:"skip,omitzero"`
	AllowEnvLoss       *bool                 `json:"allow_env_loss,omitempty"`
	// Tuners hides the Component's, as a device offers tuners and asks for none.
	Tuners []DeviceTuner `json:"tuners,omitzero"`
	// Component has the settings of each of its processes.
	Component
}

// DeviceTuner is a tuner that a user declares for a FRONTEND device. Device says which, beside a DCD.
type DeviceTuner struct {
	Device *string `json:"device,omitempty"`
	Tuner
}

// Device is what makes a REDHAWK component a device or a service. Its Program has its
// identifier as ID, and its label or the service's name as NameBinding.
type Device struct {
	Service bool `json:"service,omitempty"`
	// Label is its Program's NameBinding, for the plans that keep no Program.
	Label string `json:"label,omitempty"`
	// Interfaces are the repository ids that its SCD says it supports, inherited ones included.
	Interfaces []string `json:"interfaces,omitempty"`
	// Allocations are its properties of the kind allocation.
	Allocations []AllocationProperty `json:"allocations,omitempty"`
	// Tuners are those that were declared for it, in the order of its status.
	Tuners []Tuner `json:"tuners,omitempty"`
	// Parent is the composite device that it is a part of.
	Parent End `json:"parent,omitzero"`
}

// Supports reports whether it has the interface with a repository id.
func (d Device) Supports(repositoryID string) bool {
	return slices.Contains(d.Interfaces, repositoryID)
}

// AllocationProperty is a property that a usesdevice can ask for. Its Value is the PRF's, the DCD's or the user's.
type AllocationProperty struct {
	Property
	// Action is eq, ne, gt, ge, lt or le with the device's value on the left, or external if the device itself decides.
	Action string `json:"action"`
}

// Devices returns the devices and services by component. Only the spec of an rh_device has any, and it has nothing else.
func (s WaveformSpec) Devices() map[string]Device {
	if s.Assembly == nil {
		return nil
	}
	return s.Assembly.Devices
}

// Kind returns that of the resource which the user wrote: KindDevice or KindWaveform.
func (s WaveformSpec) Kind() Kind {
	if len(s.Devices()) > 0 {
		return KindDevice
	}
	return KindWaveform
}

// DeviceEnd returns the End by which others reach a port of one of its devices, or with no port the device itself.
// All of these are external ports. Where there are several devices, a port's name has its device's before it.
func (s WaveformSpec) DeviceEnd(component, port string) End {
	switch {
	case port == "":
		port = component
	case len(s.Devices()) > 1:
		port = component + "." + port
	}
	return End{Waveform: s.Name, Port: port}
}

// Ancestors returns the composite devices of the same spec that a device is a part of, its parent first.
func (s WaveformSpec) Ancestors(component string) (ancestors []string) {
	devices := s.Devices()
	for name := devices[component].Parent.Component; name != "" && !slices.Contains(ancestors, name); name = devices[name].Parent.Component {
		ancestors = append(ancestors, name)
	}
	return ancestors
}

// checkDevices holds what the provider made of an rh_device to what the domain and the nodes rely on.
func (s WaveformSpec) checkDevices(c *checker) {
	if s.Kind() == KindDevice && (len(s.Nodes) != 1 || len(s.Devices()) != len(s.Components)) {
		c.fail(Path{"nodes"}, "devices need exactly one node, and no other component beside them")
	}
	for name, d := range Sorted(s.Devices()) {
		_, hasParent := s.Devices()[d.Parent.Component]
		if !s.Components[name].SpeaksCORBA() || d.Parent.Component != "" && !hasParent || slices.Contains(s.Ancestors(name), name) {
			c.fail(Path{"sad_file"}, "the device %.80q is no REDHAWK component that registers, or its parent is no other device", name)
		}
		if c.atMost(Path{"tuners"}, len(d.Tuners), MaxTuners, "tuners") {
			for _, t := range d.Tuners {
				t.check(c, Path{"tuners"})
			}
		}
	}
}
