package placement

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/gpp"
)

type largeCase struct {
	name     string
	problem  Problem
	feasible bool
	// hard is set if the search need not settle it within its budget.
	hard bool
	want grade
}

func podsOfTen(count int, cores float64) []Node {
	nodes := make([]Node, count)
	for n := range nodes {
		nodes[n] = host(fmt.Sprintf("node-%04d", n), cores, inPod(fmt.Sprint(n/10)))
	}
	return nodes
}

// largeCases have about scale units each, and five times as many nodes.
func largeCases(scale int) []largeCase {
	nodes, spread := podsOfTen(5*scale, 10), &Owner{Strategy: Spread}
	needs := func(cpu gpp.Millicores, c AntiAffinity) *Needs {
		return &Needs{Demand: gpp.Component{Floor: &cpu}, AntiAffinity: c}
	}
	distinct := func(owner *Owner, cpu gpp.Millicores, c AntiAffinity) (units []Unit) {
		for i := range scale {
			units = append(units, replicas(owner, 1, needs(cpu+gpp.Millicores(i), c))...)
		}
		return units
	}
	among := func(count int, strategy Strategy) *Owner {
		owner := &Owner{Strategy: strategy}
		for _, node := range nodes[:count] {
			owner.Candidates = append(owner.Candidates, node.Name)
		}
		return owner
	}
	apart := AntiAffinity{Key: "w/task", Excludes: []string{"w/task"}}
	masters := func(atMost int) AntiAffinity { return AntiAffinity{Role: &Role{"master", "pod", atMost}} }
	on := func(units []Unit, edges ...Edge) Problem { return Problem{Nodes: nodes, Units: units, Edges: edges} }

	// Cliques of five, in a ring and listed shuffled, on nodes that hold seven.
	var cliques []Edge
	shuffled := func(u int) int { return u * 7 % scale }
	for u := range scale {
		for peer := u - u%5; peer < u; peer++ {
			cliques = append(cliques, Edge{shuffled(u), shuffled(peer), 1})
		}
		if u%5 == 0 {
			cliques = append(cliques, Edge{shuffled(u), shuffled((u + 6) % scale), 1})
		}
	}

	// Every candidate but the last is full, and one unit has grown.
	grown := replicas(among(scale/10+1, FirstFit), scale, needs(1000, AntiAffinity{}))
	for u := range grown {
		grown[u].Members[0].Home = nodes[u/10].Name
	}
	grown[0].Members[0].Needs = needs(3000, AntiAffinity{})

	// The last units fit only in the first pod, and fill it.
	choosy := replicas(&Owner{Strategy: FirstFit}, scale, needs(1000, AntiAffinity{}))
	for _, unit := range choosy[scale-100:] {
		unit.Members[0].Needs = &Needs{Demand: gpp.Component{Floor: milli(1000)}, Labels: nodes[0].Labels}
	}

	// One replica too many for its exclusion comes after larger units.
	few := among(scale/2-1, Spread)
	buried := slices.Concat(distinct(few, 1000, AntiAffinity{})[:scale/2], replicas(few, scale/2, needs(1, apart)))

	// Masters of all sizes are at home, and new residents leave room for one too few.
	squeezed := on(distinct(&Owner{Strategy: Pack}, 100, masters(2)))
	for u, unit := range squeezed.Units {
		unit.Members[0].Home = nodes[5*u].Name
	}
	squeezed.Residents = []Resident{{nodes[0].Machine, masters(2)}}

	selective := distinct(spread, 100, apart)
	for u, unit := range selective {
		unit.Members[0].Labels = nodes[5*u].Labels
	}

	return []largeCase{
		{name: "too many masters at home", problem: squeezed},
		{name: "each with its own labels", problem: on(selective), feasible: true},
		{name: "replicas apart", problem: on(replicas(&Owner{Strategy: Pack}, scale, needs(100, apart))), feasible: true},
		{name: "too many apart", problem: on(replicas(among(scale-1, Together), scale, needs(100, apart)))},
		{name: "too many apart, after others", problem: on(buried)},
		{name: "distinct masters", problem: on(distinct(&Owner{Strategy: Pack}, 100, masters(2))), feasible: true},
		{name: "too many masters", problem: on(replicas(spread, scale, needs(100, masters(1))))},
		{name: "too many distinct masters", problem: on(distinct(waveform, 100, masters(1)))},
		{name: "too many distinct apart", problem: on(distinct(among(scale-1, Together), 100, apart)), hard: true},
		{name: "too large in all", problem: on(distinct(among(scale/2, Spread), 5001, AntiAffinity{}))},
		{name: "a chain", problem: on(replicas(waveform, scale, needs(1000, AntiAffinity{})), chain(scale)...), feasible: true, want: grade{cut: scale/10 - 1}},
		{name: "cliques", problem: on(replicas(waveform, scale, needs(1400, AntiAffinity{})), cliques...), feasible: true, want: grade{cut: scale / 5}},
		{name: "one has grown", problem: on(grown), feasible: true, want: grade{moves: 1}},
		{name: "the choosy come last", problem: on(choosy), feasible: true},
	}
}

func (c largeCase) check(t require.TestingT, solution Solution, refusal *Refusal) {
	if !c.feasible {
		require.NotNil(t, refusal, c.name)
		assert.True(t, c.hard || !refusal.OutOfBudget, c.name)
		return
	}
	require.Nil(t, refusal, c.name)
	assert.True(t, valid(c.problem, solution.Nodes), c.name)
	assert.Equal(t, c.want, gradeOf(c.problem, solution.Nodes), c.name)
}

func TestLargeProblems(t *testing.T) {
	for _, c := range largeCases(200) {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.problem.Budget = ShortBudget / 20
			solution, refusal := Solve(c.problem)
			c.check(t, solution, refusal)
		})
	}
}

// BenchmarkLargeProblems solves or refuses 1,000 units on 5,000 nodes.
func BenchmarkLargeProblems(b *testing.B) {
	for _, c := range largeCases(1000) {
		b.Run(c.name, func(b *testing.B) {
			var solution Solution
			var refusal *Refusal
			for b.Loop() {
				solution, refusal = Solve(c.problem)
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms/solve")
			c.check(b, solution, refusal)
		})
	}
}
