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

// Entry is one process in a Table.
type Entry struct {
	Identity
	Parent    int
	Arguments []string
}

// Table lists the machine's processes at one moment. Reading it affects none of them.
type Table struct {
	tracker *Tracker
	stats   map[int]stat
	// refusals says, by pid, why a process cannot be taken over whichever user runs it.
	refusals map[int]string
	// pipeUsers holds the processes at each pipe, once that has been asked for.
	pipeUsers map[string][]int
	// userNames holds those that have been looked up.
	userNames map[uint64]string
}

// ReadTable reads /proc. describe names the component of an instance.
func (t *Tracker) ReadTable(describe func(instance string) string) (*Table, error) {
	c := &Table{tracker: t, stats: map[int]stat{}, refusals: map[int]string{}, userNames: map[uint64]string{}}
	pids, err := listPIDs()
	for _, pid := range pids {
		if st, err := readStat(pid); err == nil && st.running() {
			c.stats[pid] = st
		}
	}
	t.mu.Lock()
	err = errors.Join(err, t.scan(true))
	instances := map[int]string{}
	for pid, v := range t.attributions {
		if v.component != nil && v.start == c.stats[pid].Start {
			instances[pid] = v.component.instance
		}
	}
	t.mu.Unlock()

	for pid, instance := range instances {
		for _, ancestor := range c.Ancestors(pid) {
			c.refusals[ancestor] = "started " + describe(instance) + ", which is already managed"
		}
	}
	for pid, instance := range instances {
		c.refusals[pid] = "is already managed, as " + describe(instance)
	}
	for _, ancestor := range c.Ancestors(os.Getpid()) {
		c.refusals[ancestor] = "started the agent, which would end with it"
	}
	c.refusals[os.Getpid()] = "is the agent itself"
	return c, err
}

// Ancestors returns the parent of a process, its parent, and so on.
func (t *Table) Ancestors(pid int) []int {
	var line []int
	// /proc is not read in one instant, so parents could form a cycle.
	for pid = t.stats[pid].parent; pid != 0 && !slices.Contains(line, pid); pid = t.stats[pid].parent {
		line = append(line, pid)
	}
	return line
}

// All returns every process that has a command line, the oldest first.
func (t *Table) All() []Entry {
	var all []Entry
	for pid := range t.stats {
		if s := t.Entry(pid); len(s.Arguments) > 0 {
			all = append(all, s)
		}
	}
	slices.SortFunc(all, func(a, b Entry) int { return a.compare(b.Identity) })
	return all
}

// Entry returns the parts of a process that any user may read.
func (t *Table) Entry(pid int) Entry {
	s := Entry{Identity: Identity{PID: pid, Start: t.stats[pid].Start}, Parent: t.stats[pid].parent}
	// procfs would drop empty arguments at the end.
	if line, _ := os.ReadFile(procFile(pid, "cmdline")); len(line) > 0 {
		s.Arguments = strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
	}
	return s
}

// Refusal says why a process cannot be taken over, as in "is the agent itself", or is empty.
func (t *Table) Refusal(pid int) string {
	var status procfs.ProcStatus
	proc, err := procfs.NewProc(pid)
	if err == nil {
		status, err = proc.NewStatus()
	}
	_, running := t.stats[pid]
	uid := uint64(t.tracker.uid)
	switch {
	case err == nil && status.TGID != pid:
		return fmt.Sprintf("is a thread of process %d", status.TGID)
	case err != nil || !running:
		return "is gone"
	case t.refusals[pid] != "":
		return t.refusals[pid]
	case status.UIDs[0] != uid || status.UIDs[1] != uid:
		other := status.UIDs[slices.IndexFunc(status.UIDs[:], func(id uint64) bool { return id != uid })]
		return fmt.Sprintf("belongs to user %s, and the agent takes over only processes of %s, its --run-as", t.userName(other), t.userName(uid))
	}
	program, err := os.Readlink(procFile(pid, "exe"))
	own, _ := os.Executable()
	switch {
	case err != nil:
		return fmt.Sprintf("cannot be read by the agent (%v)", err)
	case filepath.Base(strings.TrimSuffix(program, " (deleted)")) == filepath.Base(own):
		return "is an agent"
	case LaunchedByAgent(pid):
		return "is already managed: an agent has started it, as " + variable(pid, api.VarComponent) + " of " + variable(pid, api.VarWaveform)
	}
	return ""
}

// LaunchedByAgent reports whether any agent on the machine has started the process.
func LaunchedByAgent(pid int) bool { return variable(pid, api.VarInstance) != "" }

// Environment is the environment of a process, as the kernel has it. It need not be valid text.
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
