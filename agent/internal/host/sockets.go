package host

import (
	"encoding/binary"
	"net"
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"
)

// TCPSocket is one that some process has open. An IPv4 address is given as such, also for an IPv6 socket.
type TCPSocket struct {
	Local, Remote netip.AddrPort
	UID, Inode    uint32
}

// EachTCPSocket visits those whose state has its bit in states, such as 1 << unix.BPF_TCP_LISTEN.
func EachTCPSocket(states uint32, visit func(TCPSocket)) error {
	err := eachOfFamily(unix.AF_INET, states, visit)
	if err != nil {
		return err
	}
	return eachOfFamily(unix.AF_INET6, states, visit)
}

// PeerOf returns the socket at the other end of a TCP connection, or nil if that has been closed or is on another machine.
func PeerOf(conn net.Conn) (peer *TCPSocket, err error) {
	ours, theirs := conn.LocalAddr().(*net.TCPAddr).AddrPort(), conn.RemoteAddr().(*net.TCPAddr).AddrPort()
	err = EachTCPSocket(1<<unix.BPF_TCP_ESTABLISHED, func(socket TCPSocket) {
		if socket.Local == theirs && socket.Remote == ours {
			peer = &socket
		}
	})
	return peer, err
}

// diagRequest is a netlink message with a struct inet_diag_req_v2; see sock_diag(7).
type diagRequest struct {
	unix.NlMsghdr
	Family, Protocol uint8
	_                [2]byte
	States           uint32
	_                [48]byte // which socket, if not all
}

// These are the places of fields in the struct inet_diag_msg that describes each socket.
const (
	localPortOffset     = 4
	remotePortOffset    = 6
	localAddressOffset  = 8
	remoteAddressOffset = 24
	uidOffset           = 64
	inodeOffset         = 68
)

func readSocket(family uint8, message []byte) TCPSocket {
	end := func(addressOffset, portOffset int) netip.AddrPort {
		address := netip.AddrFrom16([16]byte(message[addressOffset:])).Unmap()
		if family == unix.AF_INET {
			address = netip.AddrFrom4([4]byte(message[addressOffset:]))
		}
		return netip.AddrPortFrom(address, binary.BigEndian.Uint16(message[portOffset:]))
	}
	return TCPSocket{
		Local: end(localAddressOffset, localPortOffset), Remote: end(remoteAddressOffset, remotePortOffset),
		UID: binary.NativeEndian.Uint32(message[uidOffset:]), Inode: binary.NativeEndian.Uint32(message[inodeOffset:]),
	}
}

func eachOfFamily(family uint8, states uint32, visit func(TCPSocket)) error {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request := diagRequest{Family: family, Protocol: unix.IPPROTO_TCP, States: states}
	request.NlMsghdr = unix.NlMsghdr{Len: uint32(binary.Size(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST | unix.NLM_F_DUMP}
	encoded, _ := binary.Append(nil, binary.NativeEndian, request) // Its size is fixed.
	_, err = unix.Write(fd, encoded)
	if err != nil {
		return err
	}
	buffer := make([]byte, 32<<10) // The kernel sends no more at once.
	for {
		n, err := unix.Read(fd, buffer)
		if err != nil {
			return err
		}
		messages, err := syscall.ParseNetlinkMessage(buffer[:n])
		if err != nil {
			return err
		}
		for _, m := range messages {
			if m.Header.Type == unix.NLMSG_DONE || m.Header.Type == unix.NLMSG_ERROR {
				if code := int32(binary.NativeEndian.Uint32(m.Data)); code < 0 {
					return unix.Errno(-code)
				}
				return nil
			}
			// A socket that its process has closed has no inode, and may be listed as root's.
			if socket := readSocket(family, m.Data); socket.Inode != 0 {
				visit(socket)
			}
		}
	}
}
