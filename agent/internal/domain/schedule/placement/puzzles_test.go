package placement

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// size is millicores and megabytes.
type size [2]int64

// puzzle is a generated problem in plain numbers, from which both a Problem and an outside solver's input are written.
type puzzle struct {
	nodes, components []size
	// apart and together are pairs of components: each not_with the other, or in one collocation.
	apart, together [][2]int
	// pods has the pod of each node, and wants the one that each component needs, or 0. Both may be nil.
	pods, wants []int
	// planted has a node for each component, which the methods keep as a fit. It is nil if none is known.
	planted []int
}

// generator draws puzzles.
type generator struct{ *rand.Rand }

func newGenerator(seed, index int) generator {
	return generator{rand.New(rand.NewPCG(uint64(seed), uint64(index)))}
}

func (g generator) between(least, most int) int { return least + g.IntN(most-least+1) }

func (g generator) among(values ...float64) float64 { return values[g.IntN(len(values))] }

// planted fills like nodes to a share, in one or two dimensions, with components of random sizes.
func (g generator) planted(components, nodes, dimensions int, full float64) *puzzle {
	return g.plantedOn(slices.Repeat([]size{{16_000, 32_768}}, nodes), components, dimensions, full)
}

func (g generator) plantedOn(nodes []size, components, dimensions int, full float64) *puzzle {
	z := &puzzle{nodes: nodes, components: make([]size, components), planted: make([]int, components)}
	// The smallest component of a node is at least this share of the largest.
	smallest := g.among(0.05, 0.2, 0.5)
	for n, node := range nodes {
		for d := range dimensions {
			var shares []float64
			sum, left := 0.0, int64(full*float64(node[d]))
			for c := n; c < components; c += len(nodes) {
				shares = append(shares, smallest+(1-smallest)*g.Float64())
				sum += shares[len(shares)-1]
			}
			for i, share := range shares {
				c := n + i*len(nodes)
				z.components[c][d], z.planted[c] = min(left, int64(math.Round(float64(left)*share/sum))), n
				left, sum = left-z.components[c][d], sum-share
			}
		}
	}
	return z
}

// unplanted draws the components first, and then sizes like nodes so that they would be full to that share.
func (g generator) unplanted(components, nodes, dimensions int, full float64) *puzzle {
	z, smallest := &puzzle{components: make([]size, components)}, int(g.among(100, 400, 1000))
	node := size{0, 32_768}
	for d := range dimensions {
		var sum int64
		for c := range z.components {
			z.components[c][d] = int64(g.between(smallest, 2000))
			sum += z.components[c][d]
		}
		node[d] = int64(math.Ceil(float64(sum) / full / float64(nodes)))
	}
	z.nodes = slices.Repeat([]size{node}, nodes)
	return z
}

// exclude adds that many random exclusions.
func (g generator) exclude(z *puzzle, count int) *puzzle {
	known := map[[2]int]bool{}
	for len(known) < count {
		a, b := g.IntN(len(z.components)), g.IntN(len(z.components))
		if a < b && !known[[2]int{a, b}] && (z.planted == nil || z.planted[a] != z.planted[b]) {
			known[[2]int{a, b}], z.apart = true, append(z.apart, [2]int{a, b})
		}
	}
	return z
}

// chained has each component exclude as many of those before it as there are other nodes.
func (z *puzzle) chained() *puzzle {
	for c := range z.components {
		for before := max(0, c-len(z.nodes)+1); before < c; before++ {
			z.apart = append(z.apart, [2]int{c, before})
		}
	}
	return z
}

// collocate joins about that share of the components of a planted puzzle to an earlier one.
func (g generator) collocate(z *puzzle, share float64) *puzzle {
	for c := len(z.nodes); c < len(z.components); c++ {
		if g.Float64() < share {
			z.together = append(z.together, [2]int{c, c - len(z.nodes)})
		}
	}
	return z
}

// label puts the nodes of a planted puzzle in three pods, and ties a third of the components to theirs.
func (g generator) label(z *puzzle) *puzzle {
	for range z.nodes {
		z.pods = append(z.pods, g.between(1, 3))
	}
	for _, n := range z.planted {
		z.wants = append(z.wants, z.pods[n]*int(g.among(0, 0, 1)))
	}
	return z
}

func (z *puzzle) allows(c, n int) bool {
	return z.wants == nil || z.wants[c] == 0 || z.wants[c] == z.pods[n]
}

// holds judges a node for each component by the puzzle alone.
func (z *puzzle) holds(at []int) bool {
	left := slices.Clone(z.nodes)
	for c, component := range z.components {
		n := at[c]
		if n < 0 || !z.allows(c, n) {
			return false
		}
		left[n] = size{left[n][0] - component[0], left[n][1] - component[1]}
	}
	return !slices.ContainsFunc(left, func(s size) bool { return min(s[0], s[1]) < 0 }) &&
		!slices.ContainsFunc(z.apart, func(pair [2]int) bool { return at[pair[0]] == at[pair[1]] }) &&
		!slices.ContainsFunc(z.together, func(pair [2]int) bool { return at[pair[0]] != at[pair[1]] })
}

// shuffled returns the same puzzle with its components and its nodes in another order.
func (g generator) shuffled(z *puzzle) *puzzle {
	components, nodes := g.Perm(len(z.components)), g.Perm(len(z.nodes))
	renumbered := func(pairs [][2]int) (result [][2]int) {
		for _, pair := range pairs {
			result = append(result, [2]int{components[pair[0]], components[pair[1]]})
		}
		return result
	}
	other := &puzzle{
		nodes: permuted(z.nodes, nodes), pods: permuted(z.pods, nodes), components: permuted(z.components, components), wants: permuted(z.wants, components),
		planted: permuted(z.planted, components), apart: renumbered(z.apart), together: renumbered(z.together),
	}
	for c, n := range other.planted {
		other.planted[c] = nodes[n]
	}
	return other
}

func permuted[T any](values []T, to []int) []T {
	result := slices.Clone(values)
	for i, value := range values {
		result[to[i]] = value
	}
	return result
}

// problem names the nodes and the components by their numbers.
func (z *puzzle) problem(strategy Strategy) (p Problem) {
	for n, node := range z.nodes {
		p.Nodes = append(p.Nodes, host(fmt.Sprintf("n%02d", n), float64(node[0])/1000, func(spec *api.NodeSpec) {
			spec.MemoryMB = &node[1]
			if z.pods != nil {
				inPod(fmt.Sprint(z.pods[n]))(spec)
			}
		}))
	}
	members, group := make([]Member, len(z.components)), make([]int, len(z.components))
	for c, component := range z.components {
		name := fmt.Sprint("c", c)
		needs := &Needs{Demand: gpp.Component{Floor: milli(gpp.Millicores(component[0])), MemoryMB: component[1]}, AntiAffinity: AntiAffinity{Key: "w/" + name}}
		if z.wants != nil && z.wants[c] != 0 {
			needs.Labels = map[string]string{"pod": fmt.Sprint(z.wants[c])}
		}
		members[c], group[c] = Member{Name: name, Needs: needs}, c
	}
	for _, pair := range z.apart {
		members[pair[0]].Excludes = append(members[pair[0]].Excludes, members[pair[1]].Key)
	}
	for _, pair := range z.together {
		from, to := group[pair[0]], group[pair[1]]
		for c := range group {
			if group[c] == from {
				group[c] = to
			}
		}
	}
	owner, unitOf := &Owner{Name: "w", Strategy: strategy}, map[int]int{}
	for c, member := range members {
		u, known := unitOf[group[c]]
		if !known {
			u, unitOf[group[c]], p.Units = len(p.Units), len(p.Units), append(p.Units, Unit{Owner: owner, Label: member.Name})
		}
		p.Units[u].Members = append(p.Units[u].Members, member)
	}
	return p
}

// numbersOf returns the numbers of the nodes that a solution of a puzzle's problem gives its components.
func numbersOf(p Problem, solution Solution) (at []int) {
	byName := map[string]int{}
	for u, unit := range p.Units {
		for _, m := range unit.Members {
			byName[m.Name] = slices.IndexFunc(p.Nodes, func(n Node) bool { return n.Name == solution.Nodes[u] })
		}
	}
	for c := range len(byName) {
		at = append(at, byName[fmt.Sprint("c", c)])
	}
	return at
}

// family is a kind of puzzle.
type family struct {
	name string
	// roomy is set if only the exclusions matter, because any node holds all components.
	roomy bool
	draw  func(g generator) *puzzle
}

// hardestDegree is, by the number of colours, about the average degree at which a random graph stops being colourable.
var hardestDegree = map[int]float64{3: 4.7, 4: 8.4, 5: 12.8, 6: 17.6}

// shape draws up to 20 nodes and 200 components, with 3 to 10 components for each node.
func (g generator) shape() (components, nodes int) {
	nodes = g.between(3, 20)
	return g.between(3*nodes, 10*nodes), nodes
}

var families = []family{
	{"chains", true, func(g generator) *puzzle {
		nodes := g.between(2, 6)
		return g.planted(g.between(40, 200), nodes, 1, 1/float64(nodes)).chained()
	}},
	{"planted_colourings", true, func(g generator) *puzzle {
		components, nodes := g.between(60, 200), g.between(3, 6)
		return g.exclude(g.planted(components, nodes, 1, 1/float64(nodes)), int(g.among(0.8, 0.9, 1, 1.1, 1.3)*hardestDegree[nodes]*float64(components)/2))
	}},
	{"unplanted_colourings", true, func(g generator) *puzzle {
		components, nodes := g.between(60, 200), g.between(3, 6)
		return g.exclude(g.unplanted(components, nodes, 1, 1/float64(nodes)), int(g.among(0.8, 0.85, 0.9, 0.95)*hardestDegree[nodes]*float64(components)/2))
	}},
	{"planted_cores", false, func(g generator) *puzzle {
		components, nodes := g.shape()
		return g.planted(components, nodes, 1, g.among(0.95, 0.98, 0.99, 0.999, 1))
	}},
	{"unplanted_cores", false, func(g generator) *puzzle {
		components, nodes := g.shape()
		return g.unplanted(components, nodes, 1, g.among(0.95, 0.98, 0.99, 0.999))
	}},
	{"planted_cores_and_memory", false, func(g generator) *puzzle {
		components, nodes := g.shape()
		return g.planted(components, nodes, 2, g.among(0.9, 0.95, 0.97, 0.99))
	}},
	{"unplanted_cores_and_memory", false, func(g generator) *puzzle {
		components, nodes := g.shape()
		return g.unplanted(components, nodes, 2, g.among(0.9, 0.93, 0.96, 0.98))
	}},
	{"mixtures", false, func(g generator) *puzzle {
		components, nodes := g.shape()
		z := g.planted(components, nodes, g.between(1, 2), g.among(0.8, 0.9, 0.95))
		return g.exclude(z, int(g.among(0.25, 0.5, 0.75)*float64(components*nodes)))
	}},
	{"chains_on_full_nodes", false, func(g generator) *puzzle {
		z := g.planted(g.between(30, 200), g.between(2, 5), g.between(1, 2), g.among(0.9, 0.95, 0.99)).chained()
		// The chain is cut into pieces, and every fourth piece falls apart.
		length := g.between(5, 30)
		z.apart = slices.DeleteFunc(z.apart, func(pair [2]int) bool { return pair[0]/length != pair[1]/length || pair[0]/length%4 == 3 })
		return z
	}},
	{"unlike_nodes", false, func(g generator) *puzzle {
		components, count := g.shape()
		var nodes []size
		for range count {
			nodes = append(nodes, size{int64(g.among(8, 12, 16, 32)) * 1000, int64(g.among(16, 32, 64)) * 1024})
		}
		return g.exclude(g.label(g.plantedOn(nodes, components, 2, g.among(0.85, 0.9, 0.95, 0.98))), components/2)
	}},
	{"collocations", false, func(g generator) *puzzle {
		components, nodes := g.shape()
		return g.exclude(g.collocate(g.planted(components, nodes, 2, g.among(0.85, 0.9, 0.95, 0.98)), 0.4), components)
	}},
}
