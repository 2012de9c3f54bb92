// Package host measures the machine that the agent runs on.
package host

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/shirou/gopsutil/v3/cpu"
	"github.com/shirou/gopsutil/v3/mem"
	"golang.org/x/sys/unix"

	"terraform-provider-rh/internal/api"
)

// Detect returns the hardware, with os and processor spelled as uname does,
// which is how REDHAWK's profiles spell them.
func Detect() (api.Hardware, error) {
	var name unix.Utsname
	unameErr := unix.Uname(&name)
	cores, cpuErr := cpu.Counts(true)
	memory, memErr := mem.VirtualMemory()
	if err := errors.Join(unameErr, cpuErr, memErr); err != nil {
		return api.Hardware{}, fmt.Errorf("cannot detect the hardware: %w", err)
	}
	return api.Hardware{
		CPUCores:      float64(cores),
		MemoryMB:      int64(memory.Total >> 20),
		OSName:        unix.ByteSliceToString(name.Sysname[:]),
		ProcessorName: unix.ByteSliceToString(name.Machine[:]),
	}, nil
}

// BootID differs between machines, and between boots of one.
func BootID() (string, error) {
	id, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id)), err
}

// Usage is one reading of the whole machine.
type Usage struct {
	// CPUSeconds is the processor time used since boot.
	CPUSeconds float64
	MemFreeMB  int64
}

// Measure reads the machine's usage.
func Measure() (Usage, error) {
	times, err := cpu.Times(false)
	if err != nil || len(times) == 0 {
		return Usage{}, errors.Join(errors.New("cannot read the processor times"), err)
	}
	memory, err := mem.VirtualMemory()
	if err != nil {
		return Usage{}, err
	}
	t := times[0]
	return Usage{CPUSeconds: t.User + t.Nice + t.System + t.Irq + t.Softirq + t.Steal, MemFreeMB: int64(memory.Available >> 20)}, nil
}

// PortTaken reports whether another program has a TCP port, on any address.
func PortTaken(ctx context.Context, port int) bool {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", ":"+strconv.Itoa(port))
	if err == nil {
		_ = listener.Close()
	}
	return errors.Is(err, syscall.EADDRINUSE)
}
