package process

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"terraform-provider-rh/agent/internal/host"
)

const (
	// A process with the oom_score_adj firstToDie is the OOM killer's choice, whatever the others use.
	neutralScore, firstToDie = "0", "1000"
	// killDelay is how long after an OOM kill its victim may still be giving back its memory.
	killDelay = 3 * time.Second
)

func oomScore(pid int) string {
	text, _ := os.ReadFile(procFile(pid, "oom_score_adj"))
	return strings.TrimSpace(string(text))
}

// setOOMScore does what it may. The process may have ended, or belong to another user.
func setOOMScore(pid int, score string) {
	_ = os.WriteFile(procFile(pid, "oom_score_adj"), []byte(score), 0)
}

// agentScore is the agent's own oom_score_adj.
var agentScore = sync.OnceValue(func() string { return oomScore(os.Getpid()) })

// forking counts the forks that are under way.
var forking struct {
	sync.Mutex
	count int
}

// dropOOMScore gives the agent a neutral score until restore is called, so that a child does not inherit its protection.
func dropOOMScore() (restore func()) {
	if agentScore() == neutralScore {
		return func() {}
	}
	forking.Lock()
	defer forking.Unlock()
	forking.count++
	if forking.count == 1 {
		setOOMScore(os.Getpid(), neutralScore)
	}
	return func() {
		forking.Lock()
		defer forking.Unlock()
		forking.count--
		if forking.count == 0 {
			setOOMScore(os.Getpid(), agentScore())
		}
	}
}

// counter returns the number after a name in text that has a name and a number on each line.
func counter(text, name string) int64 {
	rest, isFirst := strings.CutPrefix(text, name+" ")
	if !isFirst {
		_, rest, _ = strings.Cut(text, "\n"+name+" ")
	}
	number, _, _ := strings.Cut(rest, "\n")
	n, _ := strconv.ParseInt(number, 10, 64)
	return n
}

// oomKills follows the machine's count of OOM kills, which is all there is to go by without the memory controller.
type oomKills struct {
	mu sync.Mutex
	// Of the total, settled have been matched to an exit, or are too old for that. rose is when it was last seen to rise.
	total, settled int64
	rose           time.Time
	// read is when it was last read.
	read time.Time
}

// refresh is called with the lock held.
func (k *oomKills) refresh() {
	if time.Since(k.rose) > killDelay {
		k.settled = k.total
	}
	vmstat, _ := host.This.Read("proc/vmstat")
	total := counter(vmstat, "oom_kill")
	if k.read.IsZero() {
		k.total, k.settled = total, total
	}
	k.read = time.Now()
	if total > k.total {
		k.total, k.rose = total, time.Now()
	}
}

// sample keeps an old kill from being matched to a later exit.
func (k *oomKills) sample() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if time.Since(k.read) >= killDelay {
		k.refresh()
	}
}

// claim reports whether there has just been an OOM kill that no other exit accounts for.
func (k *oomKills) claim() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.refresh()
	found := k.settled < k.total
	k.settled = min(k.settled+1, k.total)
	return found
}

// oomCause says how a process that has just ended was killed for its memory, or returns "" if it was not.
func (p *Process) oomCause() string {
	const byMachine = "was killed by the kernel, as the machine ran out of memory (OOM)"
	if p.exit.Success() {
		return ""
	}
	if cause := p.killedFor.Load(); cause != nil {
		return *cause
	}
	group := p.tracker.cgroups.current(p.instance)
	events := group.read("memory.events")
	limit, err := strconv.ParseInt(group.read("memory.max"), 10, 64)
	switch {
	case counter(events, "oom_kill") > 0 && counter(events, "oom") > 0 && err == nil:
		p.tracker.oomKills.claim()
		return fmt.Sprintf("ran out of memory (OOM), and was killed by the kernel at its memory_limit_mb of %d", limit/megabyte)
	case counter(events, "oom_kill") > 0:
		p.tracker.oomKills.claim()
		return byMachine
	case events == "" && p.exit.mayBeKill() && p.tracker.oomKills.claim():
		return byMachine
	}
	return ""
}

// mayBeKill reports whether SIGKILL may have ended the process, or the command that a shell was waiting for.
func (e Exit) mayBeKill() bool {
	return e.status == nil || e.status.Signal() == syscall.SIGKILL || e.status.ExitStatus() == 128+int(syscall.SIGKILL)
}
