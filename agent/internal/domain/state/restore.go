package state

import (
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
)

// Where the store has the mark of a restore.
const (
	restoresTable = "restores"
	RestoreKey    = "pending"
)

// Restore is the record that goes into a store with those of a backup. It tells the first
// domain to load them that the nodes may have been given other orders since.
type Restore struct {
	// By is the user and the machine that made the restore, which needs no token.
	By string `json:"by,omitempty"`
}

// RestoreMark returns the write that stores a Restore.
func RestoreMark(by string) store.Write {
	return store.Write{Table: restoresTable, Key: RestoreKey, Value: Encode(Restore{By: by})}
}

// SilentSinceRestore returns a node that has not reported since a restore, or nil. Anything may run there. Nodes that
// are fenced do not count, and neither do lost ones if spec has on_node_loss = "replace". spec may be nil.
func (db *DB) SilentSinceRestore(nodeInfo func(string) *NodeInfo, spec *api.WaveformSpec) *NodeInfo {
	for node := range api.Sorted(db.Unheard) {
		if s := nodeInfo(node); !s.MayBeReplaced(spec) {
			return s
		}
	}
	return nil
}

// HasTombstone reports whether a node has yet to confirm the end of an instance of the waveform.
func (db *DB) HasTombstone(node, waveform string) bool {
	for id := range db.TombstonesOn[node] {
		if db.Tombstones.Rows[id].Waveform == waveform {
			return true
		}
	}
	return false
}

// MarkLost is for an instance of a backup that its node does not have. It has been ended since, and its
// room may have been given away. So it is charged nothing, and only an apply starts it again.
func (db *DB) MarkLost(w *Waveform, in *Instance) {
	if !in.Status.State.Over() {
		db.SetStatus(in, api.InstanceStatus{State: api.StateFailed, Cause: "was lost: its node has no record of it"})
	}
	in.Goal = model.GoalRun // No roll-out can then tell it to go further.
	if v := w.Current; v != nil && v.Instances[in.Component] == in.ID {
		v.Lose(in.Component)
	}
	db.PutInstance(w, in)
}

// Lose adds a part to those that are Lost.
func (v *Version) Lose(part string) {
	if v.Lost == nil {
		v.Lost = map[string]bool{}
	}
	v.Lost[part], v.allocation = true, nil
}

// AdoptSuspension is for a job that was suspended by an order which the domain has lost. Its licences may
// have gone to others, so it is left to the queue to resume it. The job's first filer stands for the one that gave the order.
func (in *Instance) AdoptSuspension() {
	if j := in.Job; j != nil && j.SuspendedBy == "" && in.Status.State == api.StateSuspended && len(j.Filers) > 0 {
		j.SuspendedBy = j.Filers[0]
	}
}
