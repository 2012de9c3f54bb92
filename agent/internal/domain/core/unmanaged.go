package core

import (
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// EndUnmanaged orders the end of the unmanaged components under a waveform's name.
func (c *Core) EndUnmanaged(waveform string) error {
	orphans := c.State.OrphansOf(waveform)
	if len(orphans) > 0 {
		c.State.EmitResourceChange(c.State.Actor, api.KindWaveform, waveform, "is having its unmanaged components ended")
	}
	for _, o := range orphans {
		c.State.Tombstones.Put(o.ID, &state.Tombstone{Node: o.Node, Waveform: waveform})
	}
	if !c.IsEnding(waveform) {
		return api.Errorf(api.CodeNotFound, "no node reports an unmanaged component of %.80q", waveform)
	}
	return nil
}

// IsEnding reports whether a node has yet to confirm the end of one of a waveform's components.
func (c *Core) IsEnding(waveform string) bool {
	for _, t := range c.State.Tombstones.Rows {
		if t.Waveform == waveform && !t.Abandoned {
			return true
		}
	}
	return false
}
