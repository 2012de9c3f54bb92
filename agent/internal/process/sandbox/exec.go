package sandbox

import (
	"math"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	lastSignal = 64
	// signalSetBytes is the size of the kernel's set of signals.
	signalSetBytes = lastSignal / 8
)

// cloneArguments is the kernel's struct clone_args.
type cloneArguments struct {
	flags, _, _, _, exitSignal, _, _, _, _, _, cgroup uint64
}

// clone begins a script.
func (c *script) clone(flags uintptr, sys *syscall.SysProcAttr) {
	c.describe("start a process in namespaces of its own")
	flags |= unix.CLONE_VM | unix.CLONE_VFORK
	if !sys.UseCgroupFD {
		c.add(unix.SYS_CLONE, flags|uintptr(unix.SIGCHLD))
		return
	}
	arguments := &cloneArguments{flags: uint64(flags) | unix.CLONE_INTO_CGROUP, exitSignal: uint64(unix.SIGCHLD), cgroup: uint64(sys.CgroupFD)}
	c.add(unix.SYS_CLONE3, address(c, arguments), unsafe.Sizeof(*arguments))
}

// exec ends a script with what syscall.ForkExec does in its child.
func (c *script) exec(program string, arguments []string, streams []uintptr, attributes *syscall.ProcAttr) {
	sys := attributes.Sys
	c.describe("set up its process")
	if sys.Setsid {
		c.add(unix.SYS_SETSID)
	}
	if sys.Setpgid {
		c.add(unix.SYS_SETPGID, 0, 0)
	}
	if user := sys.Credential; user != nil {
		c.add(sysSetgroups, uintptr(len(user.Groups)), address(c, unsafe.SliceData(user.Groups)))
		c.add(sysSetgid, uintptr(user.Gid))
		c.add(sysSetuid, uintptr(user.Uid))
	}
	if sys.Pdeathsig != 0 { // A change of user would clear it.
		c.add(unix.SYS_PRCTL, unix.PR_SET_PDEATHSIG, uintptr(sys.Pdeathsig))
	}
	// Go keeps descriptors 0 to 2 open, so none of the files has such a number.
	for stream, file := range streams {
		c.add(unix.SYS_DUP3, file, uintptr(stream))
	}
	// The exec would close the others too. But if it hangs on a dead mount, they would keep
	// the agent's port and the locks of its stores from the next agent.
	if hasCloseRange() {
		c.add(unix.SYS_CLOSE_RANGE, uintptr(len(streams)), math.MaxUint32)
	}
	var files unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &files) == nil {
		files.Cur = min(files.Cur, inheritedFileLimit())
		c.add(unix.SYS_PRLIMIT64, 0, unix.RLIMIT_NOFILE, address(c, &files))
	}
	c.resetSignals()

	c.describe("")
	c.add(unix.SYS_CHDIR, c.text(attributes.Dir))
	c.add(unix.SYS_EXECVE, c.text(program), c.texts(arguments), c.texts(attributes.Env))
}

// resetSignals gives every signal its default action, and then unblocks them all.
func (c *script) resetSignals() {
	zeros := address(c, new([4]uint64)) // This is both the default action and the empty set.
	for signal := syscall.Signal(1); signal <= lastSignal; signal++ {
		if signal != unix.SIGKILL && signal != unix.SIGSTOP {
			c.add(unix.SYS_RT_SIGACTION, uintptr(signal), zeros, 0, signalSetBytes)
		}
	}
	c.add(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, zeros, 0, signalSetBytes)
}

// hasCloseRange reports whether the kernel has that call (Linux 5.9), and no seccomp filter refuses it.
var hasCloseRange = sync.OnceValue(func() bool { return unix.CloseRange(math.MaxUint32, math.MaxUint32, 0) == nil })

// inheritedFileLimit returns the soft limit on open files that the agent was started with, which
// programs that use select need. Go has raised it, and shows the old value only to its own children.
var inheritedFileLimit = sync.OnceValue(func() uint64 {
	output, _ := exec.Command("/bin/sh", "-c", "ulimit -Sn").Output() //nolint:noctx // It ends at once.
	limit, err := strconv.ParseUint(strings.TrimSpace(string(output)), 10, 64)
	if err != nil {
		return unix.FD_SETSIZE
	}
	return limit
})
