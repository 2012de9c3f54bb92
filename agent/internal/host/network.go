package host

import (
	"context"
	"errors"
	"net"
	"strconv"
	"syscall"
)

// AddressToward returns this machine's address on the route to HOST:PORT.
func AddressToward(ctx context.Context, remote string) (net.IP, error) {
	// Connecting a UDP socket picks a route and sends nothing.
	conn, err := new(net.Dialer).DialContext(ctx, "udp", remote)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return conn.LocalAddr().(*net.UDPAddr).IP, nil
}

// FirstAddress returns the first address that is not loopback or link-local, or
// loopback if the machine has no other.
func FirstAddress() (net.IP, error) {
	addresses, err := net.InterfaceAddrs()
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.IsGlobalUnicast() {
			return network.IP, nil
		}
	}
	return net.IPv4(127, 0, 0, 1), err
}

// PortTaken reports whether another program has a TCP port, on any address.
func PortTaken(ctx context.Context, port int) bool {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", ":"+strconv.Itoa(port))
	if err == nil {
		_ = listener.Close()
	}
	return errors.Is(err, syscall.EADDRINUSE)
}
