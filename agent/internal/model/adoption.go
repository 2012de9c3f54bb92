package model

import "terraform-provider-rh/internal/api"

// Adoption has a node take over a process in place of launching one.
type Adoption struct {
	api.ProcessID
	Reference string `json:"reference,omitempty"`
	Started   bool   `json:"started,omitempty"`
	// Links are the keys of the connections that its old domain has made.
	Links []string `json:"links,omitempty"`
}
