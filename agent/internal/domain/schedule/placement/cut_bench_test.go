package placement

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// BenchmarkLeastCut solves small waveforms that need several nodes, which is where cutFloor
// spares a search. Each pair of their components is connected with the given chance.
func BenchmarkLeastCut(b *testing.B) {
	for _, chance := range []float64{0.2, 0.5, 1} {
		random := rand.New(rand.NewPCG(1, 1))
		problems := make([]Problem, 20)
		for i := range problems {
			p := &problems[i]
			var nodes, cores []float64
			for range 8 {
				nodes = append(nodes, float64(4+random.IntN(3)))
			}
			for u := range exactItems {
				cores = append(cores, float64(5+random.IntN(15))/10)
				for peer := range u {
					if random.Float64() < chance {
						p.Edges = append(p.Edges, Edge{peer, u, 1})
					}
				}
			}
			p.Nodes, p.Units = hosts(nodes...), components(cores...)
		}
		b.Run(fmt.Sprint("chance=", chance), func(b *testing.B) {
			for b.Loop() {
				for _, p := range problems {
					if _, refusal := Solve(p); refusal != nil {
						b.Fatal(refusal)
					}
				}
			}
		})
	}
}
