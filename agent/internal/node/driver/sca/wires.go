package sca

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/host"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/supervise"
	cf "terraform-provider-rh/agent/internal/redhawk/sca"
)

// withLocalPeers gives components of this node the references that they have
// now, so that they find each other again while the domain is away.
func (d *Driver) withLocalPeers(wires []model.Wire) []model.Wire {
	wires = slices.Clone(wires)
	for i := range wires {
		for _, plug := range []*model.Plug{&wires[i].Uses, &wires[i].Provides} {
			if peer, local := d.Record(plug.Instance); local {
				plug.Reference = peer.Status.IOR
			}
		}
	}
	return wires
}

// withServed gives each event channel and manager the reference that it has for the component.
func (d *Driver) withServed(r *component, wires []model.Wire) (_ []model.Wire, err error) {
	for i := range wires {
		if plug := &wires[i].Provides; plug.IsServed() && err == nil {
			plug.Reference, err = d.CORBA.ReferenceOf(r.Record, *plug)
		}
	}
	return wires, err
}

// rewire makes the connections that are missing or whose ends have changed, and
// breaks the rest. One with an end that is down waits for the next call.
func (r *component) rewire(ctx context.Context, wires []model.Wire) (failures []error) {
	if r.Connections == nil && len(wires) > 0 {
		r.Connections = map[string]supervise.Connection{}
	}
	for key, old := range r.Connections {
		if !slices.ContainsFunc(wires, func(w model.Wire) bool { return w.Key == key && w.Uses.Reference != "" && w.Provides.Reference != "" }) {
			// A port that only failed to answer still has the connection.
			err := disconnect(ctx, old)
			if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
				failures = append(failures, fmt.Errorf("could not break connection %s of %s: %w", old.ID, old.Uses.Label, err))
			} else {
				delete(r.Connections, key)
			}
		}
	}
	for _, wire := range wires {
		err := within(ctx, callTimeout, func(ctx context.Context) error { return r.wire(ctx, wire) })
		if err != nil {
			failures = append(failures, fmt.Errorf("could not make connection %s from %s to %s: %w", wire.ID, wire.Uses.Label, wire.Provides.Label, err))
		}
	}
	return failures
}

func (r *component) wire(ctx context.Context, wire model.Wire) error {
	old, wired := r.Connections[wire.Key]
	for plug, before := range map[*model.Plug]model.Plug{&wire.Uses: old.Uses, &wire.Provides: old.Provides} {
		switch {
		case plug.OutOfReach:
			return fmt.Errorf("%s is on another node, and the two do not both have a corba_address", plug.Label)
		case plug.Gone:
			return fmt.Errorf("%s has failed or no longer exists", plug.Label)
		case plug.Instance != "" || plug.IsServed() || plug.Reference == "":
		default:
			err := r.resolve(ctx, plug)
			// The object may still be there while its naming service is down, so the last reference is kept.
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
		err := disconnect(ctx, old)
		if errors.Is(err, context.Canceled) {
			return err
		}
		delete(r.Connections, wire.Key)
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
		id, err := r.inheritedWire(ctx, wire, uses, provides)
		if err != nil {
			return err
		}
		if id != "" {
			r.Connections[wire.Key] = supervise.Connection{Wire: wire, LiveID: id}
			return nil
		}
	}
	err = uses.ConnectPort(ctx, provides, wire.ID)
	// No other connection has this id, so one that occupies it is left from an earlier try.
	if refusal, ok := errors.AsType[*cf.Exception](err); ok && refusal.Name == "OccupiedPort" {
		disconnectErr := uses.DisconnectPort(ctx, wire.ID)
		if disconnectErr == nil {
			err = uses.ConnectPort(ctx, provides, wire.ID)
		}
	}
	if err == nil {
		r.Connections[wire.Key] = supervise.Connection{Wire: wire}
	}
	return err
}

// resolve turns an outside reference into an IOR that the component can use.
func (r *component) resolve(ctx context.Context, plug *model.Plug) error {
	object, err := cf.Resolve(ctx, plug.Reference)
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

func port(ctx context.Context, plug model.Plug) (cf.Object, error) {
	if plug.Port == "" {
		return cf.Object(plug.Reference), nil
	}
	return cf.Object(plug.Reference).GetPort(ctx, plug.Port)
}

func disconnect(ctx context.Context, wire supervise.Connection) error {
	return within(ctx, releaseTimeout, func(ctx context.Context) error {
		uses, err := port(ctx, wire.Uses)
		if err != nil {
			return err
		}
		return uses.DisconnectPort(ctx, cmp.Or(wire.LiveID, wire.ID))
	})
}
