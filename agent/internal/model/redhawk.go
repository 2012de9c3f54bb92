package model

import (
	"encoding/json"

	"terraform-provider-rh/internal/api"
)

// Launch says how a node is to run a REDHAWK component, with the build that was chosen for it.
type Launch struct {
	api.Program
	Code api.Code `json:"code"`
	// Address is the host that its ORB listens on, or empty for loopback.
	Address string `json:"address,omitempty"`
	NIC     string `json:"nic,omitempty"`
	// IsHost is set for a ComponentHost. Host is the instance of one that loads this.
	IsHost bool   `json:"is_host,omitempty"`
	Host   string `json:"host,omitempty"`
	// Device is set for a device or a service.
	Device *Device `json:"device,omitempty"`
}

// Device is what a node needs to know of an api.Device. A change to it is a restart, so its JSON must not change.
type Device struct {
	Service bool    `json:"service,omitempty"`
	Parent  api.End `json:"parent,omitzero"`
}

// IsDevice reports whether the instance is a device or a service.
func (a Assignment) IsDevice() bool { return a.Launch != nil && a.Launch.Device != nil }

// Parent returns the composite device that the instance is a part of, or the zero End.
func (a Assignment) Parent() api.End {
	if !a.IsDevice() {
		return api.End{}
	}
	return a.Launch.Device.Parent
}

// Control is the state that a node keeps a REDHAWK component in, through
// restarts too. Until it has one, the component is only initialized.
type Control struct {
	// Version changes with the rest. The node reports it when it has acted on it.
	Version string `json:"version"`
	Wires   []Wire `json:"wires,omitempty"`
	// Values are those of the tunable properties, by id.
	Values map[string]json.RawMessage `json:"values,omitempty"`
	// Whenever Audit changes, the Audited properties are read and put right.
	Audit   string               `json:"audit,omitempty"`
	Audited map[string]api.Watch `json:"audited,omitempty"`
	Started bool                 `json:"started,omitempty"`
}

// Wire is a CORBA connection, which the node of one of its ends makes.
type Wire struct {
	Key      string `json:"key"`
	ID       string `json:"id"`
	Uses     Plug   `json:"uses"`
	Provides Plug   `json:"provides"`
}

// Plug is one end of a connection: a port, or a whole object if Port is empty.
type Plug struct {
	// Instance is set for a component, and Reference is then empty while that is down.
	Instance  string `json:"instance,omitempty"`
	Reference string `json:"reference,omitempty"`
	Port      string `json:"port,omitempty"`
	// Channel and Manager are as in api.End. The node makes their Reference.
	Channel string `json:"channel,omitempty"`
	Manager string `json:"manager,omitempty"`
	// Gone is set if it was in another waveform, which no longer has it or where it has failed.
	Gone bool `json:"gone,omitempty"`
	// OutOfReach is set beside Gone if it still runs, but on a node that CORBA does not reach from here.
	OutOfReach bool `json:"out_of_reach,omitempty"`
	// Allocation is the Serial of the allocation that the connection is for. A FRONTEND device drops
	// the connection with its allocation, so it is made again whenever this changes.
	Allocation int64 `json:"allocation,omitempty"`
	// Label names the object in messages.
	Label string `json:"label"`
}

// IsServed reports whether the node itself serves the object.
func (p Plug) IsServed() bool { return p.Channel+p.Manager != "" }
