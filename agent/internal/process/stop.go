package process

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

const (
	firstStopPoll   = 5 * time.Millisecond
	slowestStopPoll = 200 * time.Millisecond
)

// Stop ends the process and all that it started: SIGINT at once, SIGTERM after
// half of timeout, and SIGKILL after all of it. It returns when none is left,
// or ctx ends.
func (p *Process) Stop(ctx context.Context, timeout time.Duration) (killed bool, err error) {
	tree := &tree{Process: p, belongs: map[Identity]bool{}}
	began, sent := time.Now(), syscall.Signal(0)
	for poll := firstStopPoll; ; poll = min(2*poll, slowestStopPoll) {
		members, err := tree.members()
		if err == nil && len(members) == 0 {
			// A process can fork and exit while the table is being read.
			members, err = tree.members()
		}
		if err == nil && len(members) == 0 {
			return sent == syscall.SIGKILL, nil
		}

		due := syscall.SIGINT
		switch elapsed := time.Since(began); {
		case elapsed >= timeout:
			due = syscall.SIGKILL
		// A shell's background jobs ignore SIGINT, and there is nothing to wait for.
		case elapsed >= timeout/2 || sent == syscall.SIGTERM || !slices.ContainsFunc(members, heedsInterrupt):
			due = syscall.SIGTERM
		}
		// SIGINT and SIGTERM go out once, so that what a handler starts can finish.
		if err == nil && (due != sent || due == syscall.SIGKILL) {
			for _, member := range members {
				member.signal(due)
			}
			sent, poll = due, firstStopPoll
		}
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-time.After(poll):
		}
	}
}

// tree follows the processes of one component while they end.
type tree struct {
	*Process
	// belongs remembers the verdict on each, since an orphan's parent is forgotten.
	belongs map[Identity]bool
}

func (t *tree) members() ([]Identity, error) {
	table, err := ReadTable()
	var members []Identity
	for pid, stat := range table {
		if running(stat) && table.ancestry(pid, func(ancestor procfs.ProcStat) bool { return t.owns(table, ancestor) }) {
			id := Identity{pid, stat.Starttime}
			t.belongs[id], members = true, append(members, id)
		}
	}
	// Parents first, or a shell would see its child die and start the next command.
	slices.SortFunc(members, func(a, b Identity) int {
		if a.Start != b.Start {
			return int(a.Start) - int(b.Start)
		}
		return a.PID - b.PID
	})
	return members, err
}

func (t *tree) owns(table Table, stat procfs.ProcStat) bool {
	id := Identity{stat.PID, stat.Starttime}
	verdict, judged := t.belongs[id]
	if !judged {
		verdict = table.inSession(t.Identity, stat) || stat.Starttime >= t.Start && marked(stat.PID, t.instance)
		t.belongs[id] = verdict
	}
	return verdict
}

// signal never reaches a stranger: the handle is taken before the check, and is
// a pidfd where the kernel has them.
func (id Identity) signal(signal syscall.Signal) {
	handle, err := os.FindProcess(id.PID)
	if err != nil {
		return
	}
	defer func() { _ = handle.Release() }()
	if id.Alive() {
		_ = handle.Signal(signal)
		_ = handle.Signal(syscall.SIGCONT) // a stopped process would not act on it
	}
}

var ignoredSignals = regexp.MustCompile(`(?m)^SigIgn:\s*[0-9a-f]*([0-9a-f])$`)

func heedsInterrupt(id Identity) bool {
	status, _ := os.ReadFile(procFile(id.PID, "status"))
	match := ignoredSignals.FindSubmatch(status)
	if match == nil {
		return true
	}
	lowest, _ := strconv.ParseUint(string(match[1]), 16, 8)
	return lowest&(1<<(syscall.SIGINT-1)) == 0
}
