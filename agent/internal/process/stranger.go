package process

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prometheus/procfs"

	"terraform-provider-rh/internal/api"
)

// Stranger is a process that no agent has started.
type Stranger struct {
	Identity
	Parent    int
	Arguments []string
}

// Census is the machine's processes at one moment. Taking it touches none.
type Census struct {
	tracker *Tracker
	stats   map[int]stat
	// barred says why a process cannot be taken over, whoever owns it.
	barred map[int]string
	// sharers holds the processes at each pipe, once that has been asked for.
	sharers map[string][]int
}

// Census reads /proc. describe names the component of an instance.
func (t *Tracker) Census(describe func(instance string) string) (*Census, error) {
	c := &Census{tracker: t, stats: map[int]stat{}, barred: map[int]string{}}
	pids, err := listPIDs()
	for _, pid := range pids {
		if st, err := readStat(pid); err == nil && st.running() {
			c.stats[pid] = st
		}
	}
	t.mu.Lock()
	err = errors.Join(err, t.scan(true))
	owners := map[int]string{}
	for pid, v := range t.verdicts {
		if v.owner != nil && v.start == c.stats[pid].Start {
			owners[pid] = v.owner.instance
		}
	}
	t.mu.Unlock()

	for pid, instance := range owners {
		for _, ancestor := range c.Ancestors(pid) {
			c.barred[ancestor] = "started " + describe(instance) + ", which is already managed"
		}
	}
	for pid, instance := range owners {
		c.barred[pid] = "is already managed, as " + describe(instance)
	}
	for _, ancestor := range c.Ancestors(os.Getpid()) {
		c.barred[ancestor] = "started the agent, which would end with it"
	}
	c.barred[os.Getpid()] = "is the agent itself"
	return c, err
}

// Ancestors returns the parent of a process, its parent, and so on.
func (c *Census) Ancestors(pid int) []int {
	var line []int
	// /proc is not read in one instant, so parents could form a cycle.
	for pid = c.stats[pid].parent; pid != 0 && !slices.Contains(line, pid); pid = c.stats[pid].parent {
		line = append(line, pid)
	}
	return line
}

// All returns every process that has a command line, the oldest first.
func (c *Census) All() []Stranger {
	var all []Stranger
	for pid := range c.stats {
		if s := c.Stranger(pid); len(s.Arguments) > 0 {
			all = append(all, s)
		}
	}
	slices.SortFunc(all, func(a, b Stranger) int { return a.compare(b.Identity) })
	return all
}

// Stranger returns what anybody may know of a process.
func (c *Census) Stranger(pid int) Stranger {
	s := Stranger{Identity: Identity{PID: pid, Start: c.stats[pid].Start}, Parent: c.stats[pid].parent}
	// procfs would drop empty arguments at the end.
	if line, _ := os.ReadFile(procFile(pid, "cmdline")); len(line) > 0 {
		s.Arguments = strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
	}
	return s
}

// Refusal says why a process cannot be taken over, as in "is the agent itself", or is empty.
func (c *Census) Refusal(pid int) string {
	var status procfs.ProcStatus
	proc, err := procfs.NewProc(pid)
	if err == nil {
		status, err = proc.NewStatus()
	}
	_, running := c.stats[pid]
	uid := uint64(c.tracker.uid)
	switch {
	case err == nil && status.TGID != pid:
		return fmt.Sprintf("is a thread of process %d", status.TGID)
	case err != nil || !running:
		return "is gone"
	case c.barred[pid] != "":
		return c.barred[pid]
	case status.UIDs[0] != uid || status.UIDs[1] != uid:
		other := status.UIDs[slices.IndexFunc(status.UIDs[:], func(id uint64) bool { return id != uid })]
		return fmt.Sprintf("belongs to user %s, and the agent takes over only processes of %s, its --run-as", userName(other), userName(uid))
	}
	program, err := os.Readlink(procFile(pid, "exe"))
	own, _ := os.Executable()
	switch {
	case err != nil:
		return fmt.Sprintf("cannot be read by the agent (%v)", err)
	case filepath.Base(program) == filepath.Base(own):
		return "is an agent"
	case LaunchedByAgent(pid):
		return "is already managed: an agent has started it, as " + variable(pid, api.VarComponent) + " of " + variable(pid, api.VarWaveform)
	}
	return ""
}

// LaunchedByAgent reports whether any agent on the machine has started the process.
func LaunchedByAgent(pid int) bool { return variable(pid, api.VarInstance) != "" }

// Environment is a process's, as the kernel has it. It need not be valid text.
type Environment []byte

// Environment returns what the process was started with.
func (id Identity) Environment() (Environment, error) {
	environ, err := os.ReadFile(procFile(id.PID, "environ"))
	if !id.Alive() {
		return nil, errors.New("the process is gone")
	}
	return environ, err
}

// Variables takes the first of each name, as getenv does.
func (e Environment) Variables() map[string]string {
	variables := map[string]string{}
	for _, entry := range slices.Backward(strings.Split(string(e), "\x00")) {
		if name, value, isVariable := strings.Cut(entry, "="); isVariable && name != "" {
			variables[name] = value
		}
	}
	return variables
}
