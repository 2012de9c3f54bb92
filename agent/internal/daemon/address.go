package daemon

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"

	"terraform-provider-rh/agent/internal/host"
)

// advertised returns the HOST:PORT at which other nodes find this one.
func (d *daemon) advertised(ctx context.Context) (string, error) {
	if d.Advertise != "" {
		if name, _, err := net.SplitHostPort(d.Advertise); err != nil || name == "" || net.ParseIP(name).IsUnspecified() {
			return "", fmt.Errorf("--advertise: %q is not a HOST:PORT that other nodes could dial", d.Advertise)
		}
		return d.Advertise, nil
	}

	bound := d.listener.Addr().(*net.TCPAddr)
	ip := bound.IP
	if d.member.Domain != "" && (ip.IsUnspecified() || ip.IsLoopback()) {
		toward, err := host.AddressToward(ctx, strings.Split(d.member.Domain, ",")[0])
		switch {
		case err == nil && !toward.IsLoopback():
			ip = toward
		case err != nil && d.member.Address != "":
			// The network may not be up yet, and the components must not wait for it.
			return d.member.Address, nil
		case err != nil:
			return "", fmt.Errorf("cannot find a route to the domain at %s: %w. If only a proxy reaches it, set --advertise", d.member.Domain, err)
		}
	}
	var err error
	if ip.IsUnspecified() {
		ip, err = host.FirstAddress()
	}
	return net.JoinHostPort(ip.String(), strconv.Itoa(bound.Port)), err
}

// ownAddress is where the founding agent's node finds its domain.
func ownAddress(listener net.Listener) string {
	bound := *listener.Addr().(*net.TCPAddr)
	if bound.IP.IsUnspecified() {
		bound.IP = net.IPv4(127, 0, 0, 1)
	}
	return bound.String()
}
