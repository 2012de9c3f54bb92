package state

import (
	"maps"

	"terraform-provider-rh/internal/api"
)

func (w *Waveform) identity() (api.Ref, bool) { return w.Ref, false }

func (w *Waveform) describe(db *DB, resource *api.Resource) {
	v := w.Versions()[0]
	resource.Waveform, resource.Origin, resource.Changing = &v.Spec, v.Origin, w.Rollout != nil
	status, troubles := db.StatusOf(w)
	resource.Computed = api.Computed{Placement: v.Placement, Holdings: v.Holdings, Revisions: maps.Clone(v.Revisions), Implementations: v.Implementations(), Status: status}
	// The reason takes the place of the part's revision. The plan has the real revision, so its diff shows just the
	// components that the apply will start.
	for _, trouble := range troubles {
		if trouble.Repairable {
			resource.Revisions[trouble.Component] = string(trouble.Reason)
		}
	}
}
