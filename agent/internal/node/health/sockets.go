package health

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/agent/internal/host"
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
		err := host.EachTCPSocket(tcpStates[kind], func(socket host.TCPSocket) {
			inodes[socket.Local.Port()] = append(inodes[socket.Local.Port()], socket.Inode)
		})
		if err != nil {
			return nil, err
		}
		list.made, list.inodes = time.Now(), inodes
	}
	return list.inodes[port], nil
}
