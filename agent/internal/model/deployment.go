package model

import (
	"time"

	"terraform-provider-rh/internal/api"
)

// Deployment is a waveform with REDHAWK components, or an rh_device, as rh-agent attach shows it to REDHAWK's tools.
type Deployment struct {
	Name string  `json:"name"`
	Ref  api.Ref `json:"ref"`
	Application
	// SADFile is the attribute sad_file.
	SADFile string `json:"sad_file,omitempty"`
	// StopTimeout is that of the assembly controller.
	StopTimeout time.Duration `json:"stop_timeout"`
	// Controller, Links, Ports and Properties are as in api.Assembly.
	Controller string                     `json:"controller,omitempty"`
	Links      []api.Link                 `json:"links,omitempty"`
	Ports      map[string]api.End         `json:"ports,omitempty"`
	Properties map[string]api.PropertyRef `json:"properties,omitempty"`
	Components map[string]Deployed        `json:"components"`
}

// Deployed is a component of a Deployment that speaks CORBA.
type Deployed struct {
	Member
	// Properties lack their values.
	Properties []api.Property `json:"properties,omitempty"`
	// Device is set for a device or a service.
	Device *api.Device `json:"device,omitempty"`
}

// IsApplication reports whether it is a waveform, and no rh_device.
func (d Deployment) IsApplication() bool {
	for _, c := range d.Components {
		if c.Device != nil {
			return false
		}
	}
	return true
}
