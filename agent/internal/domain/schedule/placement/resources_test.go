package placement

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain/schedule/tuner"
	"terraform-provider-rh/internal/api"
)

func TestTheScoreComesBeforeTogetherAndPackOnly(t *testing.T) {
	for name, costly := range map[string]api.ResourceProviders{"programming": slotted(""), "a whole device": card(4)} {
		cheap := func(cores float64) Node { return equipped(host("n1", cores), card(4), functionsOf("child0", 0, 0)) }
		for _, c := range []struct {
			strategy Strategy
			cores    float64
			want     string
		}{{Together, 4, "n1"}, {Pack, 16, "n1"}, {Spread, 4, "n0"}, {Spread, 8, "n1"}, {FirstFit, 8, "n0"}} {
			p := Problem{Nodes: []Node{equipped(host("n0", 8), costly), cheap(c.cores)}, Units: asking(c.strategy, functions(1))}
			assert.Equal(t, []string{c.want}, solved(t, p).Nodes, "%s, %+v", name, c)
		}
	}
}

func TestAWholeWaveformGoesWhereNothingIsProgrammed(t *testing.T) {
	nodes := []Node{host("n0", 64), equipped(host("n1", 32), slotted("")), equipped(host("n2", 8), slotted("fft"))}
	solution := solved(t, Problem{Nodes: nodes, Units: asking(Together, api.ResourceRequest{}, functions(1), functions(2))})
	assert.Equal(t, []string{"n2", "n2", "n2"}, solution.Nodes)
	assert.Nil(t, solution.Holdings[0][0])
	assert.Equal(t, "2 VF from slot fft [1-2]", solution.Holdings[2][0].String())
}

func TestALesserCutIsNotWorthProgrammingASlot(t *testing.T) {
	nodes := []Node{equipped(host("n0", 8), slotted("")), equipped(host("n1", 8), slotted("fft"))}
	units := at(asking(Together, api.ResourceRequest{}, functions(1)), "n0")
	assert.Equal(t, []string{"n0", "n1"}, solved(t, Problem{Nodes: nodes, Units: units, Edges: chain(2)}).Nodes)
}

func TestRequestsOnOneNodeAreAllocatedTogether(t *testing.T) {
	// Alone, the first would take the smaller child, and leave no room for the rest.
	units := asking(FirstFit, functions(3), functions(2), functions(2), functions(3))
	units[3].Owner = waveform
	holdings := solved(t, Problem{Nodes: []Node{equipped(host("n0", 8), card(4, 6))}, Units: units}).Holdings
	assert.Equal(t, []string{"child1", "child1"}, []string{holdings[0][0][0].Provider, holdings[3][0][0].Provider})
}

func TestAHoldingChangesOnlyToSaveAMoveOrToFit(t *testing.T) {
	for _, strategy := range strategies {
		nodes := []Node{equipped(host("n0", 64), card(4, 1)), equipped(host("n1", 8), slotted(""))}
		units := at(asking(strategy, functions(1), functions(4)), "n0")
		held := api.Holding{functionsOf("child0", 2, 2)}
		units[0].Members[0].Holding = held

		solution := solved(t, Problem{Nodes: nodes, Units: units})
		assert.Equal(t, []string{"n0", "n1"}, solution.Nodes)
		assert.Equal(t, held, solution.Holdings[0][0])

		solution = solved(t, Problem{Nodes: nodes, Units: at(units, "n0", "n0")})
		assert.Zero(t, solution.Moves)
		assert.Equal(t, api.Holding{functionsOf("child1", 0, 0)}, solution.Holdings[0][0])
	}
}

func TestNewComponentsSplitRatherThanChangeAHolding(t *testing.T) {
	nodes := []Node{equipped(host("n0", 8), card(4, 1)), equipped(host("n1", 8), card(3))}
	units := at(asking(Together, functions(1), functions(2), functions(2)), "n0")
	units[0].Members[0].Holding = api.Holding{functionsOf("child0", 0, 0)}
	solution := solved(t, Problem{Nodes: nodes, Units: units, Edges: chain(3)})
	assert.Equal(t, units[0].Members[0].Holding, solution.Holdings[0][0])
}

func TestAFixedHoldingIsOnlyVerified(t *testing.T) {
	p := Problem{Nodes: []Node{equipped(host("n0", 8), card(4), functionsOf("child0", 0, 0))}, Units: asking(Together, functions(1))}
	m := &p.Units[0].Members[0]
	p.Units[0].Pin, m.Fixed, m.Holding = "n0", true, api.Holding{functionsOf("child0", 3, 3)}
	assert.Equal(t, [][]api.Holding{{m.Holding}}, solved(t, p).Holdings)

	m.Holding = api.Holding{functionsOf("child0", 0, 0)}
	refusedForResources(t, p, "c0", "c0 needs 1 VF from child0 [0]; n0 cannot give that, as other holds 1 VF from child0 [0]")
	m.Request = api.ResourceRequest{}
	refusedForResources(t, p, "c0", "c0 needs 1 VF from child0 [0]; n0 cannot give that, as that is not what it asks for")
	m.Holding = nil
	assert.Nil(t, solved(t, p).Holdings)
	m.Request = functions(1)
	refusedForResources(t, p, "c0", "c0 needs resources that it was not given; n0 cannot give that, as that is not what it asks for")
}

func refusedForResources(t *testing.T, p Problem, member, reason string) *Refusal {
	t.Helper()
	_, refusal := Solve(p)
	require.NotNil(t, refusal)
	assert.Equal(t, []any{CauseResources, member, reason}, []any{refusal.Cause, refusal.Member, refusal.Reason})
	return refusal
}

func TestRefusalsSayWhatEachNodeHas(t *testing.T) {
	nodes := []Node{host("n0", 8), equipped(host("n1", 8), card(4, 6), functionsOf("child0", 0, 0))}
	refusedForResources(t, Problem{Nodes: nodes, Units: asking(Pack, request("GPU", 1))}, "c0",
		"c0 needs 1 GPU; n0 has no provider of GPU; n1 has no provider of GPU")
	refusedForResources(t, Problem{Nodes: nodes, Units: asking(Pack, request("FPGA", 1))}, "c0",
		"c0 needs 1 FPGA; n1 has none free, and fpga is not free while other uses child0; n0 has no provider of FPGA")
	refusedForResources(t, Problem{Nodes: append(podsOfTen(20, 8), nodes[1]), Units: asking(Pack, functions(29))}, "c0",
		"c0 needs 29 VF; n1 has at most 6 in one provider, child1; node-0000 has no provider of VF (and 19 other nodes without such a provider)")

	units := asking(Pack, functions(5), functions(5))
	crowded := refusedForResources(t, Problem{Nodes: nodes[1:], Units: units}, "c1", "c1 needs 5 VF; n1 after serving c0 has at most 3 in one provider, child0")
	assert.Equal(t, []string{"c0 on n1"}, crowded.Beside)
	assert.False(t, crowded.OutOfBudget)

	pair := Unit{Owner: waveform, Label: "pair", Members: append(units[0].Members, units[1].Members...)}
	refusedForResources(t, Problem{Nodes: nodes[1:], Units: []Unit{pair}}, "c1", "pair needs 5 VF for c1; n1 after serving c0 has at most 3 in one provider, child0")
}

func TestANodeWithTheClassComesCloserThanOneWithout(t *testing.T) {
	nodes, units := []Node{host("n0", 8), equipped(host("n1", 8), card(4))}, asking(Pack, functions(1))
	units[0].Members[0].Excludes = []string{"x/c"}
	_, refusal := Solve(Problem{Nodes: nodes, Units: units, Residents: []Resident{{nodes[1].Machine, AntiAffinity{Key: "x/c"}}}})
	assert.Equal(t, CauseExclusion, refusal.Cause)
}

func TestTooManyEqualRequestsAreRefusedByCounting(t *testing.T) {
	p := Problem{Nodes: podsOfTen(10, 64), Budget: 1}
	for n := range p.Nodes {
		p.Nodes[n] = equipped(p.Nodes[n], card(4))
	}
	for i := range 41 {
		p.Units = append(p.Units, component("c", 1+float64(i)/100))
		p.Units[i].Members[0].Request = functions(1)
	}
	_, refusal := Solve(p)
	assert.Equal(t, CauseResources, refusal.Cause)
	assert.False(t, refusal.OutOfBudget)
}

func TestAnAllocationThatGivesUpIsOutOfBudget(t *testing.T) {
	// Even amounts cannot fill odd totals, which counting does not show.
	var totals []int64
	unit := Unit{Owner: waveform, Label: "all"}
	for i := range int64(12) {
		totals = append(totals, 601+6*i)
		for _, amount := range []int64{100 + 2*i, 200 + 2*i, 300 + 2*i} {
			unit.Members = append(unit.Members, Member{Name: "c", Needs: &Needs{Request: functions(amount)}})
		}
	}
	unit.Members = append(unit.Members, Member{Name: "c", Needs: &Needs{Request: functions(2)}})
	_, refusal := Solve(Problem{Nodes: []Node{equipped(host("n0", 64), card(totals...))}, Units: []Unit{unit}})
	require.NotNil(t, refusal)
	assert.True(t, refusal.OutOfBudget)
	assert.Contains(t, refusal.String(), "n0 may have room")

	// It is the same if the members are units of their own, and the refusal is worded by the tuners that they also need.
	p := Problem{Nodes: []Node{equipped(host("n0", 64), card(totals...))}}
	for i, m := range unit.Members {
		m.Tuners = []tuner.Request{tuner.RequestFor("q", api.TunerRequest{})}
		p.Units = append(p.Units, Unit{Owner: waveform, Label: m.Name, Members: []Member{m}})
		p.Radios = append(p.Radios, tuner.Radio{Name: fmt.Sprint("r", i), Node: "n0", Tuners: map[string]api.Tuner{"t": {}}})
	}
	assert.True(t, refusalOf(t, p).OutOfBudget)
}
