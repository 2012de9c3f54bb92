package process

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/cpulist"
)

// deletedMark follows the path in a link of /proc whose file has been removed.
const deletedMark = " (deleted)"

var umaskLine = regexp.MustCompile(`(?m)^Umask:\s*(\d+)$`)

// Invocation is how to start a running process again.
type Invocation struct {
	Command []string
	Dir     string
	CPUs    cpulist.Set
	// RTPrio and MemlockMB are set where it may have more than a component gets anyway.
	RTPrio, MemlockMB *int64
	// Risks are the reasons why that might not work, each a clause about the process.
	Risks []string
}

// Invocation reads from /proc how the process was started. account is the user who would start it again.
func (s Entry) Invocation(account Account) (Invocation, error) {
	env, err := s.Environment()
	if err != nil {
		return Invocation{}, err
	}
	r, cpus := Invocation{Command: slices.Clone(s.Arguments)}, &mask{}
	r.Dir, err = os.Readlink(procFile(s.PID, "cwd"))
	if err != nil {
		return r, err
	}
	if dir, removed := strings.CutSuffix(r.Dir, deletedMark); removed {
		r.Dir, r.Risks = dir, append(r.Risks, "works in "+dir+", which has been removed")
	} else if barrier := account.Barrier(r.Dir); barrier != nil {
		r.Risks = append(r.Risks, "could not be restarted in its working directory, as "+barrier.Error())
	}
	if err := affinityOf(s.PID, unix.SYS_SCHED_GETAFFINITY, cpus); err != nil {
		return r, err
	}
	r.CPUs = cpus.set()
	r.findProgram(s.PID, env.Variables())
	r.readLimits(s.PID)
	r.readProcessSettings(s.PID)
	return r, nil
}

// findProgram replaces a first argument that does not lead to the program, as
// after a change of directory.
func (r *Invocation) findProgram(pid int, env map[string]string) {
	actual, _ := os.Readlink(procFile(pid, "exe"))
	actual = strings.TrimSuffix(actual, deletedMark)
	if len(r.Command) == 0 {
		r.Command = []string{actual}
	}
	named, err := findProgram(Spec{Command: r.Command, Env: env, Dir: r.Dir})
	if !filepath.IsAbs(named) {
		named = filepath.Join(r.Dir, named)
	}
	if resolved, _ := filepath.EvalSymlinks(named); err == nil && resolved == actual {
		return
	}
	// A title such as "worker: idle" may have taken the place of the arguments.
	if title := r.Command[0]; filepath.Base(title) != filepath.Base(actual) {
		r.Risks = append(r.Risks, fmt.Sprintf("calls itself %.80q but runs %s, so its command line may not be the one that started it", title, actual))
		for len(r.Command) > 1 && r.Command[len(r.Command)-1] == "" {
			r.Command = r.Command[:len(r.Command)-1] // the title's padding
		}
	}
	r.Command[0] = actual
	if !isProgram("", actual) {
		r.Risks = append(r.Risks, "runs "+actual+", which has been removed")
	}
}

// readProcessSettings adds a risk for each setting that a restart by the agent would lose.
func (r *Invocation) readProcessSettings(pid int) {
	const forkedWithoutExec = 0x40 // the kernel's PF_FORKNOEXEC
	proc, _ := procfs.NewProc(pid)
	st, err := proc.Stat()
	if err != nil {
		return
	}
	if st.Flags&forkedWithoutExec != 0 {
		r.Risks = append(r.Risks, "was forked from its command, as a daemon is. That could not be restarted: give it the option that keeps it in the foreground")
	}
	if own, _ := unix.Getpriority(unix.PRIO_PROCESS, 0); st.Nice != 20-own {
		r.Risks = append(r.Risks, fmt.Sprintf("has a niceness of %d; to keep that, put nice before its command", st.Nice))
	}
	if st.Policy != unix.SCHED_NORMAL {
		r.Risks = append(r.Risks, fmt.Sprintf("has scheduling policy %d with priority %d; unless it sets that itself, put chrt before its command", st.Policy, st.RTPriority))
	}
	status, _ := os.ReadFile(procFile(pid, "status"))
	if umask := umaskLine.FindSubmatch(status); umask != nil && string(umask[1]) != "0022" {
		r.Risks = append(r.Risks, "has the umask "+string(umask[1])+", and would get 0022")
	}
}

func (r *Invocation) readLimits(pid int) {
	rtprio, memlockMB := Grants()
	grants := model.Grants{RTPrio: rtprio, MemlockMB: memlockMB}
	if limit, more := limitOver(pid, unix.RLIMIT_RTPRIO); more {
		if prio := int64(min(limit, api.MaxRTPrio)); prio <= grants.RTPrio {
			r.RTPrio = &prio
		} else {
			r.Risks = append(r.Risks, fmt.Sprintf("has an rtprio of %d, which the agent cannot grant", prio))
		}
	}
	if limit, more := limitOver(pid, unix.RLIMIT_MEMLOCK); more {
		mb := int64(api.Unlimited)
		if limit != unix.RLIM_INFINITY {
			mb = int64(limit >> 20)
		}
		if grants.CoverMemlock(mb) {
			r.MemlockMB = &mb
		} else {
			r.Risks = append(r.Risks, "may lock more memory than the agent can grant")
		}
	}
}

// limitOver returns a process's soft limit, and whether that is above the agent's.
func limitOver(pid, resource int) (uint64, bool) {
	ownLimits.RLock()
	defer ownLimits.RUnlock()
	own := softLimit(os.Getpid(), resource)
	limit := softLimit(pid, resource)
	return limit, limit > own
}

// softLimit reads /proc, since prlimit on another user's process takes a capability.
// The file has a heading, and then a line for each resource in order.
func softLimit(pid, resource int) (limit uint64) {
	const nameWidth = 26
	table, _ := os.ReadFile(procFile(pid, "limits"))
	lines := strings.Split(string(table), "\n")
	if len(lines) <= resource+1 || len(lines[resource+1]) < nameWidth {
		return 0
	}
	if _, err := fmt.Sscan(lines[resource+1][nameWidth:], &limit); err != nil {
		return unix.RLIM_INFINITY
	}
	return limit
}
