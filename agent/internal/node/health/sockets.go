package health

import (
	"encoding/binary"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// listAge is for how long a list of sockets is used again. It lets checks that fall together share one.
const listAge = 10 * time.Millisecond

type socketKind int

const (
	listening socketKind = iota
	connected
)

// tcpStates has the bits of the TCP states of each kind. A connection that is closed
// in one direction still counts, since data may flow in the other.
var tcpStates = [...]uint32{
	listening: 1 << unix.BPF_TCP_LISTEN,
	connected: 1<<unix.BPF_TCP_ESTABLISHED | 1<<unix.BPF_TCP_CLOSE_WAIT | 1<<unix.BPF_TCP_FIN_WAIT1 | 1<<unix.BPF_TCP_FIN_WAIT2,
}

// Sockets lists the machine's TCP sockets for all of a node's checks. The zero value
// is ready, and it is safe for concurrent use.
type Sockets struct {
	mu    sync.Mutex
	lists [len(tcpStates)]struct {
		made   time.Time
		inodes map[uint16][]uint32
	}
}

// on returns the inodes of the sockets that have a local port.
func (s *Sockets) on(port uint16, kind socketKind) ([]uint32, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := &s.lists[kind]
	if time.Since(list.made) > listAge {
		inodes := make(map[uint16][]uint32, len(list.inodes))
		for _, family := range []uint8{unix.AF_INET, unix.AF_INET6} {
			err := listSockets(family, tcpStates[kind], inodes)
			if err != nil {
				return nil, err
			}
		}
		list.made, list.inodes = time.Now(), inodes
	}
	return list.inodes[port], nil
}

// diagRequest is a netlink message with a struct inet_diag_req_v2; see sock_diag(7).
type diagRequest struct {
	unix.NlMsghdr
	Family, Protocol uint8
	_                [2]byte
	States           uint32
	_                [48]byte // which socket, if not all
}

// These are the places of two fields in the struct inet_diag_msg that describes each socket.
const (
	localPortOffset = 4
	inodeOffset     = 68
)

// listSockets adds to inodes, by local port, the sockets in those states that some process has open.
func listSockets(family uint8, states uint32, inodes map[uint16][]uint32) error {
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
			port, inode := binary.BigEndian.Uint16(m.Data[localPortOffset:]), binary.NativeEndian.Uint32(m.Data[inodeOffset:])
			if inode != 0 {
				inodes[port] = append(inodes[port], inode)
			}
		}
	}
}
