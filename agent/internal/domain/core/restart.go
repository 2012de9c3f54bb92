package core

import (
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// Restart begins to start components of a waveform afresh, or refuses and changes no record. Its
// progress is that of the Operation with the same key. A second request with that key does nothing.
func (c *Core) Restart(key string, request api.Restart) error {
	if c.State.Operations.Rows[key] != nil {
		return nil
	}
	if err := c.refuseUnderAlarm(); err != nil {
		return err
	}
	w := c.State.Waveforms.Rows[request.Waveform]
	if w == nil {
		return api.Errorf(api.CodeNotFound, "the domain has no waveform named %.80q", request.Waveform)
	}
	if err := c.Scheduler.CheckNotChanging(w); err != nil {
		return err
	}
	o := &state.Operation{Operation: api.Operation{Ref: w.Ref}, Name: w.Name, Accepted: c.State.Now, By: c.State.Actor}
	if request.Started != nil {
		return c.Rollouts.BeginSwitch(key, o, w, request)
	}
	return c.Rollouts.BeginRestart(key, o, w, request)
}
