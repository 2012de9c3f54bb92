package placement

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"terraform-provider-rh/agent/internal/gpp"
)

// agrees checks an answer against brute force, and says what kind it was.
func agrees(t *rapid.T, p Problem) string {
	best := bruteForce(p)
	solution, refusal := Solve(p)
	if best == nil {
		require.NotNil(t, refusal)
		require.False(t, refusal.OutOfBudget)
		require.Equal(t, p.Units[refusal.Index].Label, refusal.Unit.Label)
		require.Regexp(t, `^\S+ (needs|fits on no node:) `, refusal.String())
		return fmt.Sprint("refused, fits alone: ", len(refusal.Beside) > 0)
	}
	require.Nil(t, refusal)
	require.True(t, valid(p, solution.Nodes))
	require.Equal(t, *best, gradeOf(p, solution.Nodes))
	require.Equal(t, best.moves, solution.Moves)
	return fmt.Sprint("placed, with moves: ", best.moves > 0, ", with a cut: ", best.cut > 0)
}

func TestSolverAgreesWithBruteForce(t *testing.T) {
	seen := map[string]int{}
	rapid.Check(t, func(t *rapid.T) { seen[agrees(t, drawProblem(t, strategies...))]++ })
	require.Len(t, seen, 6, "the cases must be of every kind")
	t.Log(seen)
}

// Like nodes and replicas are where the search skips the most.
func TestSolverAgreesWithBruteForceOnTightCasesOfLikeNodes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var p Problem
		for i := range 3 {
			p.Nodes = append(p.Nodes, host(fmt.Sprint("n", i), oneOf(t, "cores", 6.0, 6, 7), inPod(oneOf(t, "pod", "a", "b"))))
		}
		owner := &Owner{Strategy: oneOf(t, "strategy", Together, Together, Spread, Pack, FirstFit)}
		for len(p.Units) < 5 {
			needs := &Needs{Demand: gpp.Component{Floor: milli(1000 * oneOf[gpp.Millicores](t, "floor", 2, 3, 4, 1))}}
			if oneOf(t, "social", false, false, true) {
				needs.AntiAffinity = drawAntiAffinity(t)
			}
			p.Units = append(p.Units, replicas(owner, oneOf(t, "replicas", 2, 1), needs)...)
		}
		for _, unit := range p.Units {
			unit.Members[0].Home = oneOf(t, "home", "", "", "", "n0", "n1")
		}
		p.Edges = drawEdges(t, rapid.IntRange(0, len(p.Units)).Draw(t, "linked units"))
		agrees(t, p)
	})
}

// Small budgets and larger problems bring out the paths that only guess.
func TestNoConstraintIsBrokenWhereTheSearchGivesUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawProblemOfSize(t, oneOf(t, "nodes", 6, 20), oneOf(t, "units", 10, 20), strategies)
		p.Budget = oneOf(t, "budget", 1, 1000)
		solution, refusal := Solve(p)
		for ; refusal != nil; solution, refusal = Solve(p) {
			last := len(p.Units) - 1
			p.Units[refusal.Index] = p.Units[last]
			p.Units, p.Edges = p.Units[:last], slices.DeleteFunc(p.Edges, func(e Edge) bool { return e.A == last })
		}
		require.True(t, valid(p, solution.Nodes))
		require.Equal(t, gradeOf(p, solution.Nodes).moves, solution.Moves)
	})
}

func TestEqualProblemsGetEqualAnswersInAnyOrderOfNodes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawProblem(t, strategies...)
		solution, refusal := Solve(p)
		p.Nodes = rapid.Permutation(p.Nodes).Draw(t, "order")
		given := slices.Clone(p.Nodes)
		again, refusedAgain := Solve(p)
		require.Equal(t, solution, again)
		require.Equal(t, refusal, refusedAgain)
		require.Equal(t, given, p.Nodes)
	})
}

func TestAddingANodeMovesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawProblem(t, strategies...)
		for _, unit := range p.Units {
			for m := range unit.Members {
				unit.Members[m].Measured = nil
			}
		}
		solution, refusal := Solve(p)
		if refusal != nil {
			return
		}
		for u, unit := range p.Units {
			for m := range unit.Members {
				unit.Members[m].Home = solution.Nodes[u]
			}
		}
		p.Nodes = append(p.Nodes, host("a-new-one", 100, corba, inPod("a")))
		require.Equal(t, Solution{Nodes: solution.Nodes}, solved(t, p))
	})
}

func TestANewWaveformIsWholeOnTheEmptiestNodeThatHoldsIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawProblem(t, Together)
		for i := range p.Units {
			p.Units[i].Owner = p.Units[0].Owner
			for m := range p.Units[i].Members {
				p.Units[i].Members[m].Home = ""
			}
		}
		var want []string
		mostFree := gpp.Millicores(-1 << 40)
		for _, node := range p.Nodes {
			whole, free := slices.Repeat([]string{node.Name}, len(p.Units)), node.GPP.Maximum()-node.Others.Total().CPU
			if valid(p, whole) && free > mostFree {
				want, mostFree = whole, free
			}
		}
		if solution, _ := Solve(p); want != nil {
			require.Equal(t, want, solution.Nodes)
		}
	})
}

func TestSpreadOfEqualTasksOverEqualHostsDiffersByAtMostOne(t *testing.T) {
	fleet := hosts(slices.Repeat([]float64{8}, 12)...)
	rapid.Check(t, func(t *rapid.T) {
		nodes := fleet[:rapid.IntRange(1, len(fleet)).Draw(t, "hosts")]
		demand := gpp.Component{
			Floor: oneOf(t, "floor", nil, milli(0), milli(700)), MemoryMB: oneOf[int64](t, "memory", 0, 90),
			DiskMB: oneOf[int64](t, "disk", 0, 1), NetworkMbps: oneOf[int64](t, "network", 0, 7),
		}
		tasks := replicas(&Owner{Strategy: Spread}, rapid.IntRange(1, 10*len(nodes)).Draw(t, "tasks"), &Needs{Demand: demand})
		counts := map[string]int{}
		for _, node := range nodes {
			counts[node.Name] = 0
		}
		for _, name := range solved(t, Problem{Nodes: nodes, Units: tasks}).Nodes {
			counts[name]++
		}
		sorted := slices.Sorted(maps.Values(counts))
		require.LessOrEqual(t, sorted[len(sorted)-1]-sorted[0], 1)
	})
}
