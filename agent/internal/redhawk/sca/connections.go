package sca

import (
	"context"

	"terraform-provider-rh/agent/internal/redhawk/giop"
)

// Connection is one that a uses port has.
type Connection struct {
	ID   string
	Peer Object
}

// Connections lists those of a uses port; ErrUnsupported if the port cannot tell.
func (o Object) Connections(ctx context.Context) ([]Connection, error) {
	return attribute(ctx, o, "connections", each(func(d *giop.Decoder) Connection {
		return Connection{ID: d.Text(), Peer: readObject(d)}
	}))
}

// UsesPorts returns a component's uses ports by name; ErrUnsupported if it
// cannot tell. A message consumer, which both uses and provides, is among them.
func (o Object) UsesPorts(ctx context.Context) (map[string]Object, error) {
	ports := map[string]Object{}
	err := o.call(ctx, "getPortSet", nil, func(d *giop.Decoder) {
		d.Sequence(func() {
			port, name := readObject(d), d.Text()
			d.Text() // the repository id
			d.Text() // the description
			direction := d.Text()
			if port != "" && (direction == "Uses" || direction == "Bidir") {
				ports[name] = port
			}
		})
	})
	if err != nil {
		return nil, err
	}
	return ports, nil
}
