package placement

import "slices"

// sameOptions is a quick test for replicas that have no options of their own.
func sameOptions(a, b *item) bool {
	return a.kind == b.kind && len(a.listed)+len(b.listed) == 0 && !a.confined && !b.confined
}

// usable returns the nodes that some item could take, in order.
func (s *solver) usable(items []*item, slack int) []int {
	distinct := slices.CompactFunc(slices.Clone(items), sameOptions)
	return slices.DeleteFunc(s.allNodes(), func(n int) bool { return !s.takesAny(n, distinct, slack) })
}

func (s *solver) takesAny(n int, items []*item, slack int) bool {
	for _, it := range slices.Backward(items) {
		if o, ok := s.offer(it, n); ok && o.moves-it.fewest <= slack {
			return true
		}
	}
	return false
}

// independent splits items into sets that share no node, mesh, role or device, so that a
// dead end in one does not make the search try every arrangement of another.
func (s *solver) independent(items []*item) [][]*item {
	parent := make([]int, len(items))
	for i := range parent {
		parent[i] = i
	}
	root := func(i int) int {
		for parent[i] != i {
			parent[i] = parent[parent[i]]
			i = parent[i]
		}
		return i
	}
	firstOnNode, firstWithConstraint := slices.Repeat([]int{nowhere}, len(s.capacities)), map[any]int{}
	for i, it := range items {
		if i > 0 && sameOptions(it, items[i-1]) {
			parent[i] = root(i - 1)
			continue
		}
		for n, first := range firstOnNode {
			if first != nowhere && root(first) == root(i) {
				continue
			}
			if _, ok := s.offer(it, n); ok && first == nowhere {
				firstOnNode[n] = i
			} else if ok {
				parent[root(i)] = root(first)
			}
		}
	}
	sharesDevices := s.occupancy.radios != nil && s.occupancy.radios.CrossesNodes()
	share := func(i int, shared any) {
		if _, known := firstWithConstraint[shared]; !known {
			firstWithConstraint[shared] = i
		}
		parent[root(i)] = root(firstWithConstraint[shared])
	}
	for i, it := range items {
		if it.constraints != nil {
			for _, m := range it.constraints.meshes {
				share(i, m)
			}
			for _, role := range it.constraints.roles {
				share(i, role.group)
			}
			if it.needsTuners() && sharesDevices {
				share(i, s.occupancy.radios)
			}
		}
	}
	sets := make([][]*item, len(items))
	for i, it := range items {
		sets[root(i)] = append(sets[root(i)], it)
	}
	return slices.DeleteFunc(sets, func(set []*item) bool { return set == nil })
}
