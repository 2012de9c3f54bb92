package state

import (
	"reflect"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// This file tells which assignments a node has already, by the Clock of the last answer that it got.

func (db *DB) tick() int {
	db.Clock++
	return db.Clock
}

// ChangedSince reports whether the assignments of a waveform's instances on a node may differ from those at an earlier Clock.
func (db *DB) ChangedSince(clock int, w *Waveform, node string) bool {
	// Outer links and a device's allocations follow the records of other waveforms, so they always may.
	return max(db.loadedAt, db.wokenAt[node], w.changedAt) > clock || db.withOuterLinks[w.Name] || w.Kind() == api.KindDevice
}

// SameSince reports whether an instance of a changed waveform had this very assignment at an earlier Clock. It keeps
// track only in a destroy, which changes the waveform twice for each start order and ends with the instances gone.
func (db *DB) SameSince(clock int, w *Waveform, in *Instance, assignment model.Assignment) bool {
	if w.Rollout == nil || w.Rollout.Phase != Destroying {
		return false
	}
	if in.assigned == nil || !reflect.DeepEqual(*in.assigned, assignment) {
		in.assigned, in.assignedAt = new(assignment), db.tick()
	}
	return in.assignedAt <= clock
}
