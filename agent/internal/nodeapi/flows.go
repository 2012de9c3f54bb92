package nodeapi

import (
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// FlowProbe asks a node to measure one end of a TCP or UDP connection, or both ends of a CORBA one.
type FlowProbe struct {
	// Instance is the one that dials, or that has made the CORBA connection. It is empty for an end that listens.
	Instance string          `json:"instance,omitempty"`
	End      model.SocketEnd `json:"end,omitzero"`
	// Wire is the key of a CORBA connection, in place of End.
	Wire string `json:"wire,omitempty"`
}

// SocketReading is what one socket has carried. For a CORBA connection, Local is the sender.
type SocketReading struct {
	Local  string `json:"local,omitempty"`
	Remote string `json:"remote,omitempty"`
	api.FlowReading
}
