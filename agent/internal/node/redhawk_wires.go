package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/host"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
)

// withLocalPeers gives components of this node the references that they have
// now, so that they find each other again while the domain is away.
func (n *Node) withLocalPeers(wires []api.Wire) []api.Wire {
	wires = slices.Clone(wires)
	for i := range wires {
		for _, plug := range []*api.Plug{&wires[i].Uses, &wires[i].Provides} {
			if peer, local := n.snapshotOf(plug.Instance); local {
				plug.Reference = peer.Status.IOR
			}
		}
	}
	return wires
}

func hasOutsideEnd(w api.Wire) bool {
	named := func(p api.Plug) bool { return p.Instance == "" && p.Reference != "" }
	return named(w.Uses) || named(w.Provides)
}

// rewire makes the connections that are missing or whose ends have changed, and
// breaks the rest. One with an end that is down waits for the next call.
func (r *record) rewire(ctx context.Context, wires []api.Wire) (failure error) {
	if r.Wired == nil {
		r.Wired = map[string]madeWire{}
	}
	for key, old := range r.Wired {
		if !slices.ContainsFunc(wires, func(w api.Wire) bool { return w.Key == key && w.Uses.Reference != "" && w.Provides.Reference != "" }) {
			// A port that only failed to answer still has the connection.
			if err := disconnect(ctx, old); errors.Is(err, context.DeadlineExceeded) {
				failure = cmp.Or(failure, fmt.Errorf("could not break connection %s of %s: %w", old.ID, old.Uses.Label, err))
			} else {
				delete(r.Wired, key)
			}
		}
	}
	for _, wire := range wires {
		if err := within(ctx, callTimeout, func(ctx context.Context) error { return r.wire(ctx, wire) }); err != nil {
			failure = cmp.Or(failure, fmt.Errorf("could not make connection %s from %s to %s: %w", wire.ID, wire.Uses.Label, wire.Provides.Label, err))
		}
	}
	return failure
}

func (r *record) wire(ctx context.Context, wire api.Wire) error {
	old, wired := r.Wired[wire.Key]
	for plug, before := range map[*api.Plug]api.Plug{&wire.Uses: old.Uses, &wire.Provides: old.Provides} {
		switch {
		case plug.Gone:
			return fmt.Errorf("%s has failed or no longer exists", plug.Label)
		case plug.Instance != "" || plug.Reference == "":
		default:
			err := r.resolve(ctx, plug)
			// A naming service that is away says nothing of the object that it named.
			if err != nil && before.Label == plug.Label && strings.HasPrefix(plug.Reference, "corbaname:") {
				plug.Reference = before.Reference
			} else if err != nil {
				return err
			}
		}
	}
	if old.Wire == wire || wire.Uses.Reference == "" || wire.Provides.Reference == "" {
		return nil
	}
	if wired {
		_ = disconnect(ctx, old)
		delete(r.Wired, wire.Key)
	}

	uses, err := port(ctx, wire.Uses)
	if err != nil {
		return err
	}
	provides, err := port(ctx, wire.Provides)
	if err != nil {
		return err
	}
	if r.Session.Adopted && !wired {
		if id, err := r.inheritedWire(ctx, wire, uses, provides); err != nil {
			return err
		} else if id != "" {
			r.Wired[wire.Key] = madeWire{wire, id}
			return nil
		}
	}
	err = uses.ConnectPort(ctx, provides, wire.ID)
	// The id is this connection's alone, so what has it is left from an earlier try.
	if refusal, ok := errors.AsType[*sca.Exception](err); ok && refusal.Name == "OccupiedPort" && uses.DisconnectPort(ctx, wire.ID) == nil {
		err = uses.ConnectPort(ctx, provides, wire.ID)
	}
	if err == nil {
		r.Wired[wire.Key] = madeWire{Wire: wire}
	}
	return err
}

// resolve turns an outside reference into an IOR that the component can use.
func (r *record) resolve(ctx context.Context, plug *api.Plug) error {
	object, err := sca.Resolve(ctx, plug.Reference)
	if err != nil {
		return err
	}
	plug.Reference = string(object)
	address, err := object.Address()
	if name, _, _ := net.SplitHostPort(address); err == nil && r.Launch.Address == "" && !host.IsOwn(ctx, name) {
		return fmt.Errorf("%s is on another machine, %s, and this rh_node has no corba_address", plug.Label, name)
	}
	return err
}

func port(ctx context.Context, plug api.Plug) (sca.Object, error) {
	if plug.Port == "" {
		return sca.Object(plug.Reference), nil
	}
	return sca.Object(plug.Reference).GetPort(ctx, plug.Port)
}

func disconnect(ctx context.Context, wire madeWire) error {
	return within(ctx, releaseTimeout, func(ctx context.Context) error {
		uses, err := port(ctx, wire.Uses)
		if err != nil {
			return err
		}
		return uses.DisconnectPort(ctx, cmp.Or(wire.LiveID, wire.ID))
	})
}
