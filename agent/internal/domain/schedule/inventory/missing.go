package inventory

import (
	"slices"

	"terraform-provider-rh/internal/api"
)

// Without returns a state that does not grant the units of some device paths, which are sorted. It passes
// over an accelerator that is not in its slot, whose devices appear only when it is programmed.
func (s *State) Without(paths []string) *State {
	if len(paths) == 0 {
		return s
	}
	s = s.fork()
	s.missing = map[int][]string{}
	for p := range s.tree.pools {
		pool := &s.tree.pools[p]
		if s.tree.absent(pool.provider) {
			continue
		}
		var all api.Units
		for i, path := range pool.devices {
			_, isMissing := slices.BinarySearch(paths, path)
			if isMissing {
				s.missing[p], all = append(s.missing[p], path), append(all, pool.unitsOf(i)...)
			}
		}
		s.taken[p] = union(s.taken[p], all)
		s.free[p] = pool.capacity - s.taken[p].Count()
	}
	s.likeness = Likeness{s.tree.likeness, s.shape()}
	return s
}

// unitsOf returns the units that stand for one of the pool's devices. There are several under an allocation_ratio above 1.
func (p *pool) unitsOf(device int) (units api.Units) {
	for offset := int64(device); offset < p.capacity; offset += int64(len(p.devices)) {
		units = append(units, api.UnitRange{First: p.reserved + offset, Last: p.reserved + offset})
	}
	return units
}

// IsProgrammed reports whether the accelerator of a grant is known to be in its slot.
func (t *Tree) IsProgrammed(g api.Grant) bool {
	n, _ := t.find(g)
	return n != none && !t.absent(n)
}
