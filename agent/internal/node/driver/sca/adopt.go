package sca

import (
	"context"
	"errors"
	"slices"

	cf "terraform-provider-rh/agent/internal/redhawk/sca"

	"terraform-provider-rh/agent/internal/model"
)

// inheritedWire looks for a connection that the old domain has made, since to make
// it again would break the stream. It returns the id that the port knows it by, or "".
func (r *component) inheritedWire(ctx context.Context, wire model.Wire, uses, provides cf.Object) (string, error) {
	live, err := uses.Connections(ctx)
	presumed := slices.Contains(r.Session.Presumed, wire.Key)
	if err != nil && !errors.Is(err, cf.ErrUnsupported) {
		return "", err
	}
	r.Session.Presumed = slices.DeleteFunc(slices.Clone(r.Session.Presumed), func(key string) bool { return key == wire.Key })
	if err != nil && presumed {
		return wire.ID, nil
	}
	if i := slices.IndexFunc(live, func(c cf.Connection) bool { return c.ID == wire.ID }); i >= 0 {
		if presumed || live[i].Peer.Same(provides) {
			return wire.ID, nil
		}
		return "", uses.DisconnectPort(ctx, wire.ID)
	}
	// The domain makes up an id where the SAD has none.
	for _, c := range live {
		claimed := slices.ContainsFunc(r.Control.Wires, func(other model.Wire) bool {
			return other.Uses.Port == wire.Uses.Port && (other.ID == c.ID || r.Connections[other.Key].LiveID == c.ID)
		})
		if !claimed && c.Peer.Same(provides) {
			return c.ID, nil
		}
	}
	return "", nil
}
