package placement

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// The cases are the same in every run, unless -rapid.seed asks for others.
func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.checks", "3000") != nil {
		os.Exit(2)
	}
	m.Run()
}

// rarely draws the zero value most of the time, so that most cases are about capacity.
func rarely[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(append(make([]T, 12*len(values)), values...)).Draw(t, label)
}

func drawProblem(t *rapid.T) Problem {
	var p Problem
	var names []string
	red := map[string]string{"color": "RED"}
	for i := range rapid.IntRange(1, 4).Draw(t, "nodes") {
		spec := api.NodeSpec{
			ReservedCapacityPerComponent: rarely(t, "forecast", new(1.0)),
			Thresholds:                   &api.Thresholds{CPUIdle: new(-1.0), MemFree: rarely(t, "busy", new(0.0))},
		}
		hardware := api.Hardware{CPUCores: float64(rapid.IntRange(4, 9).Draw(t, "cores")), MemoryMB: rapid.Int64Range(3, 6).Draw(t, "memory")}
		p.Nodes = append(p.Nodes, Node{
			Name: fmt.Sprint("n", i), Platform: platform(rarely(t, "processor", "arm")), CORBA: rapid.Bool().Draw(t, "corba"),
			Requires: rarely(t, "deployer", red), Closed: rarely(t, "closed", "is closed"),
			GPP: gpp.NewNode(spec, hardware, api.Load{}), Others: gpp.Reserve("r", rarely[gpp.Millicores](t, "reserved", 1000, 3000)),
			Held: gpp.Reserve("held", rarely[gpp.Millicores](t, "held", 2000, 10_000)),
		})
		names = append(names, p.Nodes[i].Name)
	}
	homes := []string{""}
	if rapid.Bool().Draw(t, "update") {
		homes = append(homes, names...)
	}
	meshes := []string{""}
	if rapid.Bool().Draw(t, "linked") {
		meshes = []string{"", "m", "m", "k"}
	}
	for i := range rapid.IntRange(1, 6).Draw(t, "units") {
		unit := Unit{
			Owner: rarely(t, "owner", "other"), Label: fmt.Sprint("u", i), Requires: rarely(t, "device", red),
			Candidates: rarely(t, "candidates", names[:1], names[1:]), Reservation: rarely(t, "reservation", "r"),
		}
		for range 1 + rarely(t, "more members", 1) {
			unit.Members = append(unit.Members, Member{
				Processors: rarely(t, "processors", []string{"arm"}), Home: rapid.SampledFrom(homes).Draw(t, "home"),
				Mesh: rapid.SampledFrom(meshes).Draw(t, "mesh"),
				Demand: gpp.Component{
					Floor:    rapid.SampledFrom([]*gpp.Millicores{new(gpp.Millicores(3000)), new(gpp.Millicores(2000)), new(gpp.Millicores(4000)), nil}).Draw(t, "floor"),
					Measured: rarely(t, "measured", new(gpp.Millicores(3500))), MemoryMB: rapid.Int64Range(0, 2).Draw(t, "memory_mb"),
				},
			})
		}
		p.Units = append(p.Units, unit)
	}
	return p
}

// valid judges a whole assignment, with none of the solver's own code.
func valid(p Problem, chosen []string) (ok bool, moves int) {
	reservationOn, meshOn := map[string]string{}, map[string][]Node{}
	for _, node := range p.Nodes {
		after := node.Others
		for i, unit := range p.Units {
			if chosen[i] != node.Name {
				continue
			}
			if !maps.Equal(unit.Requires, node.Requires) || unit.Candidates != nil && !slices.Contains(unit.Candidates, node.Name) {
				return false, 0
			}
			if on, placed := reservationOn[unit.Reservation]; placed && unit.Reservation != "" && on != node.Name {
				return false, 0
			}
			reservationOn[unit.Reservation] = node.Name
			for _, m := range unit.Members {
				if m.Processors != nil && m.Processors[0] != node.Platform.Hardware.ProcessorName || node.Closed != "" && m.Home != node.Name {
					return false, 0
				}
				if m.Mesh != "" && slices.ContainsFunc(meshOn[m.Mesh], func(peer Node) bool { return peer.Name != node.Name && (!peer.CORBA || !node.CORBA) }) {
					return false, 0
				}
				meshOn[m.Mesh] = append(meshOn[m.Mesh], node)
				if m.Home != "" && m.Home != node.Name {
					moves++
				}
			}
			after = after.Plus(unit.Charge(&node))
		}
		if !after.Total().Within(node.GPP.Limit(node.Others.Plus(node.Held).Total())) {
			return false, 0
		}
	}
	return true, moves
}

// bruteForce returns the fewest moves of any valid assignment, or -1.
func bruteForce(p Problem, chosen []string) int {
	if len(chosen) == len(p.Units) {
		if ok, moves := valid(p, chosen); ok {
			return moves
		}
		return -1
	}
	best := -1
	for _, node := range p.Nodes {
		if moves := bruteForce(p, append(chosen, node.Name)); moves >= 0 && (best < 0 || moves < best) {
			best = moves
		}
	}
	return best
}

func TestSolverAgreesWithBruteForce(t *testing.T) {
	seen := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		p := drawProblem(t)
		fewestMoves := bruteForce(p, nil)
		solution, refusal := Solve(p)
		if fewestMoves < 0 {
			require.NotNil(t, refusal)
			require.False(t, refusal.OutOfBudget)
			require.Contains(t, refusal.String(), refusal.Unit.Label+" needs ")
			seen[fmt.Sprint("refused, fits alone: ", len(refusal.Beside) > 0)]++
			return
		}
		require.Nil(t, refusal)
		ok, moves := valid(p, solution.Nodes)
		require.True(t, ok)
		require.Equal(t, fewestMoves, moves)
		require.Equal(t, moves, solution.Moves)
		again, _ := Solve(p)
		require.Equal(t, solution, again)
		seen[fmt.Sprint("placed, with moves: ", moves > 0)]++
	})
	require.Len(t, seen, 4, "the cases must be of every kind")
	t.Log(seen)
}

func TestANewWaveformIsWholeOnTheEmptiestNodeThatHoldsIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawProblem(t)
		for i := range p.Units {
			p.Units[i].Owner = "w"
			for m := range p.Units[i].Members {
				p.Units[i].Members[m].Home = ""
			}
		}
		var want []string
		mostFree := gpp.Millicores(-1 << 40)
		for _, node := range p.Nodes {
			whole := slices.Repeat([]string{node.Name}, len(p.Units))
			if ok, _ := valid(p, whole); ok && node.GPP.Free(node.Others.Total()) > mostFree {
				want, mostFree = whole, node.GPP.Free(node.Others.Total())
			}
		}
		if solution, _ := Solve(p); want != nil {
			require.Equal(t, want, solution.Nodes)
		}
	})
}
