package host

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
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

// NetworkNamespace names that of this process. It is empty on a kernel that has none.
func (m Machine) NetworkNamespace() string {
	name, _ := os.Readlink(m.path("proc/self/ns/net"))
	return name
}

// PortTaken reports whether a program has a port, on any address. It finds out by binding the port, so
// it could find another such try there. It therefore believes only three refusals at random times.
func PortTaken(ctx context.Context, port api.SocketPort) bool {
	for range 2 {
		if !cannotBind(ctx, port) {
			return false
		}
		wait.For(ctx, rand.N(20*time.Millisecond))
	}
	return cannotBind(ctx, port)
}

func cannotBind(ctx context.Context, port api.SocketPort) bool {
	var config net.ListenConfig
	address := ":" + strconv.Itoa(port.Number)
	refused := func(socket io.Closer, err error) bool {
		if err == nil {
			_ = socket.Close()
		}
		return errors.Is(err, syscall.EADDRINUSE)
	}
	return port.Protocol != api.ProtocolUDP && refused(config.Listen(ctx, "tcp", address)) ||
		port.Protocol != api.ProtocolTCP && refused(config.ListenPacket(ctx, "udp", address))
}

// Interfaces describes the network interfaces that are up.
func (m Machine) Interfaces() (map[string]model.Interface, error) {
	entries, err := os.ReadDir(m.path("sys/class/net"))
	interfaces := map[string]model.Interface{}
	for _, entry := range entries {
		var flags uint
		var speed float64
		dir := "sys/class/net/" + entry.Name()
		if m.scan(dir+"/flags", "%v", &flags) == nil && flags&syscall.IFF_UP != 0 {
			_ = m.scan(dir+"/speed", "%f", &speed) // a virtual one has none
			interfaces[entry.Name()] = model.Interface{
				MbitPerSecond: max(0, speed), Multicast: flags&syscall.IFF_MULTICAST != 0, Loopback: flags&syscall.IFF_LOOPBACK != 0,
			}
		}
	}
	return interfaces, err
}

// IsOwn reports whether a host name or address stands for this machine.
func IsOwn(ctx context.Context, name string) bool {
	addresses, _ := net.DefaultResolver.LookupIP(ctx, "ip", name)
	own, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(addresses, func(ip net.IP) bool {
		return ip.IsLoopback() || slices.ContainsFunc(own, func(a net.Addr) bool {
			network, ok := a.(*net.IPNet)
			return ok && network.IP.Equal(ip)
		})
	})
}

// FastestLink is in Mbit/s, and 0 if no interface tells its speed.
func FastestLink(interfaces map[string]model.Interface) (mbps int64) {
	for _, i := range interfaces {
		mbps = max(mbps, int64(i.MbitPerSecond))
	}
	return mbps
}
