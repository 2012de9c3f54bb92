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

// packing describes problems with a planted fit. The tuners of each node are dealt out to components,
// each of which asks for a frequency of each tuner that it was dealt.
type packing struct {
	name                  string
	nodes, radios, tuners int
	devices               bool
	// most is how many tuners of devices a component has at most, or how many rh_radios.
	most int
	// ownRanges gives each tuner a range of its own, and not that of its radio.
	ownRanges bool
	// used is the percentage of the components that are kept. With tightCores each node has only the cores for its own.
	used       int
	tightCores bool
}

var packings = []packing{
	{name: "devices, full", nodes: 20, radios: 2, tuners: 5, devices: true, most: 5, used: 100},
	{name: "devices, full, 100 nodes", nodes: 100, radios: 2, tuners: 5, devices: true, most: 5, used: 100},
	{name: "devices, 95 %, 100 nodes", nodes: 100, radios: 2, tuners: 5, devices: true, most: 5, used: 95},
	{name: "devices with unlike tuners", nodes: 20, radios: 2, tuners: 4, devices: true, most: 4, ownRanges: true, used: 100},
	{name: "devices and cores", nodes: 20, radios: 2, tuners: 10, devices: true, most: 1, used: 50, tightCores: true},
	{name: "devices and cores, 100 nodes", nodes: 100, radios: 2, tuners: 10, devices: true, most: 1, used: 50, tightCores: true},
	{name: "several tuners and cores", nodes: 20, radios: 2, tuners: 8, devices: true, most: 3, used: 80, tightCores: true},
	{name: "radios on one node", nodes: 1, radios: 30, tuners: 2, most: 2, used: 100},
	{name: "radios on one node, 90 %", nodes: 1, radios: 60, tuners: 4, most: 3, used: 90},
	{name: "radios on few nodes", nodes: 4, radios: 8, tuners: 2, most: 2, used: 100},
	{name: "radios on many nodes", nodes: 20, radios: 4, tuners: 3, most: 2, used: 100},
	{name: "radios with unlike tuners", nodes: 10, radios: 4, tuners: 3, most: 2, ownRanges: true, used: 100},
	{name: "radios, 90 %, 50 nodes", nodes: 50, radios: 4, tuners: 2, most: 2, used: 90},
	{name: "simple radios", nodes: 20, radios: 6, tuners: 1, most: 3, used: 100},
	{name: "unlike tuners on one node", nodes: 1, radios: 40, tuners: 3, most: 2, ownRanges: true, used: 100},
	{name: "large radios", nodes: 4, radios: 10, tuners: 8, most: 3, ownRanges: true, used: 100},
}

// hardPackings are those of which the solver misses some, or takes seconds.
var hardPackings = []packing{
	{name: "radios and cores", nodes: 30, radios: 6, tuners: 2, most: 2, used: 90, tightCores: true},
	{name: "every tuner and every core", nodes: 30, radios: 2, tuners: 5, devices: true, most: 3, used: 100, tightCores: true},
	{name: "unlike radios on 50 nodes", nodes: 50, radios: 4, tuners: 4, most: 2, ownRanges: true, used: 100},
	{name: "unlike devices on 100 nodes", nodes: 100, radios: 2, tuners: 5, devices: true, most: 5, ownRanges: true, used: 100},
}

func (f packing) problem(seed uint64) (p Problem) {
	random := rand.New(rand.NewPCG(seed, 0))
	drawRange := func() api.Tuner {
		least := 1e6 + 3e9*random.Float64()
		return api.Tuner{MinFrequency: &least, MaxFrequency: new(least + 1e7 + 3e9*random.Float64()*random.Float64())}
	}
	for n := range f.nodes {
		name := fmt.Sprintf("n%03d", n)
		// A lot is what is given out as a whole: an rh_radio, or one tuner of a device.
		var lots [][]api.Tuner
		for r := range f.radios {
			radio, able := tuner.Radio{Name: fmt.Sprint(name, "r", r), Node: name, Device: f.devices, Tuners: map[string]api.Tuner{}}, drawRange()
			for t := range f.tuners {
				if f.ownRanges {
					able = drawRange()
				}
				radio.Tuners[fmt.Sprint("t", t)] = able
				if f.devices || t == 0 {
					lots = append(lots, nil)
				}
				lots[len(lots)-1] = append(lots[len(lots)-1], able)
			}
			p.Radios = append(p.Radios, radio)
		}
		random.Shuffle(len(lots), func(i, j int) { lots[i], lots[j] = lots[j], lots[i] })
		cores := 0.0
		for len(lots) > 0 {
			unit, dealt := component(fmt.Sprint("c", len(p.Units)), 1), min(len(lots), 1+random.IntN(f.most))
			m := &unit.Members[0]
			for _, lot := range lots[:dealt] {
				for _, able := range lot[random.IntN(len(lot)):] {
					wish := api.TunerRequest{CenterFrequency: new(*able.MinFrequency + (*able.MaxFrequency-*able.MinFrequency)*random.Float64())}
					m.Tuners = append(m.Tuners, tuner.RequestFor(fmt.Sprint("q", len(m.Tuners)), wish))
				}
			}
			lots = lots[dealt:]
			if random.IntN(100) < f.used {
				p.Units, cores = append(p.Units, unit), cores+1
			}
		}
		if !f.tightCores {
			cores = 1000
		}
		p.Nodes = append(p.Nodes, host(name, max(cores, 1)))
	}
	random.Shuffle(len(p.Units), func(i, j int) { p.Units[i], p.Units[j] = p.Units[j], p.Units[i] })
	return p
}

func TestTightPackingsOfTunersAreFound(t *testing.T) {
	for _, f := range packings {
		t.Run(f.name, func(t *testing.T) {
			p := f.problem(3)
			solution, refusal := Solve(p)
			require.Nil(t, refusal)
			require.True(t, valid(p, solution.Nodes))
			require.True(t, validTuners(p, solution))
		})
	}
}

// BenchmarkTunerPackings reports the share of the planted fits that are found. Each round has another seed, as with -benchtime 20x.
func BenchmarkTunerPackings(b *testing.B) {
	for _, f := range slices.Concat(packings, hardPackings) {
		b.Run(f.name, func(b *testing.B) {
			found := 0
			for seed := uint64(9000); b.Loop(); seed++ {
				if _, refusal := Solve(f.problem(seed)); refusal == nil {
					found++
				}
			}
			b.ReportMetric(100*float64(found)/float64(b.N), "%found")
		})
	}
}
