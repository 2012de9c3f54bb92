package rollout

import (
	"time"

	"terraform-provider-rh/agent/internal/domain/state"
)

// correctTimes is for a new leader whose clock is behind that of the one before. The times on record then lie too far
// ahead, and every wait would be longer by the difference. With this, none takes longer than if it began now.
func (ctl *Controller) correctTimes(w *state.Waveform) {
	r := w.Rollout
	limit := func(t *time.Time, ahead time.Duration) {
		if latest := ctl.Now.Add(ahead); t.After(latest) {
			*t = latest
			ctl.Waveforms.Put(w.Name, w)
		}
	}
	if r.Next != nil {
		limit(&r.WatchUntil, r.Next.Spec.Watch())
	}
	if r.Timeout > 0 { // Release 0.1.0 did not record it.
		limit(&r.Deadline, r.Timeout+r.Next.Spec.Watch())
	}
	limit(&r.BatchUp, 0)
	for _, in := range w.InOrder() {
		limit(&in.Since, 0)
	}
}
