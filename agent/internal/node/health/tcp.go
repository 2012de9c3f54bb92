package health

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"terraform-provider-rh/agent/internal/host/sockets"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/process"
)

// listAge is for how long a list of sockets is used again. It lets checks that fall together share one.
const listAge = 10 * time.Millisecond

// checkPorts asks the kernel, and never connects: a program that accepts one peer would take
// the check for that peer. p is nil for a component that has no process of its own.
func (c *Checker) checkPorts(r supervise.Record, p *process.Process) error {
	for _, port := range portsOf(r) {
		err := c.checkPort(port, p)
		if err != nil {
			return err
		}
	}
	return nil
}

// portsOf returns several numbers for a port that is in several connections.
func portsOf(r supervise.Record) (ports []uint16) {
	check := r.Policy.Health
	if check.Port != 0 {
		return []uint16{uint16(check.Port)}
	}
	address := r.Variable(check.PortVariable)
	if address != "" {
		return []uint16{portIn(address)}
	}
	for i := 0; ; i++ {
		address := r.Variable(check.PortVariable + "_" + strconv.Itoa(i))
		if address == "" {
			return ports
		}
		ports = append(ports, portIn(address))
	}
}

func portIn(address string) uint16 {
	_, port, _ := net.SplitHostPort(address) // The domain wrote the address.
	number, _ := strconv.ParseUint(port, 10, 16)
	return uint16(number)
}

// checkPort also accepts a connection, since many programs close the listener once their peer has come.
// The socket must be the component's own, or a version that cannot bind its port would count as ready.
func (c *Checker) checkPort(port uint16, p *process.Process) error {
	failure := "nothing listens on port %d"
	for _, kind := range []sockets.Kind{sockets.Listening, sockets.Connected} {
		list, err := c.meter.Sockets.List(kind, time.Now().Add(-listAge))
		var inodes []uint32
		for _, socket := range list.ByLocalPort[port] {
			if socket.Inode != 0 {
				inodes = append(inodes, socket.Inode)
			}
		}
		switch {
		case err != nil:
			return fmt.Errorf("the kernel does not list its TCP sockets: %w", err)
		case len(inodes) == 0:
			continue
		case p == nil || slices.Contains(inodes, c.ownSockets[port]):
			return nil
		}
		if own := slices.IndexFunc(inodes, p.OwnsSocket()); own >= 0 {
			if c.ownSockets == nil {
				c.ownSockets = map[uint16]uint32{}
			}
			c.ownSockets[port] = inodes[own]
			return nil
		}
		failure = "port %d is held by a process that is not the component's"
	}
	return fmt.Errorf(failure, port)
}
