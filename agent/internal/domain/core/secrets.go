package core

import (
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// Secrets returns the values that an instance needs, but only to its own node, and only until it is to end.
func (c *Core) Secrets(node, waveform, id string) (nodeapi.Secrets, error) {
	_, in := c.State.InstanceOn(node, waveform, id)
	if in == nil || in.Ending {
		return nodeapi.Secrets{}, api.Errorf(api.CodeForbidden, "%s has not been assigned that instance", node)
	}
	secrets := nodeapi.Secrets{Values: map[api.SecretRef]string{}}
	for _, use := range in.SecretUses() {
		secrets.Values[use.Ref] = c.State.SecretValue(use.Ref)
		if secrets.Values[use.Ref] == "" {
			return nodeapi.Secrets{}, api.Errorf(api.CodeNotFound, "the domain does not have %s", use.Ref)
		}
	}
	return secrets, nil
}
