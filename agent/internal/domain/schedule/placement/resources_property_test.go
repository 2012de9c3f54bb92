package placement

import (
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"terraform-provider-rh/agent/internal/domain/schedule/inventory"
)

// judgeHoldings also checks that each node keeps as many holdings as it can, and
// returns how many changed.
func judgeHoldings(t *rapid.T, p Problem, sites map[string]site, solution Solution) (changed int) {
	require.True(t, valid(p, solution.Nodes))
	for name, s := range sites {
		granted, kept, holders, i := slices.Clip(s.others), 0, uint(0), 0
		for u, unit := range p.Units {
			for at, m := range unit.Members {
				if solution.Nodes[u] != name {
					break
				}
				holding := solution.Holdings[u][at]
				require.True(t, s.grants(granted, holding, m.Request), "%s gets %s", unit.Label, holding)
				granted = append(granted, holding...)
				if m.Fixed {
					require.Equal(t, m.Holding, holding)
				} else if m.Home == name && m.Holding != nil {
					holders |= 1 << i
					if reflect.DeepEqual(m.Holding, holding) {
						kept++
					}
				}
				i++
			}
		}
		for set := holders; set != 0; set = (set - 1) & holders {
			require.False(t, bits.OnesCount(set) > kept && s.holds(membersOn(p, solution.Nodes, name), func(i int) bool { return set>>i&1 == 1 }))
		}
		changed += bits.OnesCount(holders) - kept
	}
	return changed
}

func agreesOnResources(t *rapid.T, p Problem) string {
	sites := addResources(t, p)
	verdicts := map[string]bool{}
	best := bruteForceWhere(p, func(chosen []string) bool {
		return !slices.ContainsFunc(p.Nodes, func(n Node) bool {
			key := n.Name
			for u, name := range chosen {
				if name == n.Name {
					key += " " + strconv.Itoa(u)
				}
			}
			if _, known := verdicts[key]; !known {
				verdicts[key] = sites[n.Name].holds(membersOn(p, chosen, n.Name), func(int) bool { return false })
			}
			return !verdicts[key]
		})
	})
	solution, refusal := Solve(p)
	if best == nil {
		require.NotNil(t, refusal)
		require.False(t, refusal.OutOfBudget)
		require.Regexp(t, `^\S+ (needs|fits on no node:) `, refusal.String())
		return fmt.Sprint("refused, for resources: ", refusal.Cause == CauseResources, ", fits alone: ", len(refusal.Beside) > 0)
	}
	require.Nil(t, refusal)
	require.Equal(t, best.moves, solution.Moves)
	require.Equal(t, best.moves, gradeOf(p, solution.Nodes).moves)
	return fmt.Sprint("placed, with moves: ", best.moves > 0, ", with changed holdings: ", judgeHoldings(t, p, sites, solution) > 0)
}

func TestSolverAgreesWithBruteForceOnResources(t *testing.T) {
	seen := map[string]int{}
	rapid.Check(t, func(t *rapid.T) { seen[agreesOnResources(t, drawProblem(t, strategies...))]++ })
	require.Len(t, seen, 8, "the cases must be of every kind")
	t.Log(seen)
}

// Here only the providers tell nodes apart, and only the requests units.
func TestSolverAgreesWithBruteForceOnResourcesOfLikeNodes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, owner := Problem{Nodes: hosts(8, 8, 8)}, &Owner{Strategy: oneOf(t, "strategy", strategies...)}
		for len(p.Units) < 4 {
			p.Units = append(p.Units, replicas(owner, oneOf(t, "replicas", 2, 1), &Needs{})...)
		}
		p.Units = p.Units[:4]
		for u, unit := range p.Units {
			unit.Members[0].Home, p.Units[u].Pin = oneOf(t, "home", "", "", "n0", "n1"), rarely(t, "pin", "n0")
		}
		p.Edges = drawEdges(t, len(p.Units))
		agreesOnResources(t, p)
	})
}

func TestSolvingAgainKeepsEveryHolding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := Problem{Nodes: hosts(8, 8, 8, 8), Units: ownedBy(&Owner{Strategy: oneOf(t, "strategy", strategies...)}, components(1, 2, 3, 4, 5))}
		p.Edges, p.Budget = drawEdges(t, len(p.Units)), oneOf(t, "budget", 0, 1)
		sites := addResources(t, p)
		solution, refusal := Solve(p)
		if refusal != nil {
			return
		}
		judgeHoldings(t, p, sites, solution)
		for u, unit := range p.Units {
			unit.Members[0].Home, unit.Members[0].Holding = solution.Nodes[u], solution.Holdings[u][0]
		}
		require.Equal(t, solution, solved(t, p))
	})
}

// Sharing answers and skipping nodes must not change which node wins.
func TestANewWaveformIsWholeWhereItsScoreIsBest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := Problem{Nodes: hosts(8, 8, 8, 8, 8), Units: components(1, 1, 1)[:rapid.IntRange(1, 3).Draw(t, "units")]}
		addResources(t, p)
		var requests []inventory.Request
		for _, unit := range p.Units {
			requests = append(requests, inventory.Request{ResourceRequest: unit.Members[0].Request})
		}
		var want []string
		var best inventory.Score
		for _, node := range p.Nodes {
			if a, err := node.providers().Allocate(requests); err == nil && (want == nil || a.Score.Compare(best) < 0) {
				want, best = slices.Repeat([]string{node.Name}, len(p.Units)), a.Score
			}
		}
		if want != nil {
			require.Equal(t, want, solved(t, p).Nodes)
		}
	})
}
