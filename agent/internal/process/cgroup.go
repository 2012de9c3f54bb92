package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

const cgroupPrefix = "rh-component-"

var (
	unifiedCgroup   = regexp.MustCompile(`(?m)^0::(.*)$`)
	componentCgroup = regexp.MustCompile(`(?m)^0::.*/` + cgroupPrefix + `([^/\n]+)`)
)

// cgroup is the folder of a component's cgroup v2, or "" for none. No process
// can leave one unseen, as it can a session.
type cgroup string

// delegatedCgroup returns the agent's own cgroup if that has been handed over to
// it, and processes can be started right inside one (Linux 5.7).
func delegatedCgroup() string {
	dir := ownCgroup()
	if dir == "" || !delegated(dir) {
		return ""
	}
	probe := cgroup(filepath.Join(dir, fmt.Sprint("rh-probe-", os.Getpid())))
	handle, err := probe.create()
	if err != nil {
		return ""
	}
	defer probe.remove()
	defer handle.Close()
	// The program does not exist, so ENOTDIR shows that the fork into the cgroup worked.
	_, err = syscall.ForkExec("/dev/null/none", nil, &syscall.ProcAttr{Sys: &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: int(handle.Fd())}})
	if !errors.Is(err, syscall.ENOTDIR) {
		return ""
	}
	return dir
}

func ownCgroup() string {
	membership, _ := os.ReadFile("/proc/self/cgroup")
	own := unifiedCgroup.FindSubmatch(membership)
	mounts, _ := procfs.GetMounts()
	for _, mount := range mounts {
		if own != nil && mount.FSType == "cgroup2" {
			if below, err := filepath.Rel(mount.Root, string(own[1])); err == nil && filepath.IsLocal(below) {
				return filepath.Join(mount.MountPoint, below)
			}
		}
	}
	return ""
}

// delegated goes by systemd's mark, or by ownership. Write access proves nothing,
// since root can write to any cgroup.
func delegated(dir string) bool {
	var info unix.Stat_t
	if os.Geteuid() != 0 {
		return unix.Stat(dir, &info) == nil && int(info.Uid) == os.Geteuid()
	}
	return slices.ContainsFunc([]string{"trusted.delegate", "user.delegate"}, func(mark string) bool {
		value := make([]byte, 1)
		n, err := unix.Getxattr(dir, mark, value)
		return err == nil && n == 1 && value[0] == '1'
	})
}

// CgroupFor returns the cgroup that an instance is launched in, or "".
func (t *Tracker) CgroupFor(instance string) string {
	if t.cgroups == "" {
		return ""
	}
	return filepath.Join(t.cgroups, cgroupPrefix+instance)
}

func instanceOfCgroup(pid int) string {
	membership, _ := os.ReadFile(procFile(pid, "cgroup"))
	if match := componentCgroup.FindSubmatch(membership); match != nil {
		return string(match[1])
	}
	return ""
}

func (c cgroup) create() (*os.File, error) {
	if err := os.Mkdir(string(c), 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return os.Open(string(c))
}

// remove reports false if a process is still inside.
func (c cgroup) remove() bool {
	if c == "" {
		return true
	}
	entries, _ := os.ReadDir(string(c))
	for _, entry := range entries {
		if entry.IsDir() {
			cgroup(filepath.Join(string(c), entry.Name())).remove()
		}
	}
	return !errors.Is(unix.Rmdir(string(c)), unix.EBUSY)
}

func (c cgroup) cpuSeconds() (float64, bool) {
	if c == "" {
		return 0, false
	}
	text, _ := os.ReadFile(string(c) + "/cpu.stat")
	line, _, _ := strings.Cut(string(text), "\n")
	microseconds, err := strconv.ParseUint(strings.TrimPrefix(line, "usage_usec "), 10, 64)
	return float64(microseconds) / 1e6, err == nil
}
