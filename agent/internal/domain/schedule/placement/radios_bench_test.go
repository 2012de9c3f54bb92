package placement

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/schedule/tuner"
	"terraform-provider-rh/internal/api"
)

// radioFleet describes a problem with 200 radios. Each radio has a random range, and each request is for
// a frequency of one particular tuner, so there is an assignment even if every tuner is needed.
type radioFleet struct {
	name          string
	nodes, tuners int
	devices       bool
	// together is how many requests a component has, and listeners how many more components listen to each tuner.
	together, listeners int
	// remote lets a component use the devices of other nodes, and alike gives all radios one range.
	remote, alike bool
	// cores are those of each node, of which each component needs one. Zero is plenty.
	cores float64
	// extra is the number of components too many, and spare the number that could be added.
	extra, spare int
}

var radioFleets = []radioFleet{
	{name: "devices", nodes: 200, tuners: 5, devices: true, together: 1},
	{name: "like devices", nodes: 50, tuners: 5, devices: true, together: 1, alike: true},
	{name: "devices on one node", nodes: 1, tuners: 5, devices: true, together: 1},
	{name: "devices of other nodes", nodes: 100, tuners: 5, devices: true, together: 1, remote: true},
	{name: "devices and just enough cores", nodes: 50, tuners: 5, devices: true, together: 1, cores: 20},
	{name: "five tuners of like devices", nodes: 100, tuners: 5, devices: true, together: 5, alike: true},
	{name: "two tuners of a device each", nodes: 100, tuners: 6, devices: true, together: 2, spare: 100},
	{name: "listeners", nodes: 100, tuners: 1, devices: true, together: 1, listeners: 4},
	{name: "five tuners of a radio each", nodes: 50, tuners: 5, together: 5},
	{name: "five tuners of like radios", nodes: 200, tuners: 5, together: 5, alike: true},
	{name: "devices and one request too many", nodes: 200, tuners: 5, devices: true, together: 1, extra: 1},
	{name: "radios and one component too many", nodes: 50, tuners: 5, together: 5, extra: 1},
	{name: "radios and 800 components too many", nodes: 50, tuners: 1, together: 1, extra: 800},
}

// packedFleets are also problems of packing, which take the solver several passes.
var packedFleets = []radioFleet{
	{name: "five tuners of a device each", nodes: 100, tuners: 5, devices: true, together: 5, spare: 10},
	{name: "spare tuners and just enough cores", nodes: 100, tuners: 10, devices: true, together: 1, cores: 10, spare: 1000},
}

func (f radioFleet) problem(seed uint64) (p Problem) {
	random := rand.New(rand.NewPCG(seed, 0))
	for n := range f.nodes {
		cores := f.cores
		if cores == 0 {
			cores = 2000
		}
		p.Nodes = append(p.Nodes, host(fmt.Sprintf("n%03d", n), cores, corba))
	}
	add := func(requests ...tuner.Request) {
		unit := component(fmt.Sprint("c", len(p.Units)), 1)
		unit.Members[0].Tuners = requests
		p.Units = append(p.Units, unit)
	}
	for r := range 200 {
		least := 1e6 + 3e9*random.Float64()
		most := least + 1e7 + 3e9*random.Float64()*random.Float64()
		if f.alike {
			least, most = 24e6, 1766e6
		}
		radio := tuner.Radio{Name: fmt.Sprint("r", r), Node: p.Nodes[r%f.nodes].Name, Reachable: true, Device: f.devices, Tuners: map[string]api.Tuner{}}
		var requests []tuner.Request
		for t := range f.tuners {
			radio.Tuners[fmt.Sprint("t", t)] = api.Tuner{MinFrequency: &least, MaxFrequency: &most}
			wish := api.TunerRequest{CenterFrequency: new(least + (most-least)*random.Float64())}
			request := tuner.RequestFor(fmt.Sprint("q", t), wish)
			request.Uses, request.Collocated = f.remote, !f.remote
			requests = append(requests, request)
			if len(requests) == f.together {
				add(requests...)
				requests = nil
			}
			wish.Listen = new(true)
			for range f.listeners {
				add(tuner.RequestFor("q", wish))
			}
		}
		p.Radios = append(p.Radios, radio)
	}
	for i := range f.extra {
		add(p.Units[i].Members[0].Tuners...)
	}
	random.Shuffle(len(p.Units), func(i, j int) { p.Units[i], p.Units[j] = p.Units[j], p.Units[i] })
	p.Units = p.Units[f.spare:]
	return p
}

// BenchmarkRadios places 1,000 requests over 200 radios.
func BenchmarkRadios(b *testing.B) { measureFleets(b, radioFleets) }

func BenchmarkPackedRadios(b *testing.B) { measureFleets(b, packedFleets) }

func measureFleets(b *testing.B, fleets []radioFleet) {
	for _, f := range fleets {
		b.Run(f.name, func(b *testing.B) { measure(b, f.problem(1), f.extra == 0) })
	}
}

func TestLargeFleetsOfRadiosAreSettledWithinTheBudget(t *testing.T) {
	for _, f := range slices.Concat(radioFleets, packedFleets) {
		t.Run(f.name, func(t *testing.T) {
			p := f.problem(2)
			solution, refusal := Solve(p)
			if f.extra > 0 {
				require.NotNil(t, refusal)
				require.False(t, refusal.OutOfBudget)
				return
			}
			require.Nil(t, refusal)
			require.True(t, valid(p, solution.Nodes))
			require.True(t, validTuners(p, solution))
		})
	}
}
