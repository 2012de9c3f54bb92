package nodeapi

import "terraform-provider-rh/internal/api"

// Stream asks a node to open its end of a stream with a user. The field that is set says what it will carry.
type Stream struct {
	Tap *InstanceTap `json:"tap,omitempty"`
}

// InstanceTap is a user's tap, with the instance that its component is.
type InstanceTap struct {
	Instance string `json:"instance"`
	api.Tap
}
