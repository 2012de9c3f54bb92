package placement

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"terraform-provider-rh/agent/internal/gpp"
)

func spreadReplicas(count int, demand gpp.Component) []Unit {
	return replicas(&Owner{Strategy: Spread}, count, &Needs{Demand: demand, AntiAffinity: AntiAffinity{Key: "w/task"}})
}

func TestReplicasTakeDifferentNodesFirst(t *testing.T) {
	for name, demand := range map[string]gpp.Component{
		"nothing": {}, "cores": {Floor: milli(100)}, "memory": {MemoryMB: 1}, "several": {Floor: milli(100), MemoryMB: 1, DiskMB: 1},
	} {
		nodes := solved(t, Problem{Nodes: hosts(4, 2), Units: spreadReplicas(6, demand)}).Nodes
		assert.Equal(t, []string{"n0", "n1", "n0", "n1", "n0", "n1"}, nodes, name)
	}
}

func TestSpreadOfReplicas(t *testing.T) {
	oneCore := gpp.Component{Floor: milli(1000)}
	for name, test := range map[string]struct {
		problem Problem
		want    []string
	}{
		"worst fit decides among equals": {Problem{Nodes: hosts(2, 8, 4), Units: spreadReplicas(4, oneCore)}, []string{"n1", "n2", "n0", "n1"}},
		"a full node takes no more":      {Problem{Nodes: hosts(8, 1), Units: spreadReplicas(4, oneCore)}, []string{"n0", "n1", "n0", "n0"}},
		"those that run count, and stay": {Problem{Nodes: hosts(16, 2), Units: at(spreadReplicas(4, oneCore), "", "n0", "", "n0")}, []string{"n1", "n0", "n1", "n0"}},
		"after a loss":                   {Problem{Nodes: hosts(16, 2), Units: at(spreadReplicas(3, oneCore), "gone", "n0", "n0")}, []string{"n1", "n0", "n0"}},
	} {
		assert.Equal(t, test.want, solved(t, test.problem).Nodes, name)
	}
}

// unevenness is least where the replicas are as even as they can be.
func unevenness(chosen []string) (sumOfSquares int) {
	counts := map[string]int{}
	for _, node := range chosen {
		sumOfSquares += 2*counts[node] + 1
		counts[node]++
	}
	return sumOfSquares
}

// drawReplicas returns the replicas of one component, of which some run already where they fit.
func drawReplicas(t *rapid.T) Problem {
	var p Problem
	var places []string
	for n := range rapid.IntRange(2, 4).Draw(t, "nodes") {
		cores := oneOf(t, "cores", 1, 2, 3, 6)
		p.Nodes = append(p.Nodes, host(fmt.Sprint("n", n), float64(cores)))
		places = append(places, slices.Repeat([]string{p.Nodes[n].Name}, cores)...)
	}
	count := rapid.IntRange(2, min(5, len(places))).Draw(t, "replicas")
	homes := rapid.Permutation(places).Draw(t, "homes")[:rapid.IntRange(0, count).Draw(t, "running")]
	p.Units = at(spreadReplicas(count, gpp.Component{Floor: milli(1000)}), homes...)
	return p
}

func TestNewReplicasAreAsEvenAsBruteForceFindsWithoutAMove(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawReplicas(t)
		solution := solved(t, p)
		require.True(t, valid(p, solution.Nodes))
		require.Zero(t, solution.Moves)
		evener := bruteForceWhere(p, func(chosen []string) bool { return unevenness(chosen) < unevenness(solution.Nodes) })
		require.True(t, evener == nil || evener.moves > 0)
	})
}

func TestRebalanceEvensOutWithTheFewestMovesAndThenRests(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawReplicas(t)
		at(p.Units, solved(t, p).Nodes...)
		for u := range p.Units {
			p.Units[u].Movable = true
		}
		even := solved(t, p)
		require.True(t, valid(p, even.Nodes))
		require.Nil(t, bruteForceWhere(p, func(chosen []string) bool { return unevenness(chosen) < unevenness(even.Nodes) }))
		require.Equal(t, bruteForceWhere(p, func(chosen []string) bool { return unevenness(chosen) == unevenness(even.Nodes) }).moves, even.Moves)

		at(p.Units, even.Nodes...)
		require.Zero(t, solved(t, p).Moves)
	})
}

func TestRebalanceBreaksNoConstraintAndLeavesClosedNodesAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawProblem(t, Spread)
		before, refusal := Solve(p)
		if refusal != nil {
			return
		}
		for u := range p.Units {
			p.Units[u].Movable = true
		}
		after := solved(t, p)
		require.True(t, valid(p, after.Nodes))
		for _, node := range p.Nodes {
			for u := range p.Units {
				require.False(t, node.Closed != "" && before.Nodes[u] == node.Name && after.Nodes[u] != node.Name)
			}
		}
	})
}

func TestOptionalUnitsGetOnlyWhatRunningOnesLeave(t *testing.T) {
	p := Problem{Nodes: hosts(3, 3), Units: at(components(2, 2, 2, 2), "", "", "", "n0")}
	p.Units[0].Pin, p.Units[1].Pin, p.Units[2].Pin = "n0", "n1", "n1"
	p.Optional = []int{0, 1, 2}
	solution := solved(t, p)
	assert.Equal(t, []int{0, 2}, solution.LeftOut)
	assert.Equal(t, "c0 needs 2.0 cores; n0 has 1.0 free of 3.0", solution.WhyLeftOut.String())
}
