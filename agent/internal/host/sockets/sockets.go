// Package sockets lists the TCP and UDP sockets of the agent's network namespace, through the
// kernel's socket diagnostics; see sock_diag(7). That needs no privilege.
package sockets

import (
	"net"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Kind is a set of sockets that are listed together.
type Kind int

// The kinds. A TCP connection that is closed in one direction still counts as Connected, since data may flow in the other.
const (
	Listening Kind = iota
	Connected
	UDP
	// established is quicker to list than Connected, as its sockets come without their counts.
	established
)

// filters has the protocol of each kind, and the bits of its states.
var filters = [...]struct {
	protocol uint8
	states   uint32
}{
	Listening:   {unix.IPPROTO_TCP, 1 << unix.BPF_TCP_LISTEN},
	Connected:   {unix.IPPROTO_TCP, 1<<unix.BPF_TCP_ESTABLISHED | 1<<unix.BPF_TCP_CLOSE_WAIT | 1<<unix.BPF_TCP_FIN_WAIT1 | 1<<unix.BPF_TCP_FIN_WAIT2},
	UDP:         {unix.IPPROTO_UDP, 1<<unix.BPF_TCP_ESTABLISHED | 1<<unix.BPF_TCP_CLOSE},
	established: {unix.IPPROTO_TCP, 1 << unix.BPF_TCP_ESTABLISHED},
}

// Socket is one as the kernel described it. An IPv4 peer of a dual-stack socket has its IPv4 address.
type Socket struct {
	Local, Remote netip.AddrPort
	// Cookie tells it from any later socket with the same addresses.
	Cookie uint64
	// UID is the user whose process has opened it.
	UID uint32
	// Inode is 0 if no process has it open, as before it is accepted.
	Inode   uint32
	In, Out Direction
	// Drops counts the datagrams that a UDP socket had no room for.
	Drops int64
}

// Direction is what a socket has received, or what it has sent.
type Direction struct {
	// Queued is what is not yet read, or not yet acknowledged.
	Queued int64
	// Bytes is what has arrived or was acknowledged so far, and Last is when data last passed. The kernel keeps both only for TCP.
	Bytes int64
	Last  time.Time
	// Closed is set once the sender has ended this direction.
	Closed bool
}

// List is the sockets of one kind at one moment. It never changes.
type List struct {
	At          time.Time
	ByLocalPort map[uint16][]*Socket
	ByRemote    map[netip.AddrPort][]*Socket
}

// Lister lets all who ask at about the same time share one List. The zero value is ready, and it is safe for concurrent use.
type Lister struct {
	mu    sync.Mutex
	lists [len(filters)]List
}

// List returns one that was made after a time.
func (l *Lister) List(kind Kind, after time.Time) (List, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lists[kind].At.After(after) {
		return l.lists[kind], nil
	}
	all, err := dump(kind)
	if err != nil {
		return List{}, err
	}
	list := List{At: time.Now(), ByLocalPort: map[uint16][]*Socket{}, ByRemote: map[netip.AddrPort][]*Socket{}}
	for _, socket := range all {
		list.ByLocalPort[socket.Local.Port()] = append(list.ByLocalPort[socket.Local.Port()], socket)
		list.ByRemote[socket.Remote] = append(list.ByRemote[socket.Remote], socket)
	}
	l.lists[kind] = list
	return list, nil
}

// PeerOf returns the socket at the other end of a TCP connection, or nil if that has been closed or is on another machine.
func PeerOf(conn net.Conn) (*Socket, error) {
	ours, theirs := conn.LocalAddr().(*net.TCPAddr).AddrPort(), conn.RemoteAddr().(*net.TCPAddr).AddrPort()
	all, err := dump(established)
	for _, socket := range all {
		// A socket that its process has closed has no inode, and may be listed as root's.
		if socket.Local == theirs && socket.Remote == ours && socket.Inode != 0 {
			return socket, nil
		}
	}
	return nil, err
}
