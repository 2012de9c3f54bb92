package sandbox

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The versions of Landlock's interface that came with Linux 5.19 and 6.12. The very first is
// of no use, as it keeps a process from moving files between folders.
const (
	landlockForTracing = 2
	landlockForSignals = 6
)

// landlockVersion returns 0 if the kernel has no Landlock, or has not enabled it.
func landlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// newRuleset returns rules that leave all files alone. Each process that takes them on gets a domain
// of its own, and Landlock never lets a process trace or inspect one outside its domain.
func newRuleset(version int) (*os.File, error) {
	if version >= landlockForSignals {
		return createRuleset(unix.LandlockRulesetAttr{Scoped: unix.LANDLOCK_SCOPE_SIGNAL})
	}
	// Older rules must restrict something about files. These restrict moving them, and then allow it everywhere.
	ruleset, err := createRuleset(unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER})
	if err != nil {
		return nil, err
	}
	root, err := os.OpenFile("/", unix.O_PATH, 0)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	rule := unix.LandlockPathBeneathAttr{Allowed_access: unix.LANDLOCK_ACCESS_FS_REFER, Parent_fd: int32(root.Fd())}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset.Fd(), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return nil, errno
	}
	return ruleset, nil
}

func createRuleset(attributes unix.LandlockRulesetAttr) (*os.File, error) {
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes), 0)
	if errno != 0 {
		return nil, errno
	}
	return os.NewFile(fd, "landlock"), nil
}

func (c *script) enterLandlock(w Walls) {
	c.describe("enter a Landlock domain")
	if w.noNewPrivileges {
		c.add(unix.SYS_PRCTL, unix.PR_SET_NO_NEW_PRIVS, 1)
	}
	c.add(unix.SYS_LANDLOCK_RESTRICT_SELF, w.Landlock.Fd())
}
