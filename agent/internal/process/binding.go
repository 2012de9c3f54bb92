package process

import (
	"errors"
	"fmt"
	"math/bits"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/agent/internal/affinity"
	"terraform-provider-rh/internal/cpulist"
)

// mask is the kernel's set of CPUs or NUMA nodes. unix.CPUSet stops at 1024.
type mask [(cpulist.Highest + 1) / bits.UintSize]uint

// maxSockets is the most NUMA nodes that a kernel takes a mask of.
const maxSockets = 1024

func maskOf(set cpulist.Set) *mask {
	var m mask
	for _, n := range set {
		m[n/bits.UintSize] |= 1 << (n % bits.UintSize)
	}
	return &m
}

func (m *mask) set() cpulist.Set {
	var set cpulist.Set
	for n := range cpulist.Highest + 1 {
		if m[n/bits.UintSize]&(1<<(n%bits.UintSize)) != 0 {
			set = append(set, n)
		}
	}
	return set
}

// thisThread stands for the caller in affinityOf.
const thisThread = 0

func affinityOf(pid int, call uintptr, m *mask) error {
	_, _, errno := unix.RawSyscall(call, uintptr(pid), unsafe.Sizeof(*m), uintptr(unsafe.Pointer(m)))
	if errno != 0 {
		return errno
	}
	return nil
}

func setMemoryPolicy(mode uintptr, sockets cpulist.Set) error {
	_, _, errno := unix.RawSyscall(unix.SYS_SET_MEMPOLICY, mode, uintptr(unsafe.Pointer(maskOf(sockets))), maxSockets+1)
	if errno != 0 {
		return errno
	}
	return nil
}

// withBinding runs fork on a thread that is bound already. A child inherits that,
// so the binding is in force before its first instruction, with no helper program.
func withBinding(binding affinity.Binding, fork func() error) error {
	if binding.CPUs == nil {
		return fork()
	}
	return onSpareThread(func() error {
		if err := affinityOf(thisThread, unix.SYS_SCHED_SETAFFINITY, maskOf(binding.CPUs)); err != nil {
			return fmt.Errorf("cannot bind it to CPUs %s: %w", binding.CPUs, err)
		}
		if binding.Sockets != nil {
			// A kernel without NUMA has one socket, and nothing to bind.
			if err := setMemoryPolicy(unix.MPOL_BIND, binding.Sockets); err != nil && !errors.Is(err, unix.ENOSYS) {
				return fmt.Errorf("cannot bind its memory to socket %s: %w", binding.Sockets, err)
			}
		}
		return fork()
	})
}

// onSpareThread runs work on a thread that ends with it.
func onSpareThread(work func() error) error {
	result := make(chan error, 1)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			result <- work()
			return
		}
		// The first thread cannot end, and is the one that /proc shows for the agent. Holding it
		// makes the work go to another.
		defer runtime.UnlockOSThread()
		result <- onSpareThread(work)
	}()
	return <-result
}

// Bindable returns those of the CPUs that the agent's cpuset lets it bind to.
func Bindable(cpus cpulist.Set) (cpulist.Set, error) {
	granted := &mask{}
	err := withBinding(affinity.Binding{CPUs: cpus}, func() error { return affinityOf(thisThread, unix.SYS_SCHED_GETAFFINITY, granted) })
	return granted.set().Within(cpus), err
}
