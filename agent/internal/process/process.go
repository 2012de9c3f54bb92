package process

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// exitPoll is how often an adopted process is looked for on a kernel without pidfd.
const exitPoll = 50 * time.Millisecond

// reapWait is how long init is given to reap a process. In a container it may never.
const reapWait = 3 * time.Second

// Identity tells a process from a later one with the same pid, within one boot.
type Identity struct {
	PID int `json:"pid"`
	// Start is in clock ticks since boot.
	Start uint64 `json:"start"`
}

// Alive reports whether the process is still running.
func (id Identity) Alive() bool {
	st, err := readStat(id.PID)
	return err == nil && st.Start == id.Start && st.running()
}

// pidReused reports whether another process now has its pid.
func (id Identity) pidReused() bool {
	holder, err := readStat(id.PID)
	return err == nil && holder.Start != id.Start
}

// compare puts a parent before its children.
func (id Identity) compare(other Identity) int {
	return cmp.Or(cmp.Compare(id.Start, other.Start), cmp.Compare(id.PID, other.PID))
}

// Process is the first process of a component.
type Process struct {
	Identity
	instance string
	// A process in its session counts as its own only if that started at sessionFrom or later.
	sessionFrom uint64
	done        chan struct{}
	exit        Exit
	origin      origin
	tracker     *Tracker
	// members is guarded by the tracker's lock. Its entries are never changed in place.
	// changed is set from when it changes until the next Measure.
	members []stat
	changed bool
	// These are /proc/PID/stat and its cgroup's cpu.stat. The same lock guards them, and Stop closes them.
	statFile, cgroupFile keptFile
	// usage and memory belong to the caller of Measure.
	usage       Usage
	memory      memoryMeter
	enforcement enforcement
	// killedFor is set if the agent has killed it for its memory.
	killedFor atomic.Pointer[string]
}

// Exit is how a process ended.
type Exit struct {
	// status is nil if no agent saw the exit.
	status *unix.WaitStatus
	// oom is set if it was killed for its memory, and says how.
	oom string
}

// Success reports an exit with status 0.
func (e Exit) Success() bool {
	return e.status != nil && e.status.Exited() && e.status.ExitStatus() == 0
}

func (e Exit) String() string {
	switch {
	case e.oom != "":
		return e.oom
	case e.status == nil:
		return "was lost: it ended where no agent could see how"
	case e.status.Signaled():
		return fmt.Sprintf("was ended by %s (%s)", unix.SignalName(e.status.Signal()), e.status.Signal())
	}
	return fmt.Sprintf("exited with status %d", e.status.ExitStatus())
}

// Attach watches a process that an earlier agent launched in a cgroup, or in
// none. It may be gone already.
func (t *Tracker) Attach(id Identity, instance, inCgroup string) *Process {
	t.cgroups.recall(instance, cgroup(inCgroup))
	return t.watch(id, instance, launchedEarlier)
}

// Adopt watches a process that no agent launched. It and its descendants belong to the
// component, and so does what starts from now on in a session that it leads. The rest
// of its session or group does not, as that may include the shell that started it.
func (t *Tracker) Adopt(id Identity, instance string) *Process {
	return t.watch(id, instance, adopted)
}

// origin is who started a process.
type origin int

const (
	ownChild origin = iota
	launchedEarlier
	adopted
)

// IsOwnChild reports whether this very agent has launched the process.
func (p *Process) IsOwnChild() bool { return p.origin == ownChild }

// Done is closed when the process has ended. What it started may live on.
func (p *Process) Done() <-chan struct{} { return p.done }

// Exit is valid after Done.
func (p *Process) Exit() Exit { return p.exit }

func (t *Tracker) watch(id Identity, instance string, from origin) *Process {
	p := &Process{Identity: id, instance: instance, origin: from, tracker: t, done: make(chan struct{})}
	p.sessionFrom = id.Start
	if from == adopted {
		p.sessionFrom = ticksSinceBoot()
	}
	t.add(p, from == ownChild || id.Alive())
	go func() {
		defer close(p.done)
		pidfd := t.openPidfd(id)
		if pidfd != nil {
			defer pidfd.Close()
			awaitExit(pidfd, id)
		}
		if from == ownChild {
			p.exit = reap(id.PID)
		} else if pidfd != nil {
			p.exit = exitOfOrphan(pidfd)
		}
		for id.Alive() {
			time.Sleep(exitPoll)
		}
		p.exit.oom = p.oomCause()
	}()
	return p
}

// openPidfd returns nil if the process is gone, or the kernel has no pidfd.
func (t *Tracker) openPidfd(id Identity) *os.File {
	if t.withoutPidfd {
		return nil
	}
	fd, err := unix.PidfdOpen(id.PID, 0)
	if err != nil {
		return nil
	}
	if !id.Alive() || unix.SetNonblock(fd, true) != nil {
		_ = unix.Close(fd)
		return nil
	}
	return os.NewFile(uintptr(fd), "pidfd")
}

// awaitExit holds no thread while it waits.
func awaitExit(pidfd *os.File, id Identity) {
	if raw, err := pidfd.SyscallConn(); err == nil {
		_ = raw.Read(func(uintptr) bool { return !id.Alive() })
	}
}

// exitOfOrphan learns how a process ended that is not the agent's child. Linux
// tells that since 6.15, once the process has been reaped.
func exitOfOrphan(pidfd *os.File) Exit {
	for deadline := time.Now().Add(reapWait); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		info := unix.PidfdInfo{Mask: unix.PIDFD_INFO_EXIT}
		if unix.IoctlPidfdInfo(int(pidfd.Fd()), &info) != nil {
			break
		}
		if info.Mask&unix.PIDFD_INFO_EXIT != 0 {
			return Exit{status: new(unix.WaitStatus(info.Exit_code))}
		}
	}
	return Exit{}
}

func reap(pid int) Exit {
	var status unix.WaitStatus
	for {
		switch _, err := unix.Wait4(pid, &status, 0, nil); {
		case err == nil:
			return Exit{status: &status}
		case !errors.Is(err, syscall.EINTR):
			return Exit{}
		}
	}
}
