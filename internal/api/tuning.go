package api

import "encoding/json"

// Tuning sets properties of a running waveform, by name. A simple is given as
// text, and anything else as JSON.
type Tuning struct {
	Values map[string]string `json:"values"`
}

// Reading is the live value of a property.
type Reading struct {
	Component string          `json:"component"`
	ID        string          `json:"id"`
	Name      string          `json:"name,omitempty"`
	Mode      string          `json:"mode"`
	Value     json.RawMessage `json:"value"`
}

// Drift is a configured property that has another value now.
type Drift struct {
	Path  Path            `json:"path"`
	Value json.RawMessage `json:"value"`
}
