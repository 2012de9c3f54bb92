package placement

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/schedule/tuner"
	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

func TestFitsAreFoundWhateverTheNamesAndTheOrder(t *testing.T) {
	for name, draw := range map[string]func(g generator) *puzzle{
		"a chain of 60 on two nodes":            func(g generator) *puzzle { return g.planted(60, 2, 1, 0.3).chained() },
		"60 with 270 exclusions on four nodes":  func(g generator) *puzzle { return g.exclude(g.planted(60, 4, 1, 0.3), 270) },
		"50 on ten nodes that are 80% full":     func(g generator) *puzzle { return g.exclude(g.planted(50, 10, 2, 0.8), 500) },
		"39 on three nodes that are half full":  func(g generator) *puzzle { return g.exclude(g.planted(39, 3, 1, 0.5), 90) },
		"200 on twenty nodes that are 98% full": func(g generator) *puzzle { return g.exclude(g.planted(200, 20, 2, 0.98), 400) },
	} {
		t.Run(name, func(t *testing.T) {
			for i := range 10 {
				g := newGenerator(1, i)
				z := draw(g)
				for _, strategy := range strategies {
					require.True(t, attemptAt(t, g.shuffled(z), strategy).fits, "puzzle %d, strategy %d", i, strategy)
				}
			}
		})
	}
}

// rules each add a kind of constraint to a problem, so that the planted nodes are still a fit and few others are.
var rules = map[string]func(g generator, p *Problem, planted []int){
	"ports": func(_ generator, p *Problem, planted []int) {
		used := make([]int, len(p.Nodes))
		for u, n := range planted {
			used[n]++
			p.Units[u].Members[0].Ports = []api.SocketPort{{Number: 8000 + used[n]}}
		}
	},
	"roles": func(_ generator, p *Problem, planted []int) {
		used := make([]int, len(p.Nodes))
		for u, n := range planted {
			p.Units[u].Members[0].Role = &Role{Group: fmt.Sprint(used[n] / 2), AtMost: 2}
			used[n]++
		}
	},
	"meshes": func(_ generator, p *Problem, planted []int) {
		for u, n := range planted {
			if u%3 == 0 {
				p.Units[u].Members[0].Mesh = fmt.Sprint(n)
			}
		}
	},
	"reservations": func(_ generator, p *Problem, planted []int) {
		for u, n := range planted {
			if u%3 == 1 {
				p.Units[u].Reservation = fmt.Sprint("r", n)
			}
		}
	},
	"candidates of several waveforms": func(g generator, p *Problem, planted []int) {
		owners := []*Owner{{Strategy: Together}, {Strategy: Spread}, {Strategy: Pack}, {Strategy: FirstFit}, {}, {}, {}, {}}
		for u, n := range planted {
			owner := owners[g.IntN(len(owners))]
			p.Units[u].Owner, owner.Candidates = owner, including(owner.Candidates, p.Nodes[n].Name)
		}
	},
	"resource providers": func(g generator, p *Problem, planted []int) {
		totals := make([]int64, len(p.Nodes))
		for u, n := range planted {
			amount := int64(g.between(1, 6))
			p.Units[u].Members[0].Request, totals[n] = functions(amount), totals[n]+amount
		}
		for n, total := range totals {
			p.Nodes[n] = equipped(p.Nodes[n], card(total))
		}
	},
	"tuners": func(g generator, p *Problem, planted []int) {
		for u, n := range planted {
			frequency := 1e8 * float64(g.between(2, 6))
			tuners := map[string]api.Tuner{"t": {MinFrequency: new(frequency - 1.5e8), MaxFrequency: new(frequency + 1.5e8)}}
			p.Radios = append(p.Radios, tuner.Radio{Name: fmt.Sprint("r", u), Node: p.Nodes[n].Name, Tuners: tuners})
			p.Units[u].Members[0].Tuners = []tuner.Request{tuner.RequestFor("q", api.TunerRequest{CenterFrequency: &frequency})}
		}
	},
	"homes": func(g generator, p *Problem, _ []int) {
		for _, unit := range p.Units {
			unit.Members[0].Home = p.Nodes[g.IntN(len(p.Nodes))].Name
		}
	},
}

func TestTightFitsAreFoundUnderEveryKindOfRule(t *testing.T) {
	check := func(t *testing.T, full float64, names ...string) {
		for i := range 6 {
			g := newGenerator(2, i)
			z := g.shuffled(g.exclude(g.planted(48, 8, 2, full), 60))
			p := z.problem(strategies[i%len(strategies)])
			for _, name := range names {
				rules[name](g, &p, z.planted)
			}
			solution := solved(t, p)
			require.True(t, valid(p, solution.Nodes))
			require.True(t, p.Radios == nil || validTuners(p, solution))
			for _, node := range p.Nodes {
				var asked int64
				for _, m := range membersOn(p, solution.Nodes, node.Name) {
					asked += m.Request.Resources["VF"]
				}
				for u, n := range z.planted {
					if p.Nodes[n].Name == node.Name {
						asked -= p.Units[u].Members[0].Request.Resources["VF"]
					}
				}
				require.Zero(t, asked, "each node has only the functions that were planted there")
			}
		}
	}
	var all []string
	for name := range api.Sorted(rules) {
		all = append(all, name)
		t.Run(name, func(t *testing.T) { check(t, 0.93, name) })
	}
	t.Run("all at once", func(t *testing.T) { check(t, 0.8, all...) })
}

func TestTightlyPackedReplicasAreKeptApart(t *testing.T) {
	// Each node holds one replica of each of four components, with nothing to spare.
	g, p := newGenerator(3, 0), Problem{Nodes: hosts(slices.Repeat([]float64{10}, 18)...)}
	for range 3 {
		a, b := gpp.Millicores(100*g.between(11, 39)), gpp.Millicores(100*g.between(11, 39))
		for _, cores := range []gpp.Millicores{a, 5000 - a, b, 5000 - b} {
			key := fmt.Sprint("w/c", len(p.Units))
			needs := &Needs{Demand: gpp.Component{Floor: &cores}, AntiAffinity: AntiAffinity{Key: key, Excludes: []string{key}}}
			p.Units = append(p.Units, replicas(&Owner{Strategy: Spread}, 6, needs)...)
		}
	}
	assert.True(t, valid(p, solved(t, p).Nodes))
}

func TestARepairMovesLittleOfWhatRuns(t *testing.T) {
	for i := range 16 {
		g := newGenerator(4, i)
		z := g.exclude(g.planted(120, 12, 2, 0.98), 200)
		if i >= 10 {
			// With more room the first fit is found without the local search.
			g = newGenerator(40, i-10)
			z = g.exclude(g.planted(200, 20, 2, 0.96), 600)
		}
		// Six components have traded places, so six moves are enough. The search need not find the very fewest.
		homes := slices.Clone(z.planted)
		slices.Reverse(homes[:6])
		p := z.problem(strategies[(i+2)%len(strategies)])
		for u, n := range homes {
			p.Units[u].Members[0].Home = p.Nodes[n].Name
		}
		solution := solved(t, p)
		require.True(t, valid(p, solution.Nodes))
		assert.LessOrEqual(t, solution.Moves, 8, "puzzle %d", i)
	}
}

// triesOf counts how often a unit is tried on a node.
func triesOf(p *Problem) *int {
	tries := new(0)
	p.Pause = func() { *tries++ }
	return tries
}

func TestWhatPlainlyCannotFitIsRefusedWithoutALongSearch(t *testing.T) {
	for name, spoil := range map[string]func(z *puzzle){
		"too many cores in all": func(z *puzzle) {
			for c := range z.components {
				z.components[c][0] *= 4
			}
		},
		"too many that need over half of a node's memory": func(z *puzzle) {
			for c := range len(z.nodes) + 1 {
				z.components[c][1] = 17_000
			}
		},
		"too many that exclude each other": func(z *puzzle) {
			for c := range len(z.nodes) + 1 {
				for other := range c {
					z.apart = append(z.apart, [2]int{c, other})
				}
			}
		},
	} {
		g := newGenerator(5, 0)
		z := g.exclude(g.planted(200, 20, 2, 0.3), 200)
		for n := range z.nodes {
			z.nodes[n][0] += int64(n) // No two are alike, so symmetry does not help.
		}
		spoil(z)
		p := g.shuffled(z).problem(Spread)
		tries := triesOf(&p)
		assert.False(t, refusalOf(t, p).OutOfBudget, name)
		assert.Less(t, *tries, 10*len(p.Units), name)
	}
}

// hopeless cannot fit, since even sizes cannot fill odd ones, but no bound shows that.
func hopeless() Problem {
	z := newGenerator(6, 0).planted(100, 10, 1, 0.5)
	for c := range z.components {
		z.components[c][0] *= 2
	}
	z.nodes[0][0]--
	z.nodes[1][0]++
	return z.problem(Spread)
}

func TestACancelledSearchStops(t *testing.T) {
	const cancelAt = 20_000
	p, cancel, tries := hopeless(), make(chan struct{}), 0
	p.Cancel, p.Pause = cancel, func() {
		tries++
		if tries == cancelAt {
			close(cancel)
		}
	}
	assert.True(t, refusalOf(t, p).OutOfBudget)
	assert.InDelta(t, cancelAt, tries, float64(3*len(p.Units)))
}

func TestALongSearchIsRepeatable(t *testing.T) {
	p := newGenerator(7, 0).planted(120, 20, 2, 0.995).problem(Together)
	tries := triesOf(&p)
	first := solved(t, p)
	require.Greater(t, *tries, 10*len(p.Units))
	assert.Equal(t, first, solved(t, p))
}

func TestARefusalThatNeedsTunersTakesOneBudget(t *testing.T) {
	triesWith := func(change func(p *Problem)) int {
		p := hopeless()
		p.Budget = ShortBudget / 4
		change(&p)
		tries := triesOf(&p)
		require.True(t, refusalOf(t, p).OutOfBudget)
		return *tries
	}
	askForATuner := func(p *Problem) {
		for _, node := range p.Nodes {
			p.Radios = append(p.Radios, tuner.Radio{Name: node.Name, Node: node.Name, Tuners: map[string]api.Tuner{"t": {}}})
		}
		p.Units[0].Members[0].Tuners = []tuner.Request{tuner.RequestFor("q", api.TunerRequest{})}
	}
	holdATuner := func(p *Problem) {
		askForATuner(p)
		p.Units[0].Members[0].HadTuners = []api.TunerGrant{{Request: "q", Radio: p.Nodes[0].Name, Node: p.Nodes[0].Name, Tuner: "t"}}
	}
	// The search that only tuners bring in tries more units for each step, so one budget makes about twice the tries.
	most := 3 * triesWith(func(*Problem) {})
	assert.Less(t, triesWith(askForATuner), most)
	assert.Less(t, triesWith(holdATuner), most)
}
