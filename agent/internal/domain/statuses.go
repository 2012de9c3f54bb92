package domain

import "terraform-provider-rh/internal/api"

// statuses is the record of a node's instances' Status, by their IDs. It is apart from their
// waveforms, so that a report rewrites one small record and not many large ones.
type statuses map[string]*api.InstanceStatus

// setStatus also has the next commit advance the waveform.
func (d *Domain) setStatus(in *instance, status api.InstanceStatus) {
	if (in.Status.State == api.StateSuspended) != (status.State == api.StateSuspended) {
		d.notify(in.Node) // its Suspension goes by that
	}
	in.Status, d.reported[in.Waveform] = status, true
	row := d.statuses.rows[in.Node]
	if row == nil {
		row = &statuses{}
	}
	(*row)[in.ID] = &in.Status
	d.statuses.put(in.Node, row)
}

func (d *Domain) dropStatus(node, id string) {
	if row := d.statuses.rows[node]; row != nil {
		if delete(*row, id); len(*row) > 0 {
			d.statuses.put(node, row)
		} else {
			d.statuses.delete(node)
		}
	}
}

// restoreStatuses is for after the records have been read.
func (d *Domain) restoreStatuses() {
	for _, w := range d.waveforms.rows {
		for _, in := range w.Instances {
			in.Status = api.Value(api.Value(d.statuses.rows[in.Node], nil)[in.ID], api.InstanceStatus{State: api.StatePending})
		}
	}
}
