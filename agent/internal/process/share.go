package process

import (
	"fmt"
	"syscall"

	"terraform-provider-rh/agent/internal/model"
)

// enforcement is what has been done so far to hold a component to its share. It belongs to the caller of Enforce.
type enforcement struct {
	share model.Share
	// begun is set once the processes have been given a share, by their launch or by Enforce.
	begun bool
	// steered has the earlier oom_score_adj of each process that has been put first in the OOM killer's line.
	steered map[Identity]string
}

// UseCgroup has components run below a cgroup that is set aside for them, on a machine with so many cores.
// It must come before the first is launched or attached.
func (t *Tracker) UseCgroup(dir string, cores float64) error {
	tree, err := dedicatedTree(dir, cores)
	if err == nil {
		t.cgroups = tree
	}
	return err
}

// ControlsCPU reports whether floors and limits on CPU hold.
func (t *Tracker) ControlsCPU() bool { return t.cgroups.controls("cpu") }

// Balance follows each round of calls to Enforce, and weighs the components against each other.
func (t *Tracker) Balance() error { return t.cgroups.balance() }

// Enforce holds a component to its share, given the memory of its latest sample and whether that counts
// as over its floor. It makes no system call while all stays the same. Only one goroutine may call it.
func (p *Process) Enforce(share model.Share, memoryBytes int64, overFloor bool) (err error) {
	e := &p.enforcement
	if limit := share.MemoryLimitMB; limit > 0 && memoryBytes > limit*megabyte {
		p.kill(fmt.Sprintf("ran out of memory (OOM), and was killed by the agent at %d MB, over its memory_limit_mb of %d", (memoryBytes+megabyte-1)/megabyte, limit))
		return nil
	}
	if !e.begun || share != e.share {
		var pids []int
		for _, member := range p.sampled() {
			pids = append(pids, member.PID)
		}
		if !e.begun {
			p.resetOOMScores()
		}
		e.begun, e.share = true, share
		// An imported process has no leaf in the tree. It stays in its cgroup, which may be that of a systemd unit.
		err = p.tracker.cgroups.update(p.instance, share, pids)
	}
	if overFloor || e.steered != nil {
		p.steer(overFloor)
	}
	return err
}

// sampled returns the processes that the last scan found.
func (p *Process) sampled() []stat {
	p.tracker.mu.Lock()
	defer p.tracker.mu.Unlock()
	return p.members
}

// kill ends a component at once. The Stop that follows its exit ends what it forks meanwhile.
func (p *Process) kill(cause string) {
	p.killedFor.CompareAndSwap(nil, &cause)
	for _, member := range oldestFirst(p.sampled()) {
		member.send(syscall.SIGKILL)
	}
}

// resetOOMScores undoes what an earlier agent has left: its steering, or its own score, which release 0.1.0 passed on.
func (p *Process) resetOOMScores() {
	for _, member := range p.sampled() {
		score := oomScore(member.PID)
		if score == firstToDie || p.origin != adopted && score != neutralScore && score == agentScore() {
			setOOMScore(member.PID, neutralScore)
		}
	}
}

// steer puts the component's processes first in the OOM killer's line, or gives them their scores back.
func (p *Process) steer(first bool) {
	e, members := &p.enforcement, p.sampled()
	earlier, steered := e.steered, make(map[Identity]string, len(members))
	for _, member := range members {
		score, known := earlier[member.Identity]
		if !known {
			score = oomScore(member.PID)
		}
		if score == firstToDie { // It has inherited that from a parent which was steered.
			score = neutralScore
		}
		if !first {
			setOOMScore(member.PID, score)
		} else if !known {
			setOOMScore(member.PID, firstToDie)
		}
		steered[member.Identity] = score
	}
	e.steered = nil
	if first {
		e.steered = steered
	}
}
