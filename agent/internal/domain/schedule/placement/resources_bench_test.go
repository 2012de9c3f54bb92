package placement

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

func measure(b *testing.B, p Problem, feasible bool) {
	var refusal *Refusal
	for b.Loop() {
		_, refusal = Solve(p)
	}
	b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms/solve")
	require.Equal(b, feasible, refusal == nil)
}

// BenchmarkLikeChildren has 8 components each ask for the one unit of any of 8 like children.
func BenchmarkLikeChildren(b *testing.B) {
	node := equipped(host("n0", 16), card(slices.Repeat([]int64{1}, 8)...))
	measure(b, Problem{Nodes: []Node{node}, Units: asking(Together, slices.Repeat([]api.ResourceRequest{functions(1)}, 8)...)}, true)
}

// BenchmarkRequestsOnAFleet has 5,000 nodes, whose providers are all alike or all differ.
func BenchmarkRequestsOnAFleet(b *testing.B) {
	for differ, name := range []string{"alike", "different"} {
		nodes := podsOfTen(5000, 16)
		for n := range nodes {
			nodes[n] = equipped(nodes[n], card(4, 4, 4, int64(4+n*differ)))
		}
		b.Run(name+"/one", func(b *testing.B) { measure(b, Problem{Nodes: nodes, Units: asking(Together, functions(2))}, true) })
		b.Run(name+"/refused", func(b *testing.B) {
			measure(b, Problem{Nodes: nodes, Units: asking(Together, functions(9999))}, false)
		})
		b.Run(name+"/four together", func(b *testing.B) {
			measure(b, Problem{Nodes: nodes, Units: asking(Together, functions(1), functions(2), functions(3), functions(4))}, true)
		})
		b.Run(name+"/100 spread", func(b *testing.B) {
			measure(b, Problem{Nodes: nodes, Units: replicas(&Owner{Strategy: Spread}, 100, &Needs{Request: functions(2)})}, true)
		})
	}
}
