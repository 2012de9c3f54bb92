package core

import (
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// Members tells a node of the REDHAWK components in the waveform of one of its instances.
func (c *Core) Members(node, waveform, id string) ([]model.Member, error) {
	w, in := c.State.InstanceOn(node, waveform, id)
	if in == nil {
		return nil, api.Errorf(api.CodeForbidden, "%s has not been assigned that instance", node)
	}
	return w.MembersBeside(in), nil
}
