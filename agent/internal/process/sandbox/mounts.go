package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

const (
	// restrictions are the flags of a mount that a user namespace may add but never take away.
	restrictions = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC
	readOnly     = unix.MS_REMOUNT | unix.MS_BIND | unix.MS_RDONLY
	// coverName is the source that the table of mounts shows for the empty folder over a hidden one.
	coverName = "rh-hidden"
)

// mapOwnIDs makes the agent's user and group keep their numbers in the new user namespace.
func (c *script) mapOwnIDs() {
	for _, file := range [][2]string{
		{"uid_map", fmt.Sprintf("%d %[1]d 1", os.Geteuid())}, {"setgroups", "deny"}, {"gid_map", fmt.Sprintf("%d %[1]d 1", os.Getegid())},
	} {
		// A script cannot pass on a result. With descriptor 0 closed, that is the one that open returns.
		c.describe("write /proc/self/" + file[0])
		c.add(unix.SYS_CLOSE, 0)
		c.add(unix.SYS_OPENAT, atWorkingDir, c.text("/proc/self/"+file[0]), unix.O_WRONLY)
		c.add(unix.SYS_WRITE, 0, c.text(file[1]), uintptr(len(file[1])))
	}
}

func (c *script) hideFiles(s *Sandbox) {
	// The machine's later mounts reach the namespace, and none of its own leave it.
	c.describe("set up a mount namespace")
	c.mount("", "/", unix.MS_REC|unix.MS_SLAVE)

	for _, mountPoint := range s.ReadOnly {
		c.makeReadOnly(mountPoint)
	}
	// Folders with exceptions come first, as a source may lead through a link into one of the others.
	var whole []string
	for _, hidden := range outermost(s.Hidden) {
		shown := slices.DeleteFunc(slices.Clone(s.Shown), func(m Mount) bool { return !within(m.Path, hidden) })
		if len(shown) == 0 {
			whole = append(whole, hidden)
		} else {
			c.hideExcept(hidden, shown)
		}
	}
	for _, hidden := range whole {
		c.hideWhole(hidden)
	}
}

// makeReadOnly passes over a mount that has gone, or that the user cannot reach.
func (c *script) makeReadOnly(mountPoint string) {
	_, err := os.Stat(mountPoint)
	if err != nil {
		return
	}
	c.describe("make " + mountPoint + " read-only")
	c.mount("", mountPoint, readOnly|restrictionsAt(mountPoint)).tolerate(unix.EINVAL) // Nothing is mounted there now.
}

// outermost leaves out the paths that lie within another.
func outermost(paths []string) (kept []string) {
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if !slices.ContainsFunc(kept, func(outer string) bool { return within(path, outer) }) {
			kept = append(kept, path)
		}
	}
	return kept
}

// hideWhole tolerates a path that is removed before the child gets to it.
func (c *script) hideWhole(path string) {
	c.describe("hide " + path)
	switch info, err := os.Stat(path); {
	case err != nil:
	case info.IsDir():
		c.mountEmpty(path, unix.MS_RDONLY).tolerate(unix.ENOENT)
	default:
		// A device cannot be opened on a mount with nodev.
		c.mount(os.DevNull, path, unix.MS_BIND).tolerate(unix.ENOENT)
		c.mount("", path, readOnly|restrictions).tolerate(unix.ENOENT)
	}
}

func (c *script) hideExcept(dir string, shown []Mount) {
	// The child's working directory stays beneath the cover, so relative paths still reach the sources.
	c.describe("hide " + dir)
	c.add(unix.SYS_CHDIR, c.text(dir))
	c.mountEmpty(dir, 0)
	for _, m := range shown {
		info, err := os.Stat(m.Source)
		if err != nil {
			continue
		}
		c.describe("mount " + m.Source)
		for end := len(dir) + 1; end < len(m.Path); end++ {
			if m.Path[end] == os.PathSeparator {
				c.mkdir(m.Path[:end])
			}
		}
		if info.IsDir() {
			c.mkdir(m.Path)
		} else {
			c.add(unix.SYS_MKNODAT, atWorkingDir, c.text(m.Path), unix.S_IFREG)
		}
		source, _ := filepath.Rel(dir, m.Source) // Both are absolute.
		c.mount(source, m.Path, unix.MS_BIND|unix.MS_REC)
		if !m.Writable {
			c.mount("", m.Path, readOnly|restrictionsAt(m.Source))
		}
	}
	c.describe("hide " + dir)
	c.mount("", dir, readOnly|restrictions)
}

// restrictionsAt returns those of the mount that holds path. statfs gives them the same bits as mount does.
func restrictionsAt(path string) uintptr {
	var info unix.Statfs_t
	_ = unix.Statfs(path, &info) // The mount that follows reports what is wrong.
	return uintptr(info.Flags) & restrictions
}

func (c *script) mkdir(path string) {
	c.add(unix.SYS_MKDIRAT, atWorkingDir, c.text(path), 0o755).tolerate(unix.EEXIST)
}

func (c *script) mount(source, target string, flags uintptr) *call {
	return c.add(unix.SYS_MOUNT, c.text(source), c.text(target), 0, flags)
}

func (c *script) mountEmpty(target string, flags uintptr) *call {
	return c.add(unix.SYS_MOUNT, c.text(coverName), c.text(target), c.text("tmpfs"), flags|restrictions, c.text("mode=755"))
}
