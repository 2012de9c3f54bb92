package process

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"syscall"
)

// suspendRounds bounds the work on a tree that keeps forking. A later call stops the rest.
const suspendRounds = 5

// Suspend sends SIGSTOP to the process and all that it started. One that is stuck in
// the kernel, as on a hung mount, stops when it comes out.
func (p *Process) Suspend() {
	signalled := map[Identity]bool{}
	for range suspendRounds {
		members, _ := p.tracker.members(p)
		members = slices.DeleteFunc(slices.Clone(members), func(m stat) bool { return m.state == 'T' || signalled[m.Identity] })
		if len(members) == 0 {
			return
		}
		// Parents first, so that they neither fork nor see their children stop.
		for _, member := range oldestFirst(members) {
			member.send(syscall.SIGSTOP)
			signalled[member.Identity] = true
		}
	}
}

// Resume undoes Suspend.
func (p *Process) Resume() {
	members, _ := p.tracker.members(p)
	for _, member := range slices.Backward(oldestFirst(members)) {
		member.send(syscall.SIGCONT)
	}
}

func oldestFirst(members []stat) []stat {
	return slices.SortedFunc(slices.Values(members), func(a, b stat) int { return a.compare(b.Identity) })
}

// IOCalls counts the reads and writes so far, of the processes that the last sample found.
func (p *Process) IOCalls() (calls uint64) {
	for _, member := range p.sampled() {
		var reads, writes uint64
		text, _ := os.ReadFile(procFile(member.PID, "io"))
		if _, counts, found := bytes.Cut(text, []byte("syscr:")); found {
			_, _ = fmt.Sscanf(string(counts), "%d\nsyscw: %d", &reads, &writes)
		}
		calls += reads + writes
	}
	return calls
}
