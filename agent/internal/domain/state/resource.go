package state

import (
	"maps"

	"terraform-provider-rh/internal/api"
)

func (w *Waveform) identity() (api.Ref, bool) { return w.Ref, false }

func (w *Waveform) describe(db *DB, resource *api.Resource) {
	v := w.Versions()[0]
	resource.Waveform, resource.Origin, resource.Changing = &v.Spec, v.Origin, w.Rollout != nil
	resource.Computed = api.Computed{Placement: v.Placement, Holdings: v.Holdings, Revisions: maps.Clone(v.Revisions), Implementations: v.Implementations(), Status: w.Status()}
	if w.Current != nil {
		// No revision of these is at work, so the plan shows that they will be started.
		maps.Copy(resource.Revisions, w.unhealthyParts())
	}
	// It takes an apply to sort out which of them stay.
	if w.Rollout == nil && len(db.OrphansOf(w.Name)) > 0 {
		resource.Status = api.StatusDegraded
	}
}
