package domain

import (
	"maps"
	"slices"

	"terraform-provider-rh/internal/api"
)

// Read returns a resource as it is.
func (d *Core) Read(kind api.Kind, name string) (api.Resource, error) {
	resource, ok := d.resource(kind, name)
	if !ok {
		return resource, api.Errorf(api.CodeNotFound, "the domain has no %.20s named %.80q", kind, name)
	}
	return resource, nil
}

// IsChanging reports whether a resource is in a roll-out that is worth waiting for.
// One that waits for a node which is down is not.
func (d *Core) IsChanging(kind api.Kind, name string) bool {
	w := d.waveforms.rows[name]
	return kind == api.KindWaveform && w != nil && w.Rollout != nil && w.blockedBy() == ""
}

// resource shares memory with records. Those parts are never changed in place.
func (d *Core) resource(kind api.Kind, name string) (api.Resource, bool) {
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
func (d *Core) Status() api.Status {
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
			summary.Rollout = d.describeWait(w.Rollout.Waiting)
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

// DetailedStatus adds to Status what only a drawing needs, and a plan should not pay for.
func (d *Core) DetailedStatus() api.Status {
	status := d.Status()
	for i, summary := range status.Waveforms {
		if w := d.waveforms.rows[summary.Name]; w != nil && len(w.versions()) > 0 {
			status.Waveforms[i].Edges = w.versions()[0].Spec.Edges()
		}
	}
	for i, summary := range status.Filers {
		if f := d.filers.rows[summary.Name]; f != nil {
			status.Filers[i].History = slices.Clone(f.history)
		}
	}
	return status
}
