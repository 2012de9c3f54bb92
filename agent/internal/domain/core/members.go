package core

import (
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// Members tells a node of the REDHAWK components in the waveform of one of its instances.
func (c *Core) Members(node string, request nodeapi.MembersRequest) ([]model.Member, error) {
	w, in := c.State.InstanceOn(node, request.Waveform, request.Instance)
	if in == nil {
		return nil, api.Errorf(api.CodeForbidden, "%s has not been assigned that instance", node)
	}
	in.Registered = request.Registered
	return w.MembersBeside(in), nil
}
