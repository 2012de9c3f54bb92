package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func countByNode(placements map[string]string) map[string]int {
	counts := map[string]int{}
	for _, node := range placements {
		counts[node]++
	}
	return counts
}

func TestReplicasAreSpreadToldTheirIndexAndScaledInPlace(t *testing.T) {
	f := newFleet(t, "a", "b", "c")
	w := f.workspace()
	config := func(replicas int, nodes ...string) {
		blocks := []string{waveform("w", strings.Join(nodes, " "), `strategy = "spread"`, `connections = { feed = { from = "src.out", to = "work.in" } }`, components(
			idle("src", "cpu_cores = 0"), fmt.Sprintf(`work = { command = ["sh", "-c", "echo I am $(RH_REPLICA_INDEX); exec sleep 3600"], cpu_cores = 1, replicas = %d }`, replicas)))}
		for _, name := range nodes {
			blocks = append(blocks, node(name, 4))
		}
		w.write(blocks...)
	}
	config(4, "a", "b")
	planned, _ := w.save()
	w.applySaved()
	require.Equal(t, planned.placements(), f.whereRunning())
	running := f.processes()
	// Without an rh_node, c is charged whatever else runs on this machine.
	assert.Subset(t, f.subscribed(), map[string]float64{"a": 2, "b": 2})
	for i := range 4 {
		assert.Equal(t, running["w.src"].env[fmt.Sprint("RH_PORT_OUT_", i)], running[fmt.Sprintf("w.work[%d]", i)].env["RH_PORT_IN"])
	}
	assert.Equal(t, "I am 3\n", f.must("logs", "w", "work[3]", "--raw"))

	pids := f.pids()
	config(4, "a", "b", "c")
	w.apply()
	assert.Equal(t, pids, f.pids(), "a new node moves nothing")
	config(6, "a", "b", "c")
	w.apply()
	w.requireEmptyPlan()
	assert.Equal(t, map[string]float64{"a": 2, "b": 2, "c": 2}, f.subscribed())
	config(1, "a", "b", "c")
	w.apply()
	assert.Equal(t, map[string]int{"w.work[0]": pids["w.work[0]"], "w.src": f.pids()["w.src"]}, f.pids())
}

func TestStrategiesAndConstraintsDecideThePlan(t *testing.T) {
	f := newFleet(t, "a", "b", "c")
	nodes := strings.Join([]string{
		node("a", 6, `labels = { pod = "x" }`, "disk_mb = 100", "network_mbps = 1000"),
		node("b", 4, `labels = { pod = "x" }`, "disk_mb = 500", "network_mbps = 100"),
		node("c", 2, `labels = { pod = "y" }`, "disk_mb = 100", "network_mbps = 100"),
	}, "\n")
	w := f.workspace()
	w.write(nodes).apply()
	two := func(attributes ...string) string {
		return components(idle("c", append(attributes, "cpu_cores = 1", "replicas = 2")...))
	}
	for config, want := range map[string]map[string]int{
		two():                                        {"a": 2},
		`strategy = "pack"` + "\n" + two():           {"c": 2},
		`strategy = "first_fit"` + "\n" + two():      {"b": 2},
		`node_labels = { pod = "y" }` + "\n" + two(): {"c": 2},
		two("disk_mb = 200"):                         {"b": 2},
		two(`role = { per = "pod" }`):                {"a": 1, "c": 1},
		two(`not_with = ["c"]`):                      {"a": 1, "b": 1},
	} {
		planned, _ := w.write(nodes, waveform("w", "b c a", config)).save()
		assert.Equal(t, want, countByNode(planned.placements()), config)
	}
	for config, want := range map[string]string{
		two("network_mbps = 600"):                "(components.c.network_mbps)",
		two(`node_labels = { pod = "z" }`):       "(components.c.node_labels)",
		two(`role = { per = "rack" }`):           "(components.c.role)",
		two(`not_with = ["c"]`, "disk_mb = 200"): "(components.c",
	} {
		assert.Contains(t, w.write(nodes, waveform("w", "a b c", config)).fails("plan"), "Cannot place waveform w "+want)
	}
}

func TestExclusionsAndRolesBindOtherWaveforms(t *testing.T) {
	f := newFleet(t, "a", "b")
	nodes := node("a", 8, `labels = { pod = "x" }`) + "\n" + node("b", 4, `labels = { pod = "y" }`)
	master := func(name string) string {
		return waveform(name, "a b", components(idle("c", `role = { group = "masters", per = "pod" }`)))
	}
	shy := waveform("shy", "a", components(idle("c", `not_with = ["loud/c"]`)))
	w := f.workspace().write(nodes, shy, master("one"), master("two"))
	w.apply()
	assert.NotEqual(t, f.whereRunning()["one.c"], f.whereRunning()["two.c"])

	other := f.workspace()
	assert.Contains(t, other.write(strings.ReplaceAll(master("three"), "rh_node.a.name, rh_node.b.name", `"a", "b"`)).fails("plan"), "masters")
	other.write(sized("loud", "", 1)).apply()
	assert.Equal(t, "b", f.whereRunning()["loud.c"], "loud says nothing of shy")
	w.requireEmptyPlan()
}

func TestCordonAndDrain(t *testing.T) {
	f := newFleet(t, "a", "b")
	w := f.workspace()
	config := func(a string, more ...string) *workspace {
		return w.write(append(more, node("a", 8, `labels = { radio = "yes" }`, a), node("b", 4), waveform("w", "a b", components(
			idle("free"), idle("tied", `node_labels = { radio = "yes" }`), shell("job", "echo ran >>runs", `restart = "never"`))))...)
	}
	config("").apply()
	pids := f.pids()
	config("cordon = true", sized("new", "a b", 1)).apply()
	assert.Equal(t, map[string]string{"w.free": "a", "w.tied": "a", "new.c": "b"}, f.whereRunning())
	assert.Contains(t, config("cordon = true", sized("new", "a", 1)).fails("plan"), "a is cordoned")

	planned, output := config("drain = true").save()
	assert.Equal(t, map[string]string{"w.free": "b", "w.tied": "a", "w.job": "a"}, planned.placements(), "a finished job is not run again")
	assert.Contains(t, output, "This can run nowhere else, and stays: tied on a.")
	assert.Contains(t, output, "waveform w: free, job, tied")
	w.applySaved()
	assert.Equal(t, "b", f.whereRunning()["w.free"])
	assert.Equal(t, pids["w.tied"], f.pids()["w.tied"])
	assert.Contains(t, w.must("plan", "-detailed-exitcode"), "waveform w: job, tied")
	w.destroy()
}

func TestPlacementAnswersWithoutFailingThePlan(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a", "b")
	f.workspace().write(node("a", 10), node("b", 10), waveform("runs", "a b", components(idle("c", "cpu_cores = 4")))).apply()
	type answer struct {
		Fits       bool
		Reason     string
		Placements map[string]map[string]string
		Moves      int
	}
	ask := func(question string) (a answer) {
		f.workspace().write(`data "rh_placement" "q" {`+"\n"+question+"\n}").output("data.rh_placement.q", &a)
		return a
	}
	const three = `waveforms = { for name, cores in { x = 4, y = 6, z = 6 } : name => { components = { c = { cpu_cores = cores } } } }`
	together := ask(three)
	assert.True(t, together.Fits)
	assert.Equal(t, "b", together.Placements["x"]["c"])
	assert.Equal(t, answer{Fits: true, Placements: map[string]map[string]string{"runs": {"c": "b"}}, Moves: 1}, ask(`without_nodes = ["a"]`))
	short := ask(three + "\n" + `without_nodes = ["a"]`)
	assert.False(t, short.Fits)
	assert.Contains(t, short.Reason, "a is taken out")
	assert.Equal(t, map[string]float64{"a": 4, "b": 0}, f.subscribed())
	assert.Contains(t, f.workspace().write(`data "rh_placement" "q" { without_nodes = ["z"] }`).fails("plan"), `there is no node "z"`)
}
