package domain

import (
	"context"
	"maps"

	"terraform-provider-rh/internal/api"
)

// Read returns a resource as it is, after a wait for a roll-out of it to end.
func (d *Domain) Read(ctx context.Context, kind api.Kind, name string) (api.Resource, error) {
	resource, err := d.readSettled(ctx, kind, name)
	if err == nil && !resource.Changing && resource.Waveform != nil && resource.Waveform.Assembly != nil {
		resource.Drift = d.drift(ctx, name)
	}
	return resource, err
}

func (d *Domain) readSettled(ctx context.Context, kind api.Kind, name string) (api.Resource, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.awaitFirstReports(ctx)
	d.waitFor(ctx, longPoll, func() bool {
		resource, _ := d.resource(kind, name)
		return !resource.Changing || d.waveforms.rows[name].blockedBy() != ""
	})
	resource, ok := d.resource(kind, name)
	if err := d.commit(); err != nil {
		return api.Resource{}, err
	}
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
		resource.Node, resource.Origin = &d.nodes.rows[name].Spec, d.nodes.rows[name].Origin
		if a := d.agents.rows[name]; a != nil {
			resource.Hardware = new(resource.Node.Hardware(a.Facts.Hardware))
		}
	case api.KindFiler:
		resource.Filer = &d.filers.rows[name].Spec
	case api.KindLicense:
		resource.License = &d.licenses.rows[name].Spec
	case api.KindReservation:
		c := d.reservations.rows[name].claim()
		resource.Spec, resource.Placement = c.Spec, c.Placement
	case api.KindWaveform:
		w := d.waveforms.rows[name]
		v := w.versions()[0]
		resource.Waveform, resource.Origin, resource.Changing = &v.Spec, v.Origin, w.Rollout != nil
		resource.Computed = api.Computed{Placement: v.Placement, Holdings: v.Holdings, Revisions: maps.Clone(v.Revisions), Implementations: v.implementations(), Status: w.status()}
		if w.Current != nil {
			// No revision of these is at work, so the plan shows that they will be started.
			maps.Copy(resource.Revisions, w.trouble())
		}
		// It takes an apply to sort out which of them stay.
		if w.Rollout == nil && len(d.orphans(name)) > 0 {
			resource.Status = api.StatusDegraded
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
	if status.Problem = d.doubt(); d.storeFailure != nil {
		status.Problem = d.storeFailure.Error() + ". Components run on, but what is shown of them is out of date."
	}
	if d.alarm {
		status.Problem = alarmProblem + "."
	}
	status.Storage = d.storage

	for name, w := range api.Sorted(d.waveforms.rows) {
		summary := api.WaveformSummary{Name: name}
		if w.Current != nil {
			summary.Status = w.status()
		}
		if w.Rollout != nil {
			summary.Rollout = w.Rollout.waiting
		}
		for _, in := range w.inOrder() {
			summary.Components = append(summary.Components, componentStatus(name, in.Component, in.Node, in.shown()))
		}
		status.Waveforms = append(status.Waveforms, summary)
	}
	for name, r := range api.Sorted(d.reservations.rows) {
		status.Reservations = append(status.Reservations, api.ReservationStatus{Name: name, Node: r.Node, CPUCores: r.Spec.CPUCores, Retired: r.Retired})
	}

	status.Filers, status.Licenses = d.describePools()
	v := d.viewNow()
	held := v.held(nil)
	for _, s := range d.allSites() {
		if s.agent == nil {
			continue
		}
		node := v.usage(s)
		node.Providers = s.inventory(held[node.Name]).Describe()
		for _, in := range d.unmanagedOn(s.name) {
			node.Unmanaged = append(node.Unmanaged, componentStatus(in.Waveform, in.Component, node.Name, in.InstanceStatus))
		}
		status.Nodes = append(status.Nodes, node)
	}
	return status
}

func componentStatus(waveform, component, node string, status api.InstanceStatus) api.ComponentStatus {
	return api.ComponentStatus{Waveform: waveform, Name: component, Node: node, InstanceStatus: status.ForViewers()}
}
