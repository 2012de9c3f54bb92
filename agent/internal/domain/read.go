package domain

import (
	"context"

	"terraform-provider-rh/internal/api"
)

// Read returns a resource as it is, after a wait for a roll-out of it to end.
func (d *Domain) Read(ctx context.Context, kind api.Kind, name string) (api.Resource, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.awaitFirstReports(ctx)
	d.waitFor(ctx, longPoll, func() bool {
		resource, _ := d.resource(kind, name)
		return !resource.Changing
	})
	resource, ok := d.resource(kind, name)
	if !ok {
		return resource, api.Errorf(api.CodeNotFound, "the domain has no %.20s named %.80q", kind, name)
	}
	return resource, nil
}

// resource shares memory with records. Those parts are never changed in place.
func (d *Domain) resource(kind api.Kind, name string) (api.Resource, bool) {
	resource := api.Resource{Ref: d.ref(kind, name)}
	if resource.ID == "" {
		return resource, false
	}
	switch kind {
	case api.KindNode:
		resource.Node = &d.nodes.rows[name].Spec
		if a := d.agents.rows[name]; a != nil {
			resource.Hardware = new(resource.Node.Hardware(a.Facts.Hardware))
		}
	case api.KindReservation:
		c := d.reservations.rows[name].claim()
		resource.Spec, resource.Placement = c.Spec, c.Placement
	case api.KindWaveform:
		w := d.waveforms.rows[name]
		v := w.versions()[0]
		resource.Waveform, resource.Changing = &v.Spec, w.Rollout != nil
		resource.Computed = api.Computed{Placement: v.Placement, Revisions: v.Revisions, Status: api.StatusDegraded}
		if w.Current != nil {
			resource.Status = w.status()
		}
	}
	return resource, true
}

// Status describes the whole domain.
func (d *Domain) Status(ctx context.Context) api.Status {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.awaitFirstReports(ctx)
	status := api.Status{Nodes: []api.NodeStatus{}, Reservations: []api.ReservationStatus{}, Waveforms: []api.WaveformSummary{}}

	occupied := map[string]bool{}
	for name, w := range api.Sorted(d.waveforms.rows) {
		summary := api.WaveformSummary{Name: name}
		if w.Current != nil {
			summary.Status = w.status()
		}
		if w.Rollout != nil {
			summary.Rollout = w.Rollout.waiting
		}
		_, all := w.inStartOrder(nil)
		for _, in := range all {
			occupied[in.Node] = true
			summary.Components = append(summary.Components, componentStatus(name, in.Component, in.Node, in.Status))
		}
		status.Waveforms = append(status.Waveforms, summary)
	}
	for name, r := range api.Sorted(d.reservations.rows) {
		status.Reservations = append(status.Reservations, api.ReservationStatus{Name: name, Node: r.Node, CPUCores: r.Spec.CPUCores, Retired: r.Retired})
	}

	v := d.viewNow()
	charges := v.chargesWithout()
	for name, a := range api.Sorted(d.agents.rows) {
		n, admitted := v.nodes[name]
		capacity, charged := v.capacity(name), charges[name].Total()
		node := api.NodeStatus{
			Name: name, Address: a.Facts.Address, Hardware: n.spec.Hardware(a.Facts.Hardware), Connected: v.connected(name),
			Admitted: admitted && !n.retired, Retired: n.retired, DeployerRequires: n.spec.DeployerRequires, Labels: n.spec.Labels,
			UsageState: capacity.UsageState(charged, occupied[name]), BusyReason: capacity.BusyReason(charged),
			Subscribed: capacity.Subscribed(charged).Cores(), Maximum: capacity.Maximum().Cores(), ReservedMemoryMB: charged.MemoryMB,
		}
		for _, in := range d.link(name).unmanaged {
			node.Unmanaged = append(node.Unmanaged, componentStatus(in.Waveform, in.Component, name, in.InstanceStatus))
		}
		status.Nodes = append(status.Nodes, node)
	}
	return status
}

func componentStatus(waveform, component, node string, status api.InstanceStatus) api.ComponentStatus {
	status.Log = "" // a viewer reads the status, and output can hold a secret
	return api.ComponentStatus{Waveform: waveform, Name: component, Node: node, InstanceStatus: status}
}
