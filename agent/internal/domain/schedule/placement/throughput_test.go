package placement

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

// mixedFleet has three sizes of node and two processors. It also returns its cores.
func mixedFleet(random *rand.Rand, count int) (nodes []Node, total gpp.Millicores) {
	for n := range count {
		size := int64(8) << random.IntN(3)
		nodes = append(nodes, host(fmt.Sprintf("node-%04d", n), float64(size), inPod(fmt.Sprint(n/50)), func(s *api.NodeSpec) {
			s.MemoryMB, s.ProcessorName = new(4096*size), new([]string{"x86_64", "aarch64"}[random.IntN(2)])
		}))
		total += nodes[n].GPP.Maximum()
	}
	return nodes, total
}

// pipeline is a chain of components that each have their own size. It also returns its cores.
func pipeline(random *rand.Rand, strategy Strategy, length int) (p Problem, total gpp.Millicores) {
	owner := &Owner{Strategy: strategy}
	for range length {
		cpu := gpp.Millicores(100 * (1 + random.IntN(10)))
		p.Units = append(p.Units, replicas(owner, 1, &Needs{Demand: gpp.Component{Floor: &cpu, MemoryMB: 128 * (1 + random.Int64N(16))}})...)
		total += cpu
	}
	p.Edges = chain(length)
	return p, total
}

// fill places each waveform in turn, and charges it to the nodes before the next.
func fill(nodes []Node, waveforms []Problem) *Refusal {
	for _, p := range waveforms {
		p.Nodes = nodes
		solution, refusal := Solve(p)
		if refusal != nil {
			return refusal
		}
		for u, name := range solution.Nodes {
			n, _ := slices.BinarySearchFunc(nodes, name, func(n Node, name string) int { return strings.Compare(n.Name, name) })
			nodes[n].Others = nodes[n].Others.Plus(p.Units[u].Charge(&nodes[n]))
		}
	}
	return nil
}

// BenchmarkThroughput has each core fill its own copy of a fleet of 5,000 nodes,
// from empty to nine tenths of its cores. Charging the nodes is part of the time.
func BenchmarkThroughput(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	empty, size := mixedFleet(random, 5000)
	for strategy, name := range []string{Together: "together", Spread: "spread"} {
		for _, length := range []int{100, 10} {
			b.Run(fmt.Sprintf("%s/components=%d", name, length), func(b *testing.B) {
				var waveforms []Problem
				var asked gpp.Millicores
				for asked < size/10*9 {
					p, cpu := pipeline(random, Strategy(strategy), length)
					waveforms, asked = append(waveforms, p), asked+cpu
				}
				fleets, refusals := make([][]Node, runtime.GOMAXPROCS(0)), make([]*Refusal, runtime.GOMAXPROCS(0))
				var elapsed time.Duration
				for b.Loop() {
					elapsed += onAllCores(func(worker, _ int) {
						fleets[worker] = slices.Clone(empty)
						refusals[worker] = fill(fleets[worker], waveforms)
					})
				}
				for worker, nodes := range fleets {
					require.Nil(b, refusals[worker])
					var charged gpp.Millicores
					for _, node := range nodes {
						require.True(b, node.GPP.Holds(node.Others.Total()))
						charged += node.Others.Total().CPU
					}
					require.Equal(b, asked, charged)
				}
				b.ReportMetric(float64(b.N*len(fleets)*len(waveforms)*length)/elapsed.Seconds(), "placements/s")
			})
		}
	}
}
