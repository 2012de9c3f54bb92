package flow

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/cilium/ebpf"
	"golang.org/x/sys/unix"
)

// lingering is how much longer than asked the counter stays, for a sample that comes late.
const lingering = 3 * time.Second

// datagramKey picks the datagrams to count. By itself a port's number means those that arrive for that port.
type datagramKey uint32

// These are added to the port's number.
const (
	// outgoing means the datagrams that this machine sends.
	outgoing datagramKey = 1 << 16
	// bySource means that the port is the one that they come from.
	bySource datagramKey = 1 << 17
)

// datagramCount is what has passed under one key since some moment. Counts of different epochs cannot be compared.
type datagramCount struct {
	epoch            int
	bytes, datagrams int64
	last             time.Time
}

// kernelCount is a value in the filters' map. LastNanoseconds is by CLOCK_MONOTONIC.
type kernelCount struct{ Bytes, Datagrams, LastNanoseconds int64 }

// datagramCounter counts UDP by port, which the kernel does for no socket. It attaches eBPF filters to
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

// count begins to count under a key if need be, and goes on for at least keep.
func (c *datagramCounter) count(key datagramKey, keep time.Duration) (datagramCount, error) {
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

	var value kernelCount
	err := c.counts.Lookup(uint32(key), &value)
	if errors.Is(err, ebpf.ErrKeyNotExist) {
		err = c.counts.Put(uint32(key), value)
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
