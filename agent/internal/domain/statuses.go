package domain

import "terraform-provider-rh/internal/api"

// statuses is the record of a node's instances' Status, by their IDs. It is apart from their
// waveforms, so that a report rewrites one small record and not many large ones.
type statuses map[string]*api.InstanceStatus

// setStatus records what is known of an instance, and has the next commit advance its waveform.
func (d *Core) setStatus(in *instance, status api.InstanceStatus) {
	if (in.Status.State == api.StateSuspended) != (status.State == api.StateSuspended) {
		d.wake(in.Node) // Its Suspension depends on that.
	}
	if in.Status.IOR != status.IOR || in.SpeaksCORBA() && status.State.Over() {
		d.referencesChanged = true
	}
	if in.Job != nil {
		d.unsettle(in.Node) // A job that is over is no longer charged.
	}
	in.Status, d.reported[in.Waveform] = status, true
	row := d.statuses.rows[in.Node]
	if row == nil {
		row = &statuses{}
	}
	(*row)[in.ID] = &in.Status
	d.statuses.put(in.Node, row)
}

// dropStatus forgets an instance that has ended or has been released.
func (d *Core) dropStatus(node, id string) {
	d.wake(node)
	if row := d.statuses.rows[node]; row != nil {
		if delete(*row, id); len(*row) > 0 {
			d.statuses.put(node, row)
		} else {
			d.statuses.delete(node)
		}
	}
}

// restoreStatuses is for after the records have been read.
func (d *Core) restoreStatuses() {
	for _, w := range d.waveforms.rows {
		for _, in := range w.Instances {
			in.Status = api.Value(api.Value(d.statuses.rows[in.Node], nil)[in.ID], api.InstanceStatus{State: api.StatePending})
		}
	}
}
