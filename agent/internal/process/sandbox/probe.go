package sandbox

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Walls are the means of isolation that a machine offers to the agent.
type Walls struct {
	// Mounts is a mount namespace, and User the user namespace that it may need.
	Mounts, User bool
	// Landlock is a ruleset, or nil.
	Landlock *os.File
	// noNewPrivileges disables setuid programs. Landlock demands that of a process without CAP_SYS_ADMIN.
	noNewPrivileges bool
}

func (w Walls) namespaces() (flags uintptr) {
	if w.Mounts {
		flags |= unix.CLONE_NEWNS
	}
	if w.User {
		flags |= unix.CLONE_NEWUSER
	}
	return flags
}

// descriptors returns those that a child needs to enter the walls.
func (w Walls) descriptors() []uintptr {
	if w.Landlock == nil {
		return nil
	}
	return []uintptr{w.Landlock.Fd()}
}

// Probe finds the walls that work for components that run as uid. It also returns what they
// can still do for lack of the others, as clauses that follow "components".
func Probe(uid int) (walls Walls, gaps []string) { return probe(uid, landlockVersion()) }

func probe(uid, landlock int) (walls Walls, gaps []string) {
	files, processes := "other waveforms' files and secret files", "other waveforms' processes"
	if uid == os.Geteuid() {
		files, processes = "the agent's keys and tokens, and other waveforms' files, logs and secret files", "the agent and "+processes
	}
	walls = Walls{Mounts: true, User: os.Geteuid() != 0}
	err := walls.try()
	if err != nil {
		walls, gaps = Walls{}, []string{fmt.Sprintf("can read %s, as the agent %v", files, err)}
	}
	// Processes in different user namespaces cannot trace each other even without Landlock.
	if landlock >= landlockForSignals || landlock >= landlockForTracing && !walls.User {
		walls = walls.withLandlock(landlock)
	}
	if walls.Landlock == nil && !walls.User {
		gaps = append(gaps, "can trace "+processes+", and read their environment and files through /proc, for lack of Landlock (Linux 5.19)")
	}
	if walls.Landlock == nil || landlock < landlockForSignals {
		gaps = append(gaps, "can signal "+processes+", for lack of Landlock's scopes (Linux 6.12)")
	}
	if uid == 0 {
		gaps = []string{"run as root, and so can undo their isolation"}
	}
	return walls, gaps
}

// withLandlock returns w as it is if Landlock does not work.
func (w Walls) withLandlock(version int) Walls {
	ruleset, err := newRuleset(version)
	if err != nil {
		return w
	}
	for _, noNewPrivileges := range []bool{false, true} {
		with := Walls{Mounts: w.Mounts, User: w.User, Landlock: ruleset, noNewPrivileges: noNewPrivileges}
		if with.try() == nil {
			return with
		}
	}
	return w
}

// try launches a program that cannot exist, so ENOTDIR shows that all before the exec has worked.
func (w Walls) try() error {
	s := Sandbox{Walls: w, Hidden: []string{"/dev"}, Shown: []Mount{{Source: os.DevNull, Path: os.DevNull}}}
	pid, err := s.ForkExec(os.DevNull+"/none", nil, &syscall.ProcAttr{Dir: "/", Sys: &syscall.SysProcAttr{}})
	switch {
	case errors.Is(err, syscall.ENOTDIR):
		return nil
	case err != nil:
		return err
	}
	status := reap(pid)
	if status.Signaled() {
		return fmt.Errorf("cannot set up a child, which is ended by %s, as under a seccomp filter", unix.SignalName(status.Signal()))
	}
	return errors.New("cannot share memory with a child, as under an emulator")
}
