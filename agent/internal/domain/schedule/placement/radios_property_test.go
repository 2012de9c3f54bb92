package placement

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"terraform-provider-rh/agent/internal/domain/schedule/tuner"
	"terraform-provider-rh/internal/api"
)

func drawFrequency(t *rapid.T) *float64 { return new(oneOf(t, "frequency", 1e8, 1e8, 4e8, 2e9)) }

func drawRadio(t *rapid.T, name string, nodes []Node, device bool) tuner.Radio {
	node := oneOf(t, "radio's node", nodes...)
	radio := tuner.Radio{
		Name: name, Node: node.Name, Reachable: node.corba, Device: device, Args: "serial=" + name,
		Closed: rarely(t, "closed", "is unplugged"), Tuners: map[string]api.Tuner{},
	}
	for i := range oneOf(t, "tuners", 1, 2, 2, 3) {
		name := fmt.Sprint("t", i)
		given := api.Tuner{
			Type: rarely(t, "type", new("TX")), MinFrequency: oneOf(t, "least", nil, new(1e7), new(2e8)), MaxFrequency: oneOf(t, "most", nil, new(6e9), new(1e9)),
			MaxSampleRate: oneOf(t, "rate", nil, nil, new(2e6)), SampleRates: rarely(t, "rates", []float64{1e6}),
			FrequencyGaps: rarely(t, "gaps", []api.Band{{From: 3e8, To: 3e9}}),
		}
		if device {
			given.GroupID = oneOf(t, "group", nil, new("g"))
		}
		radio.Tuners[name] = given
		if rarely(t, "held", true) {
			grant := api.TunerGrant{Radio: radio.Name, Device: device, Tuner: name, TunerSettings: api.TunerSettings{CenterFrequency: *drawFrequency(t)}}
			radio.Held = append(radio.Held, tuner.Hold{Holder: "other/rx", TunerGrant: grant})
		}
	}
	return radio
}

func drawTunerRequest(t *rapid.T, id string, devices bool) tuner.Request {
	request := tuner.RequestFor(id, api.TunerRequest{CenterFrequency: drawFrequency(t), Type: rarely(t, "type", new("TX")), Radio: rarely(t, "radio", new("r0"))})
	if devices && oneOf(t, "listens", false, false, true) {
		request.Tuner.Listen = new(true)
	} else {
		request.Tuner.SampleRate = oneOf(t, "rate", nil, nil, new(1e6), new(8e6))
	}
	if devices && rapid.Bool().Draw(t, "uses") {
		request.Uses, request.Collocated, request.Tuner.GroupID = true, rapid.Bool().Draw(t, "collocated"), rarely(t, "group", new("g"))
		request.Unsuitable = rarely(t, "unsuitable", map[string]string{"r1": "is of another model"})
		if rarely(t, "needs no tuner", true) {
			request.Tuner = nil
		}
	}
	return request
}

// drawRadioProblem adds radios and requests to a problem with every other kind of constraint, or to one with plenty of room.
func drawRadioProblem(t *rapid.T) Problem {
	p := drawProblemOfSize(t, oneOf(t, "nodes", 2, 3, 1), rapid.IntRange(1, 4).Draw(t, "units"), strategies)
	if rapid.Bool().Draw(t, "roomy") {
		p = Problem{Nodes: []Node{host("n0", 3, corba), host("n1", 2, corba), host("n2", 2)}[:len(p.Nodes)], Units: components(1, 1, 1, 1)[:len(p.Units)]}
	}
	kinds := oneOf(t, "kinds", []bool{false}, []bool{true}, []bool{false, true})
	for i := range rapid.IntRange(1, 5).Draw(t, "radios") {
		p.Radios = append(p.Radios, drawRadio(t, fmt.Sprint("r", i), p.Nodes, oneOf(t, "device", kinds...)))
	}
	drawn := map[*Needs]bool{}
	for u, unit := range p.Units {
		for m := range unit.Members {
			member := &unit.Members[m]
			member.Name = fmt.Sprintf("m%d-%d", u, m)
			for i := 0; !drawn[member.Needs] && i < oneOf(t, "requests", 1, 1, 2, 3, 0); i++ {
				member.Tuners = append(member.Tuners, drawTunerRequest(t, fmt.Sprint("q", i), slices.Contains(kinds, true)))
			}
			drawn[member.Needs] = true
		}
	}
	return p
}

func bruteForceWithTuners(p Problem) *grade {
	return bruteForceWhere(p, func(chosen []string) bool { return tunersExist(p, requestsOn(p, chosen), 0) })
}

func TestSolverAgreesWithBruteForceOnRadios(t *testing.T) {
	seen := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		p := drawRadioProblem(t)
		best := bruteForceWithTuners(p)
		solution, refusal := Solve(p)
		if best == nil {
			require.NotNil(t, refusal)
			require.False(t, refusal.OutOfBudget)
			seen[fmt.Sprint("refused for a tuner: ", refusal.Cause == CauseTuner)]++
			return
		}
		require.Nil(t, refusal)
		require.True(t, valid(p, solution.Nodes))
		require.True(t, validTuners(p, solution))
		require.Equal(t, best.moves, solution.Moves)
		for _, grant := range slices.Concat(slices.Concat(solution.Tuners...)...) {
			seen[fmt.Sprint("of a device: ", grant.Device, ", listens: ", grant.Listens)]++
		}
	})
	require.Len(t, seen, 5, "the cases must be of every kind")
	t.Log(seen)
}

// running returns the problem as it is once a solution has been applied.
func running(p Problem, solution Solution) Problem {
	p.Units = slices.Clone(p.Units)
	for u := range p.Units {
		p.Units[u].Members = slices.Clone(p.Units[u].Members)
		for m := range p.Units[u].Members {
			member := &p.Units[u].Members[m]
			if member.Home != solution.Nodes[u] {
				member.Measured = nil
			}
			member.Home, member.HadTuners = solution.Nodes[u], solution.Tuners[u][m]
		}
	}
	return p
}

func TestWhatRunsKeepsItsTunersAndPassesTheCheck(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawRadioProblem(t)
		solution, refusal := Solve(p)
		if refusal != nil || !p.AsksForRadios() {
			return
		}
		// Neither a narrower radio nor the loss of its own makes a holder change.
		later := running(p, solution)
		later.Radios = append(slices.Clone(p.Radios), drawRadio(t, "new", p.Nodes, false))
		later.Radios[0].Closed = "is unplugged"
		again := solved(t, later)
		require.Equal(t, solution.Nodes, again.Nodes)
		require.Equal(t, solution.Tuners, again.Tuners)

		for u := range p.Units {
			p.Units[u].Pin = solution.Nodes[u]
			for m := range p.Units[u].Members {
				p.Units[u].Members[m].Fixed, p.Units[u].Members[m].ChosenTuners = true, solution.Tuners[u][m]
			}
		}
		require.Equal(t, solution.Tuners, solved(t, p).Tuners)
	})
}

func TestANewcomerIsPlacedIfOthersCanMakeWayForIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawRadioProblem(t)
		solution, refusal := Solve(p)
		if refusal != nil || !p.AsksForRadios() {
			return
		}
		p = running(p, solution)
		newcomer := component("new", 1)
		newcomer.Members[0].Tuners = []tuner.Request{drawTunerRequest(t, "q", rapid.Bool().Draw(t, "devices"))}
		p.Units = append(p.Units, newcomer)
		solution, refusal = Solve(p)
		require.Equal(t, bruteForceWithTuners(p) != nil, refusal == nil)
		require.True(t, refusal != nil || valid(p, solution.Nodes) && validTuners(p, solution))
	})
}
