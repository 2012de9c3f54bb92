package sandbox

import (
	"fmt"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// HideFrom hides files from a process that already runs in a sandbox, and from all others in its mount
// namespace. It passes over the files that the process cannot reach anyway, and a process outside any sandbox.
func (w Walls) HideFrom(pid int, files []string) error {
	dir := fmt.Sprint("/proc/", pid)
	exposed := slices.DeleteFunc(slices.Clone(files), func(path string) bool { return !sameFile(path, dir+"/root"+path) })
	if !w.Mounts || len(exposed) == 0 || Unconfined(pid) {
		return nil
	}
	mounts, err := os.Open(dir + "/ns/mnt")
	if err != nil {
		return err
	}
	defer mounts.Close()
	users, err := os.Open(dir + "/ns/user")
	if err != nil {
		return err
	}
	defer users.Close()
	// It is checked once it is open, since the pid may have gone to another process.
	if sameFile(fmt.Sprint("/proc/self/fd/", mounts.Fd()), "/proc/self/ns/mnt") {
		return nil
	}

	// A process with threads cannot enter a user namespace, so a child does the work.
	var child script
	child.clone(0, &syscall.SysProcAttr{})
	child.describe("enter the namespaces of a component")
	if w.User {
		child.add(unix.SYS_SETNS, users.Fd(), unix.CLONE_NEWUSER)
	}
	child.add(unix.SYS_SETNS, mounts.Fd(), unix.CLONE_NEWNS)
	for _, path := range exposed {
		child.hideWhole(path)
	}
	child.add(unix.SYS_EXIT_GROUP, 0)
	childPID, err := child.run()
	if err == nil {
		reap(childPID)
	}
	return err
}

func sameFile(one, other string) bool {
	a, errA := os.Stat(one)
	b, errB := os.Stat(other)
	return errA == nil && errB == nil && os.SameFile(a, b)
}
