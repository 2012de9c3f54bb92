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

	"terraform-provider-rh/agent/internal/model"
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
	if dir == "" || !delegated(dir) || cgroup(dir).probe() != nil {
		return ""
	}
	return dir
}

// probe finds out whether a process can be started right inside a child of the cgroup.
func (c cgroup) probe() error {
	trial := c.child(fmt.Sprint("rh-probe-", os.Getpid()))
	err := trial.create()
	if err != nil {
		return err
	}
	defer trial.remove()
	handle, err := os.Open(string(trial))
	if err != nil {
		return err
	}
	defer handle.Close()
	// The program does not exist, so ENOTDIR shows that the fork into the cgroup worked.
	_, err = syscall.ForkExec("/dev/null/none", nil, &syscall.ProcAttr{Sys: &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: int(handle.Fd())}})
	if errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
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
func (t *Tracker) CgroupFor(instance string, share model.Share) string {
	return string(t.cgroups.pathFor(instance, share))
}

func instanceOfCgroup(pid int) string {
	membership, _ := os.ReadFile(procFile(pid, "cgroup"))
	if match := componentCgroup.FindSubmatch(membership); match != nil {
		return string(match[1])
	}
	return ""
}

func (c cgroup) child(name string) cgroup { return cgroup(filepath.Join(string(c), name)) }

func (c cgroup) create() error {
	err := os.Mkdir(string(c), 0o755)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// read returns "" for a file that the cgroup does not have.
func (c cgroup) read(file string) string {
	if c == "" {
		return ""
	}
	text, _ := os.ReadFile(string(c) + "/" + file)
	return strings.TrimSpace(string(text))
}

func (c cgroup) write(file, value string) error {
	return os.WriteFile(string(c)+"/"+file, []byte(value), 0o644)
}

func (c cgroup) processes() (pids []int) {
	for field := range strings.FieldsSeq(c.read("cgroup.procs")) {
		// A process of another pid namespace is listed as 0, which in a write would mean the agent.
		if pid, _ := strconv.Atoi(field); pid != 0 {
			pids = append(pids, pid)
		}
	}
	return pids
}

// take moves processes into the cgroup. Before Linux 6.2 a move to another cpuset undoes
// the affinity of each thread, so that is put back.
func (c cgroup) take(pids []int) error {
	for _, pid := range pids {
		affinities := map[int]mask{}
		threads, _ := listNames(procFile(pid, "task"))
		for _, name := range threads {
			thread, _ := strconv.Atoi(name)
			affinities[thread] = cpusOf(thread)
		}
		err := c.write("cgroup.procs", strconv.Itoa(pid))
		if err != nil && !errors.Is(err, syscall.ESRCH) {
			return err
		}
		for thread, cpus := range affinities {
			if cpusOf(thread) != cpus {
				_ = affinityOf(thread, unix.SYS_SCHED_SETAFFINITY, &cpus)
			}
		}
	}
	return nil
}

// cpusOf returns an empty set for a thread that has ended.
func cpusOf(thread int) (cpus mask) {
	_ = affinityOf(thread, unix.SYS_SCHED_GETAFFINITY, &cpus)
	return cpus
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

func (c cgroup) cpuSeconds(file *keptFile) (float64, bool) {
	if c == "" {
		return 0, false
	}
	var buffer [32]byte // The usage is on the first line.
	n, err := file.read(string(c)+"/cpu.stat", buffer[:])
	if err != nil {
		return 0, false
	}
	return float64(counter(string(buffer[:n]), "usage_usec")) / 1e6, true
}
