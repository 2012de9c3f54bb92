package placement

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

const (
	services, tasksPerService, hostsPerService = 300, 100, 50
	reschedules                                = 10_000
)

// service is one independent problem, both as plain arrays and in the solver's terms.
type service struct {
	hostRAM  [hostsPerService]int64
	taskRAM  [tasksPerService]int64
	assigned [tasksPerService]int

	mode string

	problem  Problem
	solution Solution
	refusal  *Refusal
}

func newService(random *rand.Rand, mode string) *service {
	s := &service{mode: mode}
	for h := range s.hostRAM {
		s.hostRAM[h] = 2048 + 256*random.Int64N(9)
		s.problem.Nodes = append(s.problem.Nodes, host(fmt.Sprintf("host-%02d", h), 16, func(spec *api.NodeSpec) { spec.MemoryMB = &s.hostRAM[h] }))
	}
	const ram = 512
	for t := range s.taskRAM {
		s.taskRAM[t] = ram
	}
	s.problem.Units = replicas(&Owner{Strategy: Spread}, tasksPerService, &Needs{Demand: gpp.Component{MemoryMB: ram}})
	switch mode {
	case "replicas":
		s.problem.Units[0].Members[0].Key = "service/task"
	case "100_sizes":
		for t, step := range random.Perm(tasksPerService) {
			s.taskRAM[t] = ram/2 + 5*int64(step)
			s.problem.Units[t].Members[0].Needs = &Needs{Demand: gpp.Component{MemoryMB: s.taskRAM[t]}}
		}
	}
	return s
}

// worstFit is the yardstick: each task takes the host with the most RAM left.
func (s *service) worstFit(down int) {
	free := s.hostRAM
	free[down] = 0
	for t, ram := range &s.taskRAM {
		best, most := 0, free[0]
		for h, left := range &free {
			if left > most {
				best, most = h, left
			}
		}
		s.assigned[t] = -1
		if most >= ram {
			s.assigned[t], free[best] = best, most-ram
		}
	}
}

// solve places the service with one host down. With homes, its tasks start from
// where the last call put them.
func (s *service) solve(down int, homes bool) {
	if homes {
		for t, node := range s.solution.Nodes {
			s.problem.Units[t].Members[0].Home = node
		}
	}
	s.problem.Nodes[down].Leaving = "is down"
	s.solution, s.refusal = Solve(s.problem)
	s.problem.Nodes[down].Leaving = ""
}

func (s *service) check(b testing.TB, down int) {
	require.Nil(b, s.refusal)
	used, evicted := map[string]int64{}, 0
	for t, node := range s.solution.Nodes {
		used[node] += s.taskRAM[t]
		if s.problem.Units[t].Members[0].Home == s.problem.Nodes[down].Name {
			evicted++
		}
	}
	for h, node := range s.problem.Nodes {
		if used[node.Name] > s.hostRAM[h] || h == down && used[node.Name] > 0 {
			b.Fatalf("%s has %d MB of tasks", node.Name, used[node.Name])
		}
	}
	require.Equal(b, evicted, s.solution.Moves)
	s.worstFit(down)
	if s.mode == "afresh" {
		require.True(b, slices.EqualFunc(s.assigned[:], s.solution.Nodes, func(h int, name string) bool { return s.problem.Nodes[h].Name == name }))
	}
}

func TestSeparateTasksArePlacedByWorstFit(t *testing.T) {
	s := newService(rand.New(rand.NewPCG(1, 1)), "afresh")
	s.solve(7, false)
	s.check(t, 7)
}

// onAllCores runs work once for each core, and returns how long that took.
func onAllCores(work func(worker, workers int)) time.Duration {
	var wg sync.WaitGroup
	start, workers := time.Now(), runtime.GOMAXPROCS(0)
	for worker := range workers {
		wg.Go(func() { work(worker, workers) })
	}
	wg.Wait()
	return time.Since(start)
}

// BenchmarkReschedule takes the services in turn, each time with a random host
// down. It either places all the tasks afresh, as the bare loop does, or keeps
// those that need not move, as the domain does. The third mode also keeps
// the tasks apart, as the replicas of one component. The last places tasks afresh that each have a size of their own.
func BenchmarkReschedule(b *testing.B) {
	for _, mode := range []string{"afresh", "with_homes", "replicas", "100_sizes"} {
		b.Run(mode, func(b *testing.B) {
			random, homes := rand.New(rand.NewPCG(1, 1)), mode == "with_homes" || mode == "replicas"
			all, downs := make([]*service, services), make([]int, reschedules)
			for i := range all {
				all[i] = newService(random, mode)
			}
			for i := range downs {
				downs[i] = random.IntN(hostsPerService)
				s := all[i%services]
				s.solve(downs[i], homes)
				s.check(b, downs[i])
			}
			timed := func(reschedule func(s *service, down int)) time.Duration {
				return onAllCores(func(worker, workers int) {
					for i, down := range downs {
						if i%services*workers/services == worker {
							reschedule(all[i%services], down)
						}
					}
				})
			}

			var bare, solver time.Duration
			for b.Loop() {
				bare += timed((*service).worstFit)
				solver += timed(func(s *service, down int) { s.solve(down, homes) })
			}
			for i := reschedules - services; i < reschedules; i++ {
				all[i%services].check(b, downs[i])
			}
			b.ReportMetric(bare.Seconds()*1000/float64(b.N), "bare-ms")
			b.ReportMetric(solver.Seconds()*1000/float64(b.N), "solver-ms")
			b.ReportMetric(float64(solver)/float64(bare), "x-bare")
		})
	}
}
