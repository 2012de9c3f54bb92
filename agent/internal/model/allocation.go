package model

import "terraform-provider-rh/internal/api"

// Allocation is one call of allocateCapacity that an instance is to keep in force. A device
// does that for the allocations on itself, and a component for those on a device outside the domain.
type Allocation struct {
	// Key changes with the rest, so a changed allocation is released and made anew.
	Key      string `json:"key"`
	Waveform string `json:"waveform"`
	// Device is the reference of a device outside the domain, or empty for the instance itself.
	Device string `json:"device,omitempty"`
	// Properties is nil for one that is only to be left as it is.
	Properties []api.Property `json:"properties,omitempty"`
	// TunerID is its id in a FRONTEND device's status, if it is for a tuner.
	TunerID string `json:"tuner_id,omitempty"`
	Listens bool   `json:"listens,omitempty"`
}

// AllocationReport is what an instance knows of the devices that it allocates on.
type AllocationReport struct {
	// Tuners has the latest frontend_tuner_status of each, by Allocation.Device.
	Tuners map[string][]api.TunerStatus `json:"tuners,omitempty"`
	// Allocations has, by key, all that it holds, may hold or has been refused.
	Allocations map[string]AllocationStatus `json:"allocations,omitempty"`
}

// AllocationStatus has neither a Serial nor a Refusal until the device has answered.
type AllocationStatus struct {
	Waveform string `json:"waveform"`
	TunerID  string `json:"tuner_id,omitempty"`
	// Serial is set while the allocation is held, and is another each time that it is made.
	Serial int64 `json:"serial,omitempty"`
	// Refusal says why it is not held.
	Refusal string `json:"refusal,omitempty"`
}
