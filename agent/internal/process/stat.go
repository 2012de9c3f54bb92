package process

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/agent/internal/host"
)

// ticksPerSecond is USER_HZ, which is 100 on every processor that the agent is built for.
const ticksPerSecond = 100

// stat is the fields of /proc/PID/stat that the agent uses. It is read for every busy
// component twice a second, which procfs's parser is too slow for.
type stat struct {
	Identity
	state           byte
	parent, session int
	// ticks includes those of the children that it has waited for.
	ticks                         uint64
	threads                       int
	residentPages, faults         int64
	ignoredSignals, caughtSignals uint64
	// cpuClock is what cpuClockOf returned just before the rest was read.
	cpuClock int64
}

// cpuClockOf returns the nanoseconds for which the threads of a process have run, or -1 if it is gone.
// Any user may ask, and it costs a small fraction of a look into /proc.
func cpuClockOf(pid int) int64 {
	const scheduledTime = 2 // The clock's ID is made as clock_getcpuclockid(3) makes it.
	var used unix.Timespec
	if unix.ClockGettime(int32(^pid<<3|scheduledTime), &used) != nil {
		return -1
	}
	return used.Nano()
}

// mayHaveChanged is false if the process has not run since s was read. It must run to fork, to
// take memory, to reap a child, and even to be stopped or killed.
func (s stat) mayHaveChanged() bool {
	return s.state == 'R' || s.cpuClock < 0 || cpuClockOf(s.PID) != s.cpuClock
}

// countForks returns how many processes and threads the machine has started, or 0 if that is not known.
// The kernel counts each at the moment at which it appears in /proc.
func countForks() int64 {
	text, _ := host.This.Read("proc/stat")
	return counter(text, "processes")
}

func ticksSinceBoot() uint64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) // every kernel that Go runs on has it
	return uint64(now.Nano()) / (1e9 / ticksPerSecond)
}

func procFile(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

func readStat(pid int) (stat, error) {
	var file keptFile
	defer file.close()
	return file.readStat(pid)
}

func (f *keptFile) readStat(pid int) (stat, error) {
	var buffer [1024]byte
	cpuClock := cpuClockOf(pid)
	n, err := f.read(procFile(pid, "stat"), buffer[:])
	if err != nil {
		return stat{}, err
	}
	st, err := parseStat(pid, buffer[:n])
	st.cpuClock = cpuClock
	return st, err
}

// isGone reports whether a read has failed since the process has ended, or is hidden from the agent.
// Any other cause, such as a lack of descriptors, may pass.
func isGone(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ESRCH) || errors.Is(err, os.ErrPermission)
}

func parseStat(pid int, line []byte) (stat, error) {
	// The second field is the program's name, which may hold anything.
	rest := line[bytes.LastIndexByte(line, ')')+1:]
	if len(rest) < 2 {
		return stat{}, errors.New("the stat line is cut short")
	}
	// These are numbered as in proc(5). None of those used can be negative.
	var field [35]uint64
	at := 2
	for _, c := range rest {
		if c == ' ' {
			at++
			if at == len(field) {
				break
			}
		} else {
			field[at] = field[at]*10 + uint64(c-'0')
		}
	}
	return stat{
		Identity: Identity{PID: pid, Start: field[22]}, state: rest[1], parent: int(field[4]), session: int(field[6]),
		ticks: field[14] + field[15] + field[16] + field[17], threads: int(field[20]), residentPages: int64(field[24]),
		faults: int64(field[10] + field[12]), ignoredSignals: field[33], caughtSignals: field[34],
	}, nil
}

// running is false for a zombie, unless only its first thread has ended.
func (s stat) running() bool { return s.state != 'Z' && s.state != 'X' || s.threads > 1 }

func (s stat) ignores(signal unix.Signal) bool { return s.ignoredSignals&(1<<(signal-1)) != 0 }

func (s stat) catches(signal unix.Signal) bool { return s.caughtSignals&(1<<(signal-1)) != 0 }

func listNames(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(0)
}

func listPIDs() ([]int, error) {
	names, err := listNames("/proc")
	pids := make([]int, 0, len(names))
	for _, name := range names {
		if name[0] <= '9' {
			if pid, err := strconv.Atoi(name); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	return pids, err
}

// variable returns the value that a process was started with, or "".
func variable(pid int, name string) string {
	environ, _ := os.ReadFile(procFile(pid, "environ"))
	entries, prefix := bytes.Split(environ, []byte{0}), []byte(name+"=")
	if i := slices.IndexFunc(entries, func(entry []byte) bool { return bytes.HasPrefix(entry, prefix) }); i >= 0 {
		return string(entries[i][len(prefix):])
	}
	return ""
}
