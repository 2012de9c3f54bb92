package placement

import "slices"

// eachOption visits the nodes that could take each item alone. It skips an item
// that has only the options of the one before, after visiting one of them.
func (s *solver) eachOption(items []*item, slack int, visit func(i, n int)) {
	var last *item
	var lastNode int
	for i, it := range items {
		for _, o := range it.listed {
			if o.moves-it.fewest <= slack && s.admits(it, o) {
				visit(i, o.node)
			}
		}
		if !it.roams(slack) {
			continue
		}
		if last != nil && last.sameAs(it.kind) {
			visit(i, lastNode)
			continue
		}
		// Its kind may fit where a measured load does not, and that counts for the next.
		stranger := item{kind: it.kind}
		for n := range s.stocks {
			if _, ok := s.offer(&stranger, n); ok {
				visit(i, n)
				last, lastNode = it, n
			}
		}
	}
}

// usable returns the nodes that some item might take, in order.
func (s *solver) usable(items []*item, slack int) []int {
	used := make([]bool, len(s.stocks))
	s.eachOption(items, slack, func(_, n int) { used[n] = true })
	return slices.DeleteFunc(s.allNodes(), func(n int) bool { return !used[n] })
}

// independent splits items into sets that share no node, mesh or role, so that a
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
	firstOnNode, firstInTie := slices.Repeat([]int{nowhere}, len(s.stocks)), map[any]int{}
	s.eachOption(items, unbounded, func(i, n int) {
		if firstOnNode[n] == nowhere {
			firstOnNode[n] = i
		}
		parent[root(i)] = root(firstOnNode[n])
	})
	share := func(i int, tie any) {
		if _, known := firstInTie[tie]; !known {
			firstInTie[tie] = i
		}
		parent[root(i)] = root(firstInTie[tie])
	}
	for i, it := range items {
		if it.ties != nil {
			for _, m := range it.ties.meshes {
				share(i, m)
			}
			for _, seat := range it.ties.seats {
				share(i, seat.group)
			}
		}
	}
	sets := make([][]*item, len(items))
	for i, it := range items {
		sets[root(i)] = append(sets[root(i)], it)
	}
	return slices.DeleteFunc(sets, func(set []*item) bool { return set == nil })
}
