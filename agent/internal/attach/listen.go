package attach

import (
	"fmt"
	"net"
	"net/netip"
	"os"

	"github.com/prometheus/procfs"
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
	return &ownUserOnly{Listener: listener, uid: uint64(os.Geteuid()), warn: warn}, nil
}

type ownUserOnly struct {
	net.Listener
	uid  uint64
	warn func(string)
}

func (l *ownUserOnly) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		uid, open := ownerOfPeer(conn)
		if open && uid == l.uid {
			return conn, nil
		}
		_ = conn.Close()
		if open {
			l.warn(fmt.Sprintf("refused a connection from the user with id %d, as the token is not theirs", uid))
		}
	}
}

// ownerOfPeer returns the user whose socket is the other end of a connection on this machine.
func ownerOfPeer(conn net.Conn) (uid uint64, open bool) {
	ours, theirs := conn.LocalAddr().(*net.TCPAddr), conn.RemoteAddr().(*net.TCPAddr)
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return 0, false
	}
	// An IPv6 socket can connect to an IPv4 address too. A table that cannot be read names no owner.
	v4, _ := proc.NetTCP()
	v6, _ := proc.NetTCP6()
	for _, socket := range append(v4, v6...) {
		// A socket that its process has closed has no inode, and is listed as root's.
		if socket.Inode != 0 && socket.LocalAddr.Equal(theirs.IP) && socket.LocalPort == uint64(theirs.Port) &&
			socket.RemAddr.Equal(ours.IP) && socket.RemPort == uint64(ours.Port) {
			return socket.UID, true
		}
	}
	return 0, false
}
