package core

import (
	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// destroy goes by the resource's ID, so another that has taken the name since is left alone.
func (c *Core) destroy(key string, o *state.Operation, p api.Proposal) {
	o.Ref, o.Done = p.Prior, true
	if c.State.Ref(p.Kind, p.Name).ID != p.Prior.ID {
		return
	}
	if p.Kind == api.KindWaveform {
		o.Done = false
		c.Rollouts.BeginDestroy(key, c.State.Waveforms.Rows[p.Name])
		return
	}
	users := c.Scheduler.LastingUsers(p)
	c.State.Retire(p.Kind, p.Name)
	news := "was destroyed"
	if len(users) > 0 {
		news += ", and goes with its last user"
		o.Warnings = append(o.Warnings, state.Warning("Retired while in use", nil,
			"The %s %s is still used by %s. Nothing was stopped. It takes no new users, and goes with the last one.", p.Kind, p.Name, placement.Abridge(users)))
	}
	c.State.EmitResourceChange(c.State.Actor, p.Kind, p.Name, news)
	c.Scheduler.DropMemos(p.Kind, p.Name, p.Prior.ID)
	c.State.SweepRetired()
}
