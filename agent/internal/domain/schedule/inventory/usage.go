package inventory

import "slices"

// usage is how much of a tree is in use, without who holds which unit. It is
// all that the search needs, and the rule of exclusion lives here.
type usage struct {
	tree  *Tree
	free  []int64 // by pool; negative where capacity fell below what is held
	loads []load  // by provider
}

// load counts grants.
type load struct {
	own, exclusive int32 // of the provider itself: all, and those that exclude
	beneath        int32
	accelerated    int32 // of a slot's accelerators
}

func (u usage) clone() usage { return usage{u.tree, slices.Clone(u.free), slices.Clone(u.loads)} }

// count adds a grant of provider n, or with delta -1 takes it back.
func (u usage) count(n int, exclusive bool, delta int32) {
	p := &u.tree.providers[n]
	u.loads[n].own += delta
	if exclusive {
		u.loads[n].exclusive += delta
	}
	u.countBeneath(p.parent, p.accelerator != "", delta)
}

func (u usage) countBeneath(n int, accelerated bool, delta int32) {
	if accelerated {
		u.loads[n].accelerated += delta
	}
	for ; n != none; n = u.tree.providers[n].parent {
		u.loads[n].beneath += delta
	}
}

// exclusion is a reason why a pool offers nothing, however much is free.
type exclusion int

const (
	notExcluded exclusion = iota
	heldAbove
	usedBeneath
	slotTaken // by another accelerator
)

// exclusion also returns the provider at which the cause lies.
func (u usage) exclusion(p int) (exclusion, int) {
	n := u.tree.pools[p].provider
	provider := &u.tree.providers[n]
	for above := provider.parent; above != none; above = u.tree.providers[above].parent {
		if u.loads[above].exclusive > 0 {
			return heldAbove, above
		}
	}
	if u.tree.pools[p].exclusive && u.loads[n].beneath > 0 {
		return usedBeneath, n
	}
	if provider.accelerator != "" && u.loads[provider.parent].accelerated > u.loads[n].own {
		return slotTaken, provider.parent
	}
	return notExcluded, none
}

func (u usage) excluded(p int) bool {
	why, _ := u.exclusion(p)
	return why != notExcluded
}

// available is what pool p can still give, over any number of grants.
func (u usage) available(p int) int64 {
	if u.free[p] <= 0 || u.excluded(p) {
		return 0
	}
	return u.free[p]
}

// whole reports whether n is a device, or a part of one, of which nothing is in use.
func (u usage) whole(n int) bool {
	return u.tree.providers[n].exclusive && u.loads[n].exclusive == 0 && u.loads[n].beneath == 0
}

// supply sums worth over pools of one class. A slot holds one accelerator at a time, so of its
// accelerators, which are adjacent in the list, only the best counts.
func (u usage) supply(pools []int, worth func(p int) int64) int64 {
	var sum, best int64
	previous := none
	for _, p := range pools {
		slot := none
		if provider := &u.tree.providers[u.tree.pools[p].provider]; provider.accelerator != "" {
			slot = provider.parent
		}
		if slot == none || slot != previous {
			sum, best = sum+best, 0
		}
		best, previous = max(best, worth(p)), slot
	}
	return sum + best
}
