package nodeapi

import (
	"time"

	"terraform-provider-rh/internal/api"
)

// RadioSearchTime is how long a node may take to list its radios.
const RadioSearchTime = 12 * time.Second

// Hardware is what a node is to look for. It reports what it finds in its facts.
type Hardware struct {
	// DevicePaths are those of its resource providers.
	DevicePaths []string `json:"device_paths,omitempty"`
	// Radios are its rh_radios. It probes those that have no tuners.
	Radios []api.RadioSpec `json:"radios,omitempty"`
	// RadioEnv is the node's env, for SoapySDR.
	RadioEnv map[string]string `json:"radio_env,omitempty"`
}
