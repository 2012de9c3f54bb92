package state

import (
	"fmt"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/internal/api"
)

// Phase is the part of its life that a roll-out is in. Package rollout has the transitions.
type Phase string

const (
	// Adopting checks and then adopts the processes of a takeover. Nothing is started or stopped.
	Adopting Phase = "adopting"
	// Deploying brings up the next version. A fault or the deadline turns it back.
	Deploying Phase = "deploying"
	// CleaningUp ends what is left of the version before. It is too late to fail.
	CleaningUp Phase = "cleaning up"
	// RollingBack returns to the current version, or to nothing after a failed create.
	RollingBack Phase = "rolling back"
	// Replacing starts elsewhere what was lost with a node. There is nothing to go back to.
	Replacing Phase = "replacing"
	// Destroying ends every instance.
	Destroying Phase = "destroying"
)

// MayFail reports whether a fault or the deadline would turn the roll-out back.
func (r *Rollout) MayFail() bool { return r.Phase == Adopting || r.Phase == Deploying }

// Milestone is what a roll-out waits for instances to reach. Its value ends a sentence for users.
type Milestone string

// The milestones, in the order in which a roll-out passes them.
const (
	Checked     Milestone = "to be checked"
	Adopted     Milestone = "to be adopted"
	Fetched     Milestone = "to fetch files"
	Stopped     Milestone = "to stop"
	Allocated   Milestone = "to answer for the allocations"
	Staged      Milestone = "to be staged"
	Initialized Milestone = "to register and be initialized"
	Configured  Milestone = "to be connected and configured"
	Started     Milestone = "to start"
	Settled     Milestone = "to settle"
	Recovered   Milestone = "to come back and stay up"
	Unharmed    Milestone = "to stay up beside a new peer"
	Watched     Milestone = "to stay up until the watch is over"
)

// Wait is what keeps a roll-out from going on.
type Wait struct {
	Instances []*Instance
	Milestone Milestone
	// Batch counts from 1. Both are 0 for a wait that belongs to no batch.
	Batch, Batches int
}

// DescribeWait words a wait for users, or returns "" for nil.
func (db *DB) DescribeWait(wait *Wait) string {
	if wait == nil {
		return ""
	}
	batch := ""
	if wait.Batches > 1 {
		batch = fmt.Sprintf(" (batch %d of %d)", wait.Batch, wait.Batches)
	}
	return placement.AbridgeFunc(wait.Instances, func(in *Instance) string {
		slot := slices.IndexFunc(in.Holding, func(g api.Grant) bool { return g.Slot != "" })
		switch {
		case slot >= 0 && in.Status.State == api.StateStaged:
			return in.String() + " (which needs " + in.Holding[slot].Slot + " programmed)"
		case !db.Connected(in.Node):
			return in.String() + " (not connected)"
		}
		return in.String()
	}) + " " + string(wait.Milestone) + batch
}
