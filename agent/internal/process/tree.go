package process

import (
	"os"
	"slices"
	"strconv"

	"github.com/prometheus/procfs"

	"terraform-provider-rh/internal/api"
)

// ticksPerSecond is USER_HZ, which is 100 on every processor that the agent is built for.
const ticksPerSecond = 100

func readStat(pid int) (procfs.ProcStat, error) {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return procfs.ProcStat{}, err
	}
	return proc.Stat()
}

// running is false for a zombie, unless only its first thread has ended.
func running(stat procfs.ProcStat) bool {
	return stat.State != "Z" && stat.State != "X" || stat.NumThreads > 1
}

// Table is the machine's processes at one moment, by pid.
type Table map[int]procfs.ProcStat

// ReadTable lists the processes.
func ReadTable() (Table, error) {
	procs, err := procfs.AllProcs()
	table := make(Table, len(procs))
	for _, proc := range procs {
		// One that cannot be read has ended since the listing.
		if stat, err := proc.Stat(); err == nil {
			table[proc.PID] = stat
		}
	}
	return table, err
}

// inSession reports whether a process is in the session that leader began. The
// kernel reuses a pid only once no session bears it, so a stranger with the
// leader's pid shows that the session is over.
func (t Table) inSession(leader Identity, stat procfs.ProcStat) bool {
	holder, taken := t[leader.PID]
	return leader.PID != 0 && stat.Session == leader.PID && stat.Starttime >= leader.Start && (!taken || holder.Starttime == leader.Start)
}

// ancestry calls visit for a process and then for each ancestor, until it returns true.
func (t Table) ancestry(pid int, visit func(procfs.ProcStat) bool) bool {
	// The table is not read in one instant, so a cycle is possible.
	for range len(t) {
		stat, ok := t[pid]
		if !ok {
			break
		}
		if visit(stat) {
			return true
		}
		pid = stat.PPID
	}
	return false
}

// CPUSeconds returns the processor time of each leader's session and offspring.
func (t Table) CPUSeconds(leaders []Identity) map[Identity]float64 {
	byPID := make(map[int]Identity, len(leaders))
	for _, leader := range leaders {
		byPID[leader.PID] = leader
	}
	seconds := map[Identity]float64{}
	for pid, stat := range t {
		t.ancestry(pid, func(ancestor procfs.ProcStat) bool {
			leader := byPID[ancestor.Session]
			if !t.inSession(leader, ancestor) {
				return false
			}
			seconds[leader] += (float64(stat.UTime+stat.STime) + float64(stat.CUTime+stat.CSTime)) / ticksPerSecond
			return true
		})
	}
	return seconds
}

// marked reports whether a process inherited the instance's variable. That finds
// a daemon which has left both the session and its parent.
func marked(pid int, instance string) bool {
	proc, err := procfs.NewProc(pid)
	if err != nil || pid == os.Getpid() {
		return false
	}
	env, _ := proc.Environ()
	return slices.Contains(env, api.VarInstance+"="+instance)
}

// Find returns the first process of an instance whose launch an agent began but
// did not live to record, or the zero Identity.
func Find(instance string) (Identity, error) {
	table, err := ReadTable()
	var first Identity
	for pid, stat := range table {
		earlier := first.PID == 0 || stat.Starttime < first.Start || stat.Starttime == first.Start && pid < first.PID
		if earlier && stat.Session == pid && running(stat) && marked(pid, instance) {
			first = Identity{pid, stat.Starttime}
		}
	}
	return first, err
}

func procFile(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }
