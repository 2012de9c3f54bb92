package model

import "terraform-provider-rh/internal/api"

// RadioFacts is what a node has found out about one of its rh_radios.
type RadioFacts struct {
	// Tuners are as they were last probed, and stay while the radio is absent or in use.
	Tuners map[string]api.Tuner `json:"tuners,omitempty"`
	// ProbeError says why there are no Tuners, if a probe has failed or cannot be made.
	ProbeError string `json:"probe_error,omitempty"`
	// Absent is set while the radio is known to be unplugged.
	Absent bool `json:"absent,omitempty"`
}
