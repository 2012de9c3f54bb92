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

// Port is what a component tells of one of its ports.
type Port struct {
	Object Object
	// Interface is the repository id of the provides port, also where this is the uses port.
	Name, Interface, Description, Direction string
}

// Uses reports whether it makes connections. A message consumer both uses and provides.
func (p Port) Uses() bool { return p.Direction == "Uses" || p.Direction == "Bidir" }

var readPorts = each(func(d *giop.Decoder) Port { return Port{readObject(d), d.Text(), d.Text(), d.Text(), d.Text()} })

// Ports lists a component's; ErrUnsupported if it cannot tell.
func (o Object) Ports(ctx context.Context) (ports []Port, err error) {
	err = o.call(ctx, "getPortSet", nil, func(d *giop.Decoder) { ports = readPorts(d) })
	return ports, err
}

// UsesPorts returns a component's uses ports by name; ErrUnsupported if it cannot tell.
func (o Object) UsesPorts(ctx context.Context) (map[string]Object, error) {
	all, err := o.Ports(ctx)
	if err != nil {
		return nil, err
	}
	ports := map[string]Object{}
	for _, port := range all {
		if port.Object != "" && port.Uses() {
			ports[port.Name] = port.Object
		}
	}
	return ports, nil
}
