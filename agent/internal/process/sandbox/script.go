package sandbox

import (
	"cmp"
	"fmt"
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Namespaces must be set up between fork and exec, where Go can run no code and syscall.ForkExec
// offers no mounts. Starting a helper program for that would make a launch several times slower. So
// the parent lists the system calls beforehand, and a short loop of assembly makes them in the child.

// atWorkingDir is AT_FDCWD, which is negative, as the argument of a call.
const atWorkingDir = ^uintptr(-unix.AT_FDCWD - 1)

// usualCalls is room for all the calls of most scripts.
const usualCalls = 128

// call is one system call.
type call struct {
	number    uintptr
	arguments [6]uintptr
	// tolerated is an error that does not end the script, and failed is the one that did.
	tolerated, failed syscall.Errno
	// purpose completes "cannot" in the error.
	purpose string
}

func (c *call) tolerate(errno syscall.Errno) { c.tolerated = errno }

// script is the clone that makes a child, followed by all that the child does until its exec.
type script struct {
	calls []call
	// purpose is that of the calls being added.
	purpose string
	// pinned keeps in place the memory that the calls refer to by address.
	pinned runtime.Pinner
	err    error
}

// describe says what the calls that follow are for. With "", a failure is returned as its bare number.
func (c *script) describe(purpose string) { c.purpose = purpose }

// add appends a call. The result is valid until the next is added.
func (c *script) add(number uintptr, arguments ...uintptr) *call {
	next := call{number: number, purpose: c.purpose}
	copy(next.arguments[:], arguments)
	c.calls = append(c.calls, next)
	return &c.calls[len(c.calls)-1]
}

// address returns where a value lies, and keeps it there until the script has run.
func address[T any](c *script, value *T) uintptr {
	if value != nil {
		c.pinned.Pin(value)
	}
	return uintptr(unsafe.Pointer(value))
}

// text returns the address of a C string.
func (c *script) text(s string) uintptr {
	bytes, err := syscall.BytePtrFromString(s)
	c.err = cmp.Or(c.err, err)
	return address(c, bytes)
}

// texts returns the address of a list of C strings.
func (c *script) texts(list []string) uintptr {
	addresses := make([]uintptr, len(list)+1)
	for i, s := range list {
		addresses[i] = c.text(s)
	}
	return address(c, &addresses[0])
}

// run returns once the child has made its exec, or has failed.
func (c *script) run() (pid int, err error) {
	defer c.pinned.Unpin()
	if c.err != nil {
		return 0, c.err
	}
	// The child shares the agent's memory, so none of the agent's signal handlers may run in it.
	runtime.LockOSThread()
	var all, before unix.Sigset_t
	for i := range all.Val {
		all.Val[i] = ^all.Val[i]
	}
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &all, &before) // It fails only for bad arguments.
	pid = vfork(&c.calls[0])
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil)
	runtime.UnlockOSThread()

	if pid < 0 {
		c.calls[0].failed = syscall.Errno(-pid)
		return 0, c.calls[0].failure()
	}
	for _, call := range c.calls {
		if call.failed != 0 {
			reap(pid)
			return 0, call.failure()
		}
	}
	return pid, nil
}

// failure does not wrap the error's number, or callers would take it for the program's own failure.
func (c *call) failure() error {
	isClone := c.number == unix.SYS_CLONE || c.number == unix.SYS_CLONE3
	switch {
	case c.purpose == "":
		return c.failed
	case isClone && c.failed == unix.ENOSPC: // Its own text would blame a disk.
		return fmt.Errorf("cannot %s: the sysctl user.max_user_namespaces or user.max_mnt_namespaces allows no more", c.purpose)
	}
	return fmt.Errorf("cannot %s: %s", c.purpose, c.failed.Error())
}

// turns bounds the children that are being set up at once. Each takes a thread, which the agent
// then keeps for good, and they all need the kernel's one lock on mounts.
var turns = make(chan struct{}, min(runtime.GOMAXPROCS(0)+1, 8))

// longestTurn ends the turn of a child that hangs, as on a dead mount.
const longestTurn = 250 * time.Millisecond

func awaitTurn() (end func()) {
	turns <- struct{}{}
	timer := time.AfterFunc(longestTurn, func() { <-turns })
	return func() {
		if timer.Stop() {
			<-turns
		}
	}
}

func reap(pid int) (status unix.WaitStatus) {
	for err := error(unix.EINTR); err == unix.EINTR; { //nolint:errorlint // Wait4 returns a bare number.
		_, err = unix.Wait4(pid, &status, 0, nil)
	}
	return status
}
