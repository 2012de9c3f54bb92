package placement

import (
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
)

// item is the units for which the search picks one node.
type item struct {
	units  []int
	owner  string
	meshes []string
	// options are the nodes that could take the item if it were alone, in order.
	options []option
}

type option struct {
	node  int
	cost  gpp.Amount
	moves int
}

// items makes one item of each unit, except that units in one reservation share
// one. The costs of different items can then simply be added.
func (p Problem) items(room []gpp.Amount) []item {
	var items []item
	byReservation := map[string]int{}
	for i, unit := range p.Units {
		if at, ok := byReservation[unit.Reservation]; ok {
			items[at].units = append(items[at].units, i)
			continue
		}
		if unit.Reservation != "" {
			byReservation[unit.Reservation] = len(items)
		}
		items = append(items, item{units: []int{i}, owner: unit.Owner})
	}
	for i := range items {
		for _, u := range items[i].units {
			for _, member := range p.Units[u].Members {
				if member.Mesh != "" && !slices.Contains(items[i].meshes, member.Mesh) {
					items[i].meshes = append(items[i].meshes, member.Mesh)
				}
			}
		}
		for n := range p.Nodes {
			if !slices.ContainsFunc(items[i].units, func(u int) bool { return p.mismatched(u, n) }) {
				if o := p.option(items[i], n); o.cost.Within(room[n]) {
					items[i].options = append(items[i].options, o)
				}
			}
		}
	}
	return items
}

func (p Problem) mismatched(unit, node int) bool {
	return p.Units[unit].Mismatch(&p.Nodes[node]).Cause != CauseNone
}

func (p Problem) option(it item, n int) option {
	node := &p.Nodes[n]
	o, after := option{node: n}, node.Others
	for _, u := range it.units {
		after = after.Plus(p.Units[u].Charge(node))
		o.moves += p.Units[u].Moves(node.Name)
	}
	o.cost = after.Total().Minus(node.Others.Total())
	return o
}

// least is the lowest cost and the fewest moves among the item's options.
func (it item) least() option {
	least := it.options[0]
	for _, o := range it.options {
		least.cost, least.moves = least.cost.Min(o.cost), min(least.moves, o.moves)
	}
	return least
}

// independent splits items into sets that share no node and no mesh, so that a dead end in
// one does not make the search try every arrangement of another.
func independent(items []item, nodes int) [][]item {
	parent := make([]int, nodes)
	for n := range parent {
		parent[n] = n
	}
	root := func(n int) int {
		for parent[n] != n {
			parent[n] = parent[parent[n]]
			n = parent[n]
		}
		return n
	}
	first := firstOfEachMesh(items)
	for _, it := range items {
		for _, o := range it.options {
			parent[root(o.node)] = root(it.options[0].node)
		}
		for _, mesh := range it.meshes {
			parent[root(items[first[mesh]].options[0].node)] = root(it.options[0].node)
		}
	}
	sets := make([][]item, nodes)
	for _, it := range items {
		r := root(it.options[0].node)
		sets[r] = append(sets[r], it)
	}
	return slices.DeleteFunc(sets, func(set []item) bool { return set == nil })
}

// stayingPut keeps, of each item's options, those that move the least. It also
// reports whether that took any away.
func stayingPut(items []item) (narrowed []item, changed bool) {
	narrowed = slices.Clone(items)
	for i, it := range items {
		fewest := it.least().moves
		narrowed[i].options = slices.DeleteFunc(slices.Clone(it.options), func(o option) bool { return o.moves > fewest })
		changed = changed || len(narrowed[i].options) < len(it.options)
	}
	return narrowed, changed
}

// together joins the items of each owner that have a choice of nodes, where
// some node could hold them all.
func together(items []item, room []gpp.Amount) []item {
	var joined []item
	var owners []string
	free := map[string][]item{}
	for _, it := range items {
		if len(it.options) == 1 {
			joined = append(joined, it)
			continue
		}
		if free[it.owner] == nil {
			owners = append(owners, it.owner)
		}
		free[it.owner] = append(free[it.owner], it)
	}
	for _, owner := range owners {
		whole := free[owner][0]
		for _, it := range free[owner][1:] {
			whole = join(whole, it, room)
		}
		if len(whole.options) > 0 {
			joined = append(joined, whole)
		} else {
			joined = append(joined, free[owner]...)
		}
	}
	return joined
}

func join(a, b item, room []gpp.Amount) item {
	both := item{units: slices.Concat(a.units, b.units), owner: a.owner, meshes: slices.Compact(slices.Concat(a.meshes, b.meshes))}
	for _, o := range a.options {
		at, shared := slices.BinarySearchFunc(b.options, o.node, func(o option, node int) int { return o.node - node })
		if !shared {
			continue
		}
		o.cost, o.moves = o.cost.Plus(b.options[at].cost), o.moves+b.options[at].moves
		if o.cost.Within(room[o.node]) {
			both.options = append(both.options, o)
		}
	}
	return both
}
