package process

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"terraform-provider-rh/agent/internal/model"
)

const (
	// A floor of the whole machine has the kernel's highest weight, and defaultWeight is what a cgroup starts with.
	highestWeight, defaultWeight = 10_000, 100
	// outsideWeight is what the root competes with: systemd's system.slice and user.slice.
	outsideWeight = 2 * defaultWeight
	// highestRootWeight leaves the system's services, the agent among them, about a tenth of the machine.
	highestRootWeight = 10 * defaultWeight
	// leastUnreserved is the part of a machine or a group that counts as unreserved, however large the floors in it are.
	leastUnreserved = 0.1
	// cpuPeriod is the time over which a cpu_limit is enforced.
	cpuPeriod = 100 * time.Millisecond
	// rebalanceEvery bounds how long the root keeps the settings that systemd gives it at each reload.
	rebalanceEvery = 10 * time.Second
)

func (t *cgroupTree) weight(cores float64) string {
	return fmt.Sprint(int(min(max(math.Round(highestWeight*cores/t.cores), 1), highestWeight)))
}

func bytesOf(mb int64) string { return strconv.FormatInt(mb<<20, 10) }

// writeLeaf sets the floors and limits of one component.
func (t *cgroupTree) writeLeaf(c cgroup, share model.Share) (err error) {
	if t.controls("cpu") {
		weight, quota := fmt.Sprint(defaultWeight), "max"
		if share.Cores > 0 {
			weight = t.weight(share.Cores)
		}
		if share.CPULimit > 0 {
			quota = fmt.Sprint(int64(math.Round(share.CPULimit * float64(cpuPeriod.Microseconds()))))
		}
		err = errors.Join(c.write("cpu.weight", weight), c.write("cpu.max", fmt.Sprint(quota, " ", cpuPeriod.Microseconds())))
	}
	if t.controls("memory") {
		limit, swap := "max", "max"
		if share.MemoryLimitMB > 0 {
			limit, swap = bytesOf(share.MemoryLimitMB), "0"
		}
		_ = c.write("memory.swap.max", swap) // A kernel that does not account for swap lacks the file.
		// With memory.oom.group the OOM killer ends all its processes, and does not leave it running without one.
		err = errors.Join(err, c.write("memory.oom.group", "1"), c.write("memory.low", bytesOf(share.MemoryMB)), c.write("memory.max", limit))
	}
	return err
}

// branch is what the components below a cgroup are promised.
type branch struct {
	// floor is that of a group, and reserved the sum of the floors of its children.
	floor, reserved float64
	memoryMB        int64
	// parent is set for a cgroup of components without a floor.
	parent *branch
}

func (b *branch) size() float64 { return max(b.floor, b.reserved) }

// unreservedCores returns the cores that a branch's components without a floor are weighted by: half of
// what no floor claims. At the root the other half is for the rest of the machine. Everywhere, that margin
// makes up for the scheduler, which balances weights between CPUs only roughly.
func (b *branch) unreservedCores() float64 {
	return max(b.floor-b.reserved, b.floor*leastUnreserved) / 2
}

// sumBranches adds up the shares of the leaves for each cgroup above them.
func (t *cgroupTree) sumBranches() map[cgroup]*branch {
	root := &branch{floor: t.cores}
	sums, groups := map[cgroup]*branch{t.root: root}, map[*branch]bool{}
	for _, l := range t.leaves {
		if l.home == "" {
			continue
		}
		owner := root
		for depth, c := range t.branches(l.share) {
			if sums[c] == nil {
				sums[c] = &branch{}
			}
			b := sums[c]
			b.memoryMB += l.share.MemoryMB
			if depth == 1 && l.share.Group != "" {
				owner, b.floor, groups[b] = b, max(b.floor, l.share.GroupCores), true
			} else if depth > 0 {
				b.parent = owner
			}
		}
		owner.reserved += l.share.Cores
	}
	for group := range groups {
		root.reserved += group.size()
	}
	return sums
}

// balance writes the weights and the memory protection of the cgroups above the leaves. A cgroup can
// protect only as much memory as each of its ancestors does.
func (t *cgroupTree) balance() (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.controllers) == 0 || !t.unbalanced && time.Since(t.balanced) < rebalanceEvery {
		return nil
	}
	t.unbalanced, t.balanced = false, time.Now()
	for c, b := range t.sumBranches() {
		var weight string
		switch {
		case c == t.root:
			weight = fmt.Sprint(int(min(outsideWeight*(1+b.reserved/b.unreservedCores()), highestRootWeight)))
		case b.parent != nil:
			weight = t.weight(b.parent.unreservedCores())
		default:
			weight = t.weight(b.size())
		}
		var failure error
		if t.controls("cpu") {
			failure = c.write("cpu.weight", weight)
		}
		if t.controls("memory") {
			failure = errors.Join(failure, c.write("memory.low", bytesOf(b.memoryMB)))
		}
		if c != t.root { // Only an agent that is root may change the settings of the cgroup that it was given.
			err = errors.Join(err, failure)
		}
	}
	return err
}
