// Package nodeapi has the messages between the domain and its nodes. An agent of the release
// before may be at the other end, so a field may be added but not renamed.
package nodeapi

import (
	"encoding/json"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// Assignments is all that the domain wants of one node.
type Assignments struct {
	// Cursor goes into the next request, which waits until it is out of date.
	Cursor    string             `json:"cursor"`
	Instances []model.Assignment `json:"instances"`
	// Unchanged names the instances that are left out of Instances, as they are the same as at the request's cursor.
	// Only an answer on a line has any.
	Unchanged []string `json:"unchanged,omitempty"`
	// Tombstones name the instances to end. Nothing else ends one.
	Tombstones []string `json:"tombstones"`
	// Slots has what each slot of the rh_node holds when the machine starts. It is nil without an rh_node.
	Slots       map[string]string `json:"slots,omitzero"`
	Filers      []Measurement     `json:"filers,omitempty"`
	SeatQueries []SeatQuery       `json:"seat_queries,omitempty"`
	Hardware
	// Holders are the addresses of the agents that can hold the domain. Renew asks for a new key.
	Holders []string `json:"holders,omitempty"`
	Renew   bool     `json:"renew,omitempty"`
	// Inherited lists the adopted environments that a restart or a rollback may need.
	Inherited []string `json:"inherited,omitempty"`
	// A node that asks for it gets each large value only once. SharedValues has
	// them by hash, and SharedFields the hash for each field that was left empty.
	SharedFields map[string]string          `json:"shared_fields,omitempty"`
	SharedValues map[string]json.RawMessage `json:"shared_values,omitempty"`
	// RollbackBundles lists the bundles that the node keeps because a rollback may need them.
	RollbackBundles []string `json:"rollback_bundles,omitempty"`
}

// Measurement asks a node for samples of a filer. Env is the node's, for a command.
type Measurement struct {
	api.FilerSpec
	Env map[string]string `json:"env,omitempty"`
}
