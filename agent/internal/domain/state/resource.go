package state

import (
	"maps"

	"terraform-provider-rh/internal/api"
)

// Resource returns a resource as Terraform reads it, and whether it exists. The result shares memory with
// parts of records that are never changed in place.
func (db *DB) Resource(kind api.Kind, name string) (api.Resource, bool) {
	resource := api.Resource{Ref: db.Ref(kind, name)}
	if resource.ID == "" {
		return resource, false
	}
	switch kind {
	case api.KindNode:
		resource.Node, resource.Origin = &db.Nodes.Rows[name].Spec, db.Nodes.Rows[name].Origin
		if a := db.Agents.Rows[name]; a != nil {
			resource.Hardware = new(resource.Node.Hardware(a.Facts.Hardware))
		}
	case api.KindFiler:
		resource.Filer = &db.Filers.Rows[name].Spec
	case api.KindLicense:
		resource.License = &db.Licenses.Rows[name].Spec
	case api.KindReservation:
		c := db.Reservations.Rows[name].Workload()
		resource.Spec, resource.Placement = c.Spec, c.Placement
	case api.KindWaveform:
		w := db.Waveforms.Rows[name]
		v := w.Versions()[0]
		resource.Waveform, resource.Origin, resource.Changing = &v.Spec, v.Origin, w.Rollout != nil
		resource.Computed = api.Computed{Placement: v.Placement, Holdings: v.Holdings, Revisions: maps.Clone(v.Revisions), Implementations: v.Implementations(), Status: w.Status()}
		if w.Current != nil {
			// No revision of these is at work, so the plan shows that they will be started.
			maps.Copy(resource.Revisions, w.unhealthyParts())
		}
		// It takes an apply to sort out which of them stay.
		if w.Rollout == nil && len(db.OrphansOf(name)) > 0 {
			resource.Status = api.StatusDegraded
		}
	}
	return resource, true
}

// Ref returns the live resource of that name, or the zero Ref.
func (db *DB) Ref(kind api.Kind, name string) api.Ref {
	if n := db.Nodes.Rows[name]; kind == api.KindNode && n != nil && !n.Retired {
		return n.Ref
	}
	if r := db.Reservations.Rows[name]; kind == api.KindReservation && r != nil && !r.Retired {
		return r.Ref
	}
	if w := db.Waveforms.Rows[name]; kind == api.KindWaveform && w != nil {
		return w.Ref
	}
	if f := db.Filers.Rows[name]; kind == api.KindFiler && f != nil && !f.Retired {
		return f.Ref
	}
	if l := db.Licenses.Rows[name]; kind == api.KindLicense && l != nil && !l.Retired {
		return l.Ref
	}
	return api.Ref{}
}
