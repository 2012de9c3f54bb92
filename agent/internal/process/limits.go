package process

import (
	"fmt"
	"sync"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/internal/api"
)

// ownLimits is held for writing while the agent has taken on a component's limits for a fork.
var ownLimits sync.RWMutex

// Grants returns the highest rtprio and memlock that a component can be given.
// It asks the kernel once, since that holds up every launch.
var Grants = sync.OnceValues(func() (rtprio, memlockMB int64) {
	ownLimits.Lock()
	defer ownLimits.Unlock()
	rtprio, memlockMB = int64(min(highestLimit(unix.RLIMIT_RTPRIO), api.MaxRTPrio)), api.Unlimited
	if bytes := highestLimit(unix.RLIMIT_MEMLOCK); bytes != unix.RLIM_INFINITY {
		memlockMB = int64(bytes >> 20)
	}
	return rtprio, memlockMB
})

// ExecLimit returns the bytes that the arguments and variables of a component or
// a hook may take. They inherit the agent's limit on the stack, which decides that.
func ExecLimit() int64 {
	var stack unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_STACK, &stack) // fails only for an unknown resource
	return api.ExecLimit(stack.Cur)
}

// highestLimit finds out by trying, since a capability in a user namespace does not allow a higher limit.
func highestLimit(resource int) uint64 {
	restore, err := setLimit(resource, unix.RLIM_INFINITY)
	if err == nil {
		restore()
		return unix.RLIM_INFINITY
	}
	var own unix.Rlimit
	_ = unix.Getrlimit(resource, &own)
	return own.Max
}

// setLimit never lowers the hard limit, which could not be undone.
func setLimit(resource int, value uint64) (restore func(), err error) {
	var own unix.Rlimit
	if err := unix.Getrlimit(resource, &own); err != nil {
		return nil, err
	}
	return func() { _ = unix.Setrlimit(resource, &own) }, unix.Setrlimit(resource, &unix.Rlimit{Cur: value, Max: max(value, own.Max)})
}

// withLimits runs fork while the agent has the component's limits and OOM score, so that the
// child inherits them before its first instruction.
func withLimits(spec Spec, fork func() error) error {
	restoreScore := dropOOMScore()
	defer restoreScore()
	if spec.RTPrio == nil && spec.MemlockMB == nil {
		ownLimits.RLock()
		defer ownLimits.RUnlock()
		return fork()
	}
	ownLimits.Lock()
	defer ownLimits.Unlock()
	if spec.RTPrio != nil {
		restore, err := setLimit(unix.RLIMIT_RTPRIO, uint64(*spec.RTPrio))
		if err != nil {
			return fmt.Errorf("cannot grant rtprio %d: %w", *spec.RTPrio, err)
		}
		defer restore()
	}
	if spec.MemlockMB != nil {
		bytes := uint64(unix.RLIM_INFINITY)
		if *spec.MemlockMB != api.Unlimited {
			bytes = uint64(*spec.MemlockMB) << 20
		}
		restore, err := setLimit(unix.RLIMIT_MEMLOCK, bytes)
		if err != nil {
			return fmt.Errorf("cannot grant memlock %d: %w", *spec.MemlockMB, err)
		}
		defer restore()
	}
	return fork()
}
