// Package tuner matches requests with the tuners of radios. A radio is an rh_radio, which one process
// holds at a time, or an rh_device, whose tuners are shared out one by one and take listeners.
package tuner

import "terraform-provider-rh/internal/api"

// Radio is an rh_radio or an rh_device, with what is held of it by those that are not being placed.
type Radio struct {
	Name, Node string
	// Device is set for an rh_device. One that is not a FRONTEND device has no Tuners.
	Device bool
	Args   string
	Tuners map[string]api.Tuner
	// Closed says why it takes no new users, as in "is unplugged". Those that hold it keep it.
	Closed string
	// Undecided says why its tuners are not known yet, as in "has not been probed yet".
	Undecided string
	Held      []Hold
}

// Hold is a grant with its holder, as in "scan/rx".
type Hold struct {
	Holder string
	api.TunerGrant
	// AllocationID is that of its api.DeviceUse.
	AllocationID string
}

// Request is one of a component's tuners, or with Uses a usesdevice.
type Request struct {
	// The ID of one of a component's tuners is its key, and it is always Collocated.
	api.DeviceUse
	Uses bool
	// Unsuitable says, for each device that the request's other properties rule out, why, as in "has no property rank".
	Unsuitable map[string]string
}
