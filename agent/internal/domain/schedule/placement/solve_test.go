package placement

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

func TestPreferences(t *testing.T) {
	for name, test := range map[string]struct {
		problem Problem
		want    []string
	}{
		"the emptiest node that holds all":    {Problem{Nodes: hosts(4, 8, 6), Units: components(1, 2)}, []string{"n1", "n1"}},
		"the first of equals":                 {Problem{Nodes: hosts(4, 4), Units: components(1)}, []string{"n0"}},
		"split over few nodes":                {Problem{Nodes: hosts(3, 4, 3), Units: components(2, 2, 1, 1)}, []string{"n1", "n1", "n0", "n0"}},
		"backtrack where greed fails":         {Problem{Nodes: hosts(10, 10), Units: components(5, 4, 4, 3, 2, 2)}, []string{"n0", "n1", "n1", "n0", "n0", "n1"}},
		"stay, though another is emptier":     {Problem{Nodes: hosts(4, 8), Units: at(components(1, 1), "n0", "n0")}, []string{"n0", "n0"}},
		"join the rest of the waveform":       {Problem{Nodes: hosts(4, 8), Units: at(components(1, 1), "n0")}, []string{"n0", "n0"}},
		"split before moving what runs":       {Problem{Nodes: hosts(4, 8), Units: at(components(3, 2), "n0")}, []string{"n0", "n1"}},
		"move one to make way, and only one":  {Problem{Nodes: hosts(6, 4), Units: at(components(2, 1, 1, 4.5), "n0", "n0", "n1")}, []string{"n1", "n0", "n1", "n0"}},
		"move together when the node is gone": {Problem{Nodes: hosts(3, 4), Units: at(components(2, 2), "gone", "gone")}, []string{"n1", "n1"}},
	} {
		solution, refusal := Solve(test.problem)
		require.Nil(t, refusal, name)
		assert.Equal(t, test.want, solution.Nodes, name)
	}
}

func TestWholeOnASmallerNodeBeatsSplitFromTheEmptiest(t *testing.T) {
	p := Problem{Nodes: hosts(8, 4), Units: components(2, 1)}
	p.Nodes[0] = host("n0", 8, func(s *api.NodeSpec) { s.ProcessorName = new("aarch64") })
	p.Units[1].Members[0].Processors = []string{"x86", "x86_64"}
	solution, _ := Solve(p)
	assert.Equal(t, []string{"n1", "n1"}, solution.Nodes)
}

func TestEqualNodesGoByTheirWholeNames(t *testing.T) {
	p := Problem{Nodes: []Node{host("a-name-that-is-long-2", 4), host("a-name-that-is-long-1", 4)}, Units: components(1)}
	assert.Equal(t, []string{"a-name-that-is-long-1"}, solved(t, p).Nodes)
}

func TestWhatAProcessNeedsTellsLikeMachinesApart(t *testing.T) {
	p := Problem{Nodes: hosts(slices.Repeat([]float64{4}, 2*fewClasses)...), Units: components(1)}
	for n, node := range p.Nodes {
		p.Nodes[n].Machine = NewMachine(api.NodeSpec{Name: node.Name}, model.Facts{Mounts: model.Mounts{Points: []string{"/" + node.Name}}})
	}
	p.Units[0].Members[0].Mounts = []string{"/n9"}
	assert.Equal(t, []string{"n9"}, solved(t, p).Nodes)
}

func refusalOf(t *testing.T, p Problem) *Refusal {
	t.Helper()
	_, refusal := Solve(p)
	require.NotNil(t, refusal)
	return refusal
}

func TestRefusalSaysWhatEachNodeHas(t *testing.T) {
	other, red := host("green-1", 8, green), host("red-1", 8)
	red.GPP, red.Others = gpp.NewNode(api.NodeSpec{}, api.Hardware{CPUCores: 8}, nodeapi.Load{}), gpp.Reserve("other", 5800)
	refusal := refusalOf(t, Problem{Nodes: []Node{other, red}, Units: []Unit{component("demod", 3)}})
	assert.Equal(t, "demod needs 3.0 cores; red-1 has 1.4 free of 7.2; green-1 requires color=GREEN", refusal.String())
	assert.Equal(t, CauseCPU, refusal.Cause)
}

func TestRefusalForEveryOtherCause(t *testing.T) {
	p := Problem{Nodes: hosts(4, 4, 4, 4, 4, 4), Units: components(1)}
	member := &p.Units[0].Members[0]
	member.OS, member.Processors, member.Demand.MemoryMB = "Linux", []string{"x86", "x86_64"}, 2000
	p.Units[0].Owner = &Owner{Candidates: []string{"n0", "n1", "n2", "n3", "n4"}}
	p.Nodes[0] = host("n0", 4, func(s *api.NodeSpec) { s.OSName = new("VxWorks") })
	p.Nodes[1] = host("n1", 4, func(s *api.NodeSpec) { s.ProcessorName = new("ppc") })
	p.Nodes[2].Closed = "is not connected"
	p.Nodes[3].Others = gpp.Reserve("other", 5000)
	assert.Equal(t, "c0 needs 2000 MB and processor x86 or x86_64 and os Linux; n4 has 1000 MB free of 1000; "+
		"n3 is BUSY, as 5.0 cores are subscribed, over its maximum of 4.0; n1 has processor ppc; n0 runs VxWorks; n2 is not connected",
		refusalOf(t, p).String())
}

func TestManyNodesAreTallied(t *testing.T) {
	p := Problem{Units: components(3)}
	for i := range 50 {
		p.Nodes = append(p.Nodes, host(fmt.Sprint("n", i), 1+float64(i)/100))
		if i >= 40 {
			p.Nodes[i] = host(p.Nodes[i].Name, 1, green)
		}
	}
	assert.Equal(t, "c0 needs 3.0 cores; n39 has 1.39 free of 1.39 (and 39 other nodes with no more cores free); "+
		"n40 requires color=GREEN (and 9 other nodes whose deployer_requires do not match)", refusalOf(t, p).String())
}

func TestRefusalOfUnitsThatFitOnlyAlone(t *testing.T) {
	assert.Equal(t, "c2 needs 2.0 cores; n0 has 1.0 free of 3.0; n1 has 1.0 free of 3.0\n\n"+
		"It would fit alone, but no arrangement holds everything. Those figures are with c0 on n0, c1 on n1.",
		refusalOf(t, Problem{Nodes: hosts(3, 3), Units: components(2, 2, 2)}).String())
}

func TestLinkedComponentsSplitOnlyOverNodesWithACORBAAddress(t *testing.T) {
	p := Problem{Nodes: hosts(3, 3), Units: components(2, 2)}
	p.Units[0].Members[0].Mesh, p.Units[1].Members[0].Mesh, p.Nodes[0] = "m", "m", host("n0", 3, corba)
	assert.Equal(t, "c1 needs 2.0 cores and to reach its peers on n0; n0 has 1.0 free of 3.0; n1 has no corba_address", refusalOf(t, p).Reason)
	p.Nodes[1] = host("n1", 3, corba)
	solution, _ := Solve(p)
	assert.Equal(t, []string{"n0", "n1"}, solution.Nodes)
}

func TestRunningOutOfBudgetIsNotCalledImpossible(t *testing.T) {
	refusal := refusalOf(t, Problem{Nodes: hosts(10, 10), Units: components(5, 4, 4, 3, 2, 2), Budget: 1})
	assert.True(t, refusal.OutOfBudget)
	assert.Contains(t, refusal.String(), "ran out of search budget")
}

func TestLargeProblemsAreDecidedWithinBudget(t *testing.T) {
	p := Problem{}
	for i := range 100 {
		p.Nodes = append(p.Nodes, host(fmt.Sprint("n", i), 10+float64(i)/200))
	}
	for i := range 1000 {
		p.Units = append(p.Units, component(fmt.Sprint("c", i), 1))
	}
	_, refusal := Solve(p)
	require.Nil(t, refusal)

	// There are enough cores in all for one more, but on no one node.
	p.Units = append(p.Units, component("extra", 1))
	assert.False(t, refusalOf(t, p).OutOfBudget)
}
