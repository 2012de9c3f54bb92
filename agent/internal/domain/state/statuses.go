package state

import (
	"terraform-provider-rh/internal/api"
)

// Statuses is the record of a node's instances' Status, by their IDs. It is apart from their
// waveforms, so that a report rewrites one small record and not many large ones.
type Statuses map[string]*api.InstanceStatus

// SetStatus records what is known of an instance, and has the next commit advance its waveform.
func (db *DB) SetStatus(in *Instance, status api.InstanceStatus) {
	if (in.Status.State == api.StateSuspended) != (status.State == api.StateSuspended) {
		db.wake(in.Node) // Its Suspension depends on that.
	}
	if in.Status.IOR != status.IOR || in.SpeaksCORBA() && status.State.Over() {
		db.referencesChanged[in.Waveform] = true
	}
	if in.Job != nil {
		db.invalidateNode(in.Node) // A job that is over is no longer charged.
	}
	in.Status, db.Reported[in.Waveform] = status, true
	row := db.Statuses.Rows[in.Node]
	if row == nil {
		row = &Statuses{}
	}
	(*row)[in.ID] = &in.Status
	db.Statuses.Put(in.Node, row)
}

// DropStatus forgets an instance that has ended or has been released.
func (db *DB) DropStatus(node, id string) {
	db.wakeForLists(node)
	if db.AllocationReports.Rows[id] != nil {
		db.AllocationReports.Delete(id)
	}
	if row := db.Statuses.Rows[node]; row != nil {
		delete(*row, id)
		if len(*row) > 0 {
			db.Statuses.Put(node, row)
		} else {
			db.Statuses.Delete(node)
		}
	}
}

// RestoreStatuses gives each instance its stored status, after the records have been read.
func (db *DB) RestoreStatuses() {
	for _, w := range db.Waveforms.Rows {
		for _, in := range w.Instances {
			in.Status = api.Value(api.Value(db.Statuses.Rows[in.Node], nil)[in.ID], api.InstanceStatus{State: api.StatePending})
		}
	}
}
