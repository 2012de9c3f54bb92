package process

import (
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
