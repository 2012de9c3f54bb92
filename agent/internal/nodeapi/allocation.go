package nodeapi

import "terraform-provider-rh/internal/api"

// AllocationRef names an allocation that a component has asked for by itself. The node picks its ID, so a request can be repeated.
type AllocationRef struct {
	Waveform string `json:"waveform"`
	Instance string `json:"instance"`
	ID       string `json:"id"`
}

// AllocationRequest asks the domain for one.
type AllocationRequest struct {
	AllocationRef
	// Restarts is that of the instance's status. The allocation is released when it rises.
	Restarts int        `json:"restarts"`
	Wants    []api.Want `json:"wants"`
	// References, unless empty, has the IORs of the only devices that will do. Except names those that have refused.
	References []string `json:"references,omitempty"`
	Except     []string `json:"except,omitempty"`
}

// AllocationAnswer is of an allocation that is held, unless it is Pending or has a Refusal.
type AllocationAnswer struct {
	// Radio names the device, and Reference is its IOR.
	Radio      string         `json:"radio"`
	Reference  string         `json:"reference,omitempty"`
	Properties []api.Property `json:"properties,omitempty"`
	Pending    bool           `json:"pending,omitempty"`
	Refusal    string         `json:"refusal,omitempty"`
}
