package process

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// exitPoll is how often an adopted process is looked for on a kernel without pidfd.
const exitPoll = 200 * time.Millisecond

// Identity tells a process from a later one with the same pid, within one boot.
type Identity struct {
	PID int `json:"pid"`
	// Start is in clock ticks since boot.
	Start uint64 `json:"start"`
}

// Alive reports whether the process is still running.
func (id Identity) Alive() bool {
	stat, err := readStat(id.PID)
	return err == nil && stat.Starttime == id.Start && running(stat)
}

// Process is the first process of a component.
type Process struct {
	Identity
	instance string
	done     chan struct{}
	exit     Exit
}

// Exit is how a process ended.
type Exit struct {
	// status is nil if no agent saw the exit.
	status *unix.WaitStatus
}

// Success reports an exit with status 0.
func (e Exit) Success() bool {
	return e.status != nil && e.status.Exited() && e.status.ExitStatus() == 0
}

func (e Exit) String() string {
	switch {
	case e.status == nil:
		return "was lost: it ended where no agent could see how"
	case e.status.Signaled():
		return fmt.Sprintf("was ended by %s (%s)", unix.SignalName(e.status.Signal()), e.status.Signal())
	}
	return fmt.Sprintf("exited with status %d", e.status.ExitStatus())
}

// Adopt watches a process that an earlier agent launched. It may be gone already.
func Adopt(id Identity, instance string) *Process { return watch(id, instance, false) }

// Done is closed when the process has ended. What it started may live on.
func (p *Process) Done() <-chan struct{} { return p.done }

// Exit is valid after Done.
func (p *Process) Exit() Exit { return p.exit }

func watch(id Identity, instance string, child bool) *Process {
	p := &Process{Identity: id, instance: instance, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		awaitPidfd(id)
		if child {
			p.exit = reap(id.PID)
		}
		for id.Alive() {
			time.Sleep(exitPoll)
		}
	}()
	return p
}

// awaitPidfd waits for the exit without holding a thread, if the kernel can.
func awaitPidfd(id Identity) {
	fd, err := unix.PidfdOpen(id.PID, 0)
	if err != nil {
		return
	}
	_ = unix.SetNonblock(fd, true)
	pidfd := os.NewFile(uintptr(fd), "pidfd")
	defer pidfd.Close()
	if raw, err := pidfd.SyscallConn(); err == nil {
		_ = raw.Read(func(uintptr) bool { return !id.Alive() })
	}
}

func reap(pid int) Exit {
	var status unix.WaitStatus
	for {
		switch _, err := unix.Wait4(pid, &status, 0, nil); {
		case err == nil:
			return Exit{&status}
		case !errors.Is(err, syscall.EINTR):
			return Exit{}
		}
	}
}
