package sockets

import (
	"encoding/binary"
	"net/netip"
	"time"
	"unsafe"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"
)

// These attributes, of linux/inet_diag.h, may follow a diagMessage.
const (
	attributeTCPInfo = 2
	attributeMemory  = 7
)

// socketID is a struct inet_diag_sockid. Its ports and addresses are big-endian.
type socketID struct {
	LocalPort, RemotePort [2]byte
	Local, Remote         [16]byte
	Interface             uint32
	Cookie                [2]uint32
}

// diagRequest is a struct inet_diag_req_v2.
type diagRequest struct {
	Family, Protocol, Attributes, _ uint8
	States                          uint32
	_                               socketID
}

// diagMessage is a struct inet_diag_msg.
type diagMessage struct {
	Family, State, _, _ uint8
	socketID
	_, ReadQueue, WriteQueue, UID, Inode uint32
}

// bytesOf returns the memory of a kernel structure. Copying into that also suits a kernel whose version of it is shorter or longer.
func bytesOf[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

func dump(kind Kind) (all []*Socket, err error) {
	conn, err := netlink.Dial(unix.NETLINK_SOCK_DIAG, nil)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	for _, family := range []uint8{unix.AF_INET, unix.AF_INET6} {
		request := diagRequest{Family: family, Protocol: filters[kind].protocol, States: filters[kind].states}
		switch kind {
		case Connected:
			request.Attributes = 1 << (attributeTCPInfo - 1)
		case UDP:
			request.Attributes = 1 << (attributeMemory - 1)
		}
		header := netlink.Header{Type: unix.SOCK_DIAG_BY_FAMILY, Flags: netlink.Request | netlink.Dump}
		replies, err := conn.Execute(netlink.Message{Header: header, Data: bytesOf(&request)})
		if err != nil {
			return nil, err
		}
		now := time.Now()
		for _, reply := range replies {
			socket, err := decode(reply.Data, now)
			if err != nil {
				return nil, err
			}
			all = append(all, socket)
		}
	}
	return all, nil
}

func decode(data []byte, now time.Time) (*Socket, error) {
	var m diagMessage
	attributes, err := netlink.NewAttributeDecoder(data[copy(bytesOf(&m), data):])
	if err != nil {
		return nil, err
	}
	s := &Socket{
		Local: m.address(m.Local, m.LocalPort), Remote: m.address(m.Remote, m.RemotePort),
		Cookie: uint64(m.Cookie[1])<<32 | uint64(m.Cookie[0]), UID: m.UID, Inode: m.Inode,
		In:  Direction{Queued: int64(m.ReadQueue), Closed: m.State == unix.BPF_TCP_CLOSE_WAIT},
		Out: Direction{Queued: int64(m.WriteQueue), Closed: m.State == unix.BPF_TCP_FIN_WAIT1 || m.State == unix.BPF_TCP_FIN_WAIT2},
	}
	for attributes.Next() {
		switch attributes.Type() {
		case attributeTCPInfo:
			var info unix.TCPInfo
			copy(bytesOf(&info), attributes.Bytes())
			s.In.Bytes, s.In.Last = int64(info.Bytes_received), now.Add(-time.Duration(info.Last_data_recv)*time.Millisecond)
			s.Out.Bytes, s.Out.Last = int64(info.Bytes_acked), now.Add(-time.Duration(info.Last_data_sent)*time.Millisecond)
		case attributeMemory:
			var memory [unix.SK_MEMINFO_VARS]uint32
			copy(bytesOf(&memory), attributes.Bytes())
			s.Drops = int64(memory[unix.SK_MEMINFO_DROPS])
		}
	}
	if s.In.Closed && s.In.Queued > 0 { // The kernel counts the peer's FIN as a byte.
		s.In.Queued--
	}
	return s, attributes.Err()
}

func (m diagMessage) address(host [16]byte, port [2]byte) netip.AddrPort {
	address := netip.AddrFrom16(host).Unmap()
	if m.Family == unix.AF_INET {
		address = netip.AddrFrom4([4]byte(host[:4]))
	}
	return netip.AddrPortFrom(address, binary.BigEndian.Uint16(port[:]))
}
