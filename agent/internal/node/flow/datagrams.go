package flow

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"golang.org/x/sys/unix"

	"terraform-provider-rh/agent/internal/model"
)

// lingering is how much longer than asked the counter stays, for a sample that comes late.
const lingering = 3 * time.Second

// outgoingKey is added to a port's number in the key of datagrams that are sent to it.
const outgoingKey = 1 << 16

// datagramCount is what was sent to a port since some moment. Counts of different epochs cannot be compared.
type datagramCount struct {
	epoch            int
	bytes, datagrams int64
	last             time.Time
}

// kernelCount is a value in the filters' map. LastNanoseconds is by CLOCK_MONOTONIC.
type kernelCount struct{ Bytes, Datagrams, LastNanoseconds int64 }

// datagramCounter counts UDP by destination port, which the kernel does for no socket. It attaches eBPF filters to
// packet sockets. They add up the lengths in UDP headers and then reject the packet, so none reaches the agent.
type datagramCounter struct {
	mu sync.Mutex
	// counts is nil while nothing is counted.
	counts  *ebpf.Map
	sockets []int
	epoch   int
	// until is when the counter will be closed. If opening it has failed, failure is the answer until then.
	until   time.Time
	failure error
}

// count begins to count for an end if need be, and goes on for at least keep.
func (c *datagramCounter) count(end model.SocketEnd, keep time.Duration) (datagramCount, error) {
	if end.Listens == end.Sends {
		return datagramCount{}, errors.New("datagrams are counted only where the receiver listens")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.until.IsZero() {
		c.epoch, c.failure = c.epoch+1, c.open()
		time.AfterFunc(lingering, c.closeIfUnused)
	}
	if until := time.Now().Add(keep + lingering); until.After(c.until) {
		c.until = until
	}
	if errors.Is(c.failure, os.ErrPermission) {
		return datagramCount{}, errors.New("counting datagrams needs an agent that is root, or has CAP_BPF and CAP_NET_RAW")
	}
	if c.failure != nil {
		return datagramCount{}, fmt.Errorf("the kernel cannot count datagrams: %w", c.failure)
	}

	key := uint32(end.Port)
	if end.Sends {
		key += outgoingKey
	}
	var value kernelCount
	err := c.counts.Lookup(key, &value)
	if errors.Is(err, ebpf.ErrKeyNotExist) {
		err = c.counts.Put(key, value)
	}
	count := datagramCount{epoch: c.epoch, bytes: value.Bytes, datagrams: value.Datagrams}
	if value.Datagrams > 0 {
		var now unix.Timespec
		_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // Every kernel has this clock.
		count.last = time.Now().Add(time.Duration(value.LastNanoseconds - now.Nano()))
	}
	return count, err
}

func (c *datagramCounter) open() (err error) {
	c.counts, err = ebpf.NewMap(&ebpf.MapSpec{
		Type: ebpf.Hash, KeySize: 4, ValueSize: uint32(binary.Size(kernelCount{})), MaxEntries: 1 << 14, Flags: unix.BPF_F_NO_PREALLOC,
	})
	// Only a socket for all protocols sees what is sent. But it would see a packet that arrives once on each of a
	// bond, a VLAN and a bridge, whereas a socket for IP sees it once.
	for _, protocol := range []uint16{unix.ETH_P_IP, unix.ETH_P_IPV6, unix.ETH_P_ALL} {
		if err == nil {
			err = c.attach(protocol)
		}
	}
	return err
}

func (c *datagramCounter) attach(protocol uint16) error {
	program, err := ebpf.NewProgram(&ebpf.ProgramSpec{Type: ebpf.SocketFilter, Instructions: countingFilter(c.counts, protocol == unix.ETH_P_ALL)})
	if err != nil {
		return err
	}
	defer program.Close() // The socket keeps it.
	// It gets no packets until it is bound to a protocol, and by then it has the filter.
	socket, err := unix.Socket(unix.AF_PACKET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	c.sockets = append(c.sockets, socket)
	err = unix.SetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_ATTACH_BPF, program.FD())
	if err != nil {
		return err
	}
	return unix.Bind(socket, &unix.SockaddrLinklayer{Protocol: networkOrder(protocol)})
}

func (c *datagramCounter) closeIfUnused() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if left := time.Until(c.until); left > 0 {
		time.AfterFunc(left, c.closeIfUnused)
		return
	}
	for _, socket := range c.sockets {
		_ = unix.Close(socket)
	}
	_ = c.counts.Close()
	c.counts, c.sockets, c.until = nil, nil, time.Time{}
}

func networkOrder(value uint16) uint16 {
	return binary.NativeEndian.Uint16(binary.BigEndian.AppendUint16(nil, value))
}

// countingFilter returns the program for the packets that a machine sends, or for those that are sent to it.
// A packet begins with its IP header. Of a datagram in fragments only the first counts, as that has the whole length.
func countingFilter(counts *ebpf.Map, outgoing bool) asm.Instructions {
	// These are offsets in struct __sk_buff, and in kernelCount.
	const packetType, etherType = 4, 16
	const bytes, datagrams, last = 0, 8, 16
	// These registers outlast calls. The loads from the packet need it in R6, and leave their result in R0.
	const packet, udpOffset, payload, count = asm.R6, asm.R7, asm.R8, asm.R9

	otherDirection, keyBase := asm.JGT.Imm(asm.R0, unix.PACKET_MULTICAST, "end"), int32(0)
	if outgoing {
		otherDirection, keyBase = asm.JNE.Imm(asm.R0, unix.PACKET_OUTGOING, "end"), outgoingKey
	}
	return asm.Instructions{
		asm.Mov.Reg(packet, asm.R1),
		asm.LoadMem(asm.R0, packet, packetType, asm.Word),
		otherDirection,
		asm.LoadMem(asm.R0, packet, etherType, asm.Word),
		asm.JEq.Imm(asm.R0, int32(networkOrder(unix.ETH_P_IPV6)), "ipv6"),
		asm.JNE.Imm(asm.R0, int32(networkOrder(unix.ETH_P_IP)), "end"),

		asm.LoadAbs(9, asm.Byte), // protocol
		asm.JNE.Imm(asm.R0, unix.IPPROTO_UDP, "end"),
		asm.LoadAbs(6, asm.Half), // fragment offset
		asm.JSet.Imm(asm.R0, 0x1fff, "end"),
		asm.LoadAbs(0, asm.Byte), // header length, in words
		asm.And.Imm(asm.R0, 0xf),
		asm.LSh.Imm(asm.R0, 2),
		asm.Mov.Reg(udpOffset, asm.R0),
		asm.Ja.Label("udp"),

		asm.Mov.Imm(udpOffset, 40).WithSymbol("ipv6"),
		asm.LoadAbs(6, asm.Byte), // next header
		asm.JEq.Imm(asm.R0, unix.IPPROTO_UDP, "udp"),
		asm.JNE.Imm(asm.R0, unix.IPPROTO_FRAGMENT, "end"),
		asm.LoadAbs(42, asm.Half), // fragment offset
		asm.JSet.Imm(asm.R0, 0xfff8, "end"),
		asm.LoadAbs(40, asm.Byte), // next header
		asm.JNE.Imm(asm.R0, unix.IPPROTO_UDP, "end"),
		asm.Mov.Imm(udpOffset, 48),

		asm.LoadInd(asm.R0, udpOffset, 4, asm.Half).WithSymbol("udp"), // length, with the header
		asm.Mov.Reg(payload, asm.R0),
		asm.Sub.Imm(payload, 8),
		asm.LoadInd(asm.R0, udpOffset, 2, asm.Half), // destination port
		asm.Add.Imm(asm.R0, keyBase),
		asm.StoreMem(asm.RFP, -4, asm.R0, asm.Word),
		asm.LoadMapPtr(asm.R1, counts.FD()),
		asm.Mov.Reg(asm.R2, asm.RFP),
		asm.Add.Imm(asm.R2, -4),
		asm.FnMapLookupElem.Call(),
		asm.JEq.Imm(asm.R0, 0, "end"), // Nobody watches this port.

		asm.Mov.Reg(count, asm.R0),
		asm.AddAtomic.Mem(count, payload, asm.DWord, bytes),
		asm.Mov.Imm(asm.R0, 1),
		asm.AddAtomic.Mem(count, asm.R0, asm.DWord, datagrams),
		asm.FnKtimeGetNs.Call(),
		asm.StoreMem(count, last, asm.R0, asm.DWord),

		asm.Mov.Imm(asm.R0, 0).WithSymbol("end"),
		asm.Return(),
	}
}
