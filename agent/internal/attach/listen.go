package attach

import (
	"fmt"
	"net"
	"net/netip"
	"os"

	"terraform-provider-rh/agent/internal/host/sockets"
)

// Listen takes an ADDRESS:PORT on loopback. CORBA has no authentication, so the listener
// hangs up on every process but those of this user, and tells warn.
func Listen(address string, warn func(string)) (net.Listener, error) {
	parsed, err := netip.ParseAddrPort(address)
	if err != nil || !parsed.Addr().IsLoopback() {
		return nil, fmt.Errorf("%q is not a loopback address with a port, such as 127.0.0.1:2809. CORBA has no authentication, "+
			"so to use a script on another machine, run rh-agent attach there with --endpoint", address)
	}
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(parsed))
	if err != nil {
		return nil, fmt.Errorf("%w. If omniNames has the port, stop it or choose another with --listen", err)
	}
	return &ownUserOnly{Listener: listener, uid: uint32(os.Geteuid()), warn: warn}, nil
}

type ownUserOnly struct {
	net.Listener
	uid  uint32
	warn func(string)
}

func (l *ownUserOnly) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		peer, err := sockets.PeerOf(conn)
		switch {
		case peer != nil && peer.UID == l.uid:
			return conn, nil
		case peer != nil:
			l.warn(fmt.Sprintf("refused a connection from the user with id %d, as the token is not theirs", peer.UID))
		case err != nil:
			l.warn("refused a connection, as the kernel does not say whose it is: " + err.Error())
		}
		_ = conn.Close()
	}
}
