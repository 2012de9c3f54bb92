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
	users := c.Scheduler.LastingUsers(p)
	switch p.Kind {
	case api.KindWaveform:
		o.Done = false
		c.Rollouts.BeginDestroy(key, c.State.Waveforms.Rows[p.Name])
		return
	case api.KindNode:
		c.State.Nodes.Change(p.Name, func(n *state.Node) { n.Retired = true })
	case api.KindReservation:
		c.State.Reservations.Change(p.Name, func(r *state.Reservation) { r.Retired = true })
	case api.KindFiler:
		c.State.Filers.Change(p.Name, func(f *state.Filer) { f.Retired = true })
	case api.KindLicense:
		c.State.Licenses.Change(p.Name, func(l *state.License) { l.Retired = true })
	}
	if len(users) > 0 {
		o.Warnings = append(o.Warnings, state.Warning("Retired while in use", nil,
			"The %s %s is still used by %s. Nothing was stopped. It takes no new users, and goes with the last one.", p.Kind, p.Name, placement.Abridge(users)))
	}
	c.Scheduler.DropMemos(p.Kind, p.Name, p.Prior.ID)
	c.State.SweepRetired()
}
