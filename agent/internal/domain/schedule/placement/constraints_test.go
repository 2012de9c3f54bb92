package placement

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/internal/api"
)

func TestStrategies(t *testing.T) {
	for name, test := range map[string]struct {
		owner Owner
		want  []string
	}{
		"together":                       {Owner{}, []string{"n1", "n1", "n1"}},
		"spread ranks again after each":  {Owner{Strategy: Spread}, []string{"n0", "n1", "n1"}},
		"pack":                           {Owner{Strategy: Pack}, []string{"n0", "n2", "n0"}},
		"first fit by name":              {Owner{Strategy: FirstFit}, []string{"n0", "n0", "n1"}},
		"first fit by the order written": {Owner{Strategy: FirstFit, Candidates: []string{"n2", "n1", "n0"}}, []string{"n2", "n1", "n2"}},
	} {
		assert.Equal(t, test.want, solved(t, Problem{Nodes: hosts(4, 8, 3), Units: ownedBy(&test.owner, components(1, 3, 2))}).Nodes, name)
	}
}

func TestMemoryOnlyTasksSpreadByMemory(t *testing.T) {
	nodes := []Node{host("cores", 64), host("memory", 2, func(s *api.NodeSpec) { s.MemoryMB = new(int64(1200)) })}
	tasks := replicas(&Owner{Strategy: Spread}, 4, &Needs{Demand: gpp.Component{MemoryMB: 100}})
	assert.Equal(t, []string{"memory", "memory", "cores", "memory"}, solved(t, Problem{Nodes: nodes, Units: tasks}).Nodes)
}

func TestANewUnitGoesNearItsPeers(t *testing.T) {
	p := Problem{Nodes: hosts(8, 4), Units: at(components(1, 1, 1, 1), "n0", "n0", "n1"), Edges: []Edge{{0, 3, 1}, {2, 3, 2}}}
	assert.Equal(t, []string{"n0", "n0", "n1", "n1"}, solved(t, p).Nodes)
}

func TestRefusalsForConstraints(t *testing.T) {
	nodes := []Node{host("n0", 4, inPod("a")), host("n1", 4)}
	everywhere := func(c AntiAffinity) []Resident { return []Resident{{nodes[0].Machine, c}, {nodes[1].Machine, c}} }
	master := func(label string, atMost int) AntiAffinity { return AntiAffinity{Role: &Role{"master", label, atMost}} }
	for _, test := range []struct {
		needs     Needs
		residents []Resident
		cause     Cause
		member    string
		reason    string
	}{
		{Needs{Demand: gpp.Component{DiskMB: 501}}, nil, CauseDisk, "",
			"501 MB of disk; n0 has 500 MB of disk free of 500; n1 has 500 MB of disk free of 500"},
		{Needs{Demand: gpp.Component{NetworkMbps: 101}}, nil, CauseNetwork, "",
			"101 Mbit/s; n0 has 100 Mbit/s free of 100; n1 has 100 Mbit/s free of 100"},
		{Needs{Labels: podB}, nil, CauseLabels, "task[0]",
			"label pod=b; n0 has pod=a; n1 has no label pod"},
		{Needs{AntiAffinity: AntiAffinity{Excludes: []string{"x/db"}}}, everywhere(AntiAffinity{Key: "x/db"}), CauseExclusion, "task[0]",
			"a node without x/db; n0 has x/db; n1 has x/db"},
		{Needs{AntiAffinity: AntiAffinity{Key: "w/task"}}, everywhere(AntiAffinity{Key: "x/db", Excludes: []string{"w/task"}}), CauseExclusion, "task[0]",
			"a node where nothing excludes w/task; n0 has x/db, which excludes it; n1 has x/db, which excludes it"},
		{Needs{AntiAffinity: master("pod", 1)}, everywhere(master("pod", 1)), CauseRole, "task[0]",
			"a place in role master (at most 1 per pod) and a label pod for its role master; n0 is in pod=a, which has 1; n1 has no label pod"},
		{Needs{AntiAffinity: master("", 3)}, everywhere(master("", 1)), CauseRole, "task[0]",
			"a place in role master (at most 3 per node); n0 has 1, one of which allows only 1; n1 has 1, one of which allows only 1"},
	} {
		refusal := refusalOf(t, Problem{Nodes: nodes, Units: replicas(waveform, 1, &test.needs), Residents: test.residents})
		assert.Equal(t, "task[0] needs "+test.reason, refusal.String())
		assert.Equal(t, test.cause, refusal.Cause, test.reason)
		assert.Equal(t, test.member, refusal.Member, test.reason)
	}
}

func TestMembersThatMustShareANodeAndMustNot(t *testing.T) {
	units := components(1, 1)
	units[0].Members[0].Excludes = []string{"w/c1"}
	front := Unit{Owner: waveform, Label: "collocation front", Members: []Member{units[0].Members[0], units[1].Members[0]}}
	refusal := refusalOf(t, Problem{Nodes: hosts(4, 4), Units: []Unit{front}})
	assert.Equal(t, "collocation front fits on no node: its members share a node, but w/c0 excludes w/c1", refusal.String())
	assert.Equal(t, CauseConflict, refusal.Cause)

	units = replicas(waveform, 2, &Needs{AntiAffinity: AntiAffinity{Role: &Role{"master", "", 1}}})
	units[0].Reservation, units[1].Reservation = "r", "r"
	assert.Equal(t, "task[1] fits on no node: the components in reservation r share a node, but 2 of them have role master, which allows 1 per node",
		refusalOf(t, Problem{Nodes: hosts(4, 4), Units: units}).String())
}

func TestALeavingNodeKeepsOnlyWhatIsPinned(t *testing.T) {
	p := Problem{Nodes: hosts(8, 4), Units: at(components(1, 2, 3), "n1", "n0", "n0")}
	p.Nodes[0].Leaving = "is being drained"
	refusal := refusalOf(t, p)
	assert.Equal(t, "c2 needs 3.0 cores; n1 has 1.0 free of 4.0; n0 is being drained", refusal.Reason)

	p.Units[refusal.Index].Pin = "n0"
	assert.Equal(t, Solution{Nodes: []string{"n1", "n1", "n0"}, Moves: 1}, solved(t, p))
}

func TestNoNodesOrNoUnits(t *testing.T) {
	assert.Empty(t, solved(t, Problem{Nodes: hosts(1)}).Nodes)
	assert.Equal(t, "c0 needs a node, and there is none that it may use", refusalOf(t, Problem{Units: components(1)}).String())
}
