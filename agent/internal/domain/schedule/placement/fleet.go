package placement

import (
	"slices"
	"strings"
	"unique"

	"terraform-provider-rh/agent/internal/gpp"
)

// fleet is the nodes in the order of their names, with what is left on each.
type fleet struct {
	nodes      []Node
	capacities []capacity
	// classes are the sets of nodes that match and charge alike, labels aside.
	classes    []class
	classByKey map[classKey]int32
	lastFound  int
}

// capacity is what is left on a node. It is kept apart from Node because the solver reads and changes
// it all the time.
type capacity struct {
	left gpp.Amount
	// cores ranks the node. It differs from left where CPU is not tested.
	cores gpp.Millicores
	class int32
	// open is set if it takes new work.
	open bool
}

type class struct {
	key    classKey
	sample *Node
	size   int
}

type classKey struct {
	machine  unique.Handle[string]
	forecast gpp.Millicores
}

// load reads the nodes in one pass, which is most of the cost of a small problem
// in a large fleet.
func (f *fleet) load(nodes []Node, needsFullKey bool) {
	// On its own, this loop also draws the machines into the cache many at a time.
	for n := 1; n < len(nodes); n++ {
		if nodes[n].precedes(nodes[n-1].Machine) {
			nodes = slices.SortedStableFunc(slices.Values(nodes), func(a, b Node) int { return strings.Compare(a.Name, b.Name) })
			break
		}
	}
	*f = fleet{nodes: nodes, capacities: resized(f.capacities, len(nodes))}
	for n := range nodes {
		node, h := &nodes[n], &f.capacities[n]
		key := classKey{node.coarseKey, node.GPP.Forecast}
		if needsFullKey {
			key.machine = node.fullKey
		}
		h.class = f.classOf(key, node)
		f.classes[h.class].size++
		h.open = node.Closed == "" && node.Leaving == ""
		h.cores = node.GPP.Room(&h.left, &node.Others, &node.Held)
	}
}

// fewClasses are found faster in a list than in a map.
const fewClasses = 8

func (f *fleet) classOf(key classKey, node *Node) int32 {
	for c := range min(len(f.classes), fewClasses) {
		if f.classes[c].key == key {
			return int32(c)
		}
	}
	c, known := f.classByKey[key]
	if !known {
		c = int32(len(f.classes))
		f.classes = append(f.classes, class{key: key, sample: node})
		if c >= fewClasses {
			put(&f.classByKey, key, c)
		}
	}
	return c
}

// find returns the index of the first node of that name, or nowhere.
func (f *fleet) find(name string) int {
	// Names tend to be asked for in order.
	if next := f.lastFound + 1; next < len(f.nodes) && f.nodes[next].Name == name && f.nodes[next-1].Name != name {
		f.lastFound = next
		return next
	}
	low, high := 0, len(f.nodes)
	for low < high {
		if middle := (low + high) / 2; f.nodes[middle].Name < name {
			low = middle + 1
		} else {
			high = middle
		}
	}
	if low == len(f.nodes) || f.nodes[low].Name != name {
		return nowhere
	}
	f.lastFound = low
	return low
}

// nowhere stands for the index of no node.
const nowhere = -1

// resized returns a slice of that length and of any content, in old's memory if it can.
func resized[T any](old []T, length int) []T { return slices.Grow(old[:0], length)[:length] }

// put is for maps that most problems do without.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
