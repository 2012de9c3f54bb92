package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

func TestTwentyStoppedInstancesAndTheOneThatWouldOversubscribe(t *testing.T) {
	f := newFleet(t, "a")
	w := f.workspace()
	instances := func(count int, cores float64) *workspace {
		return w.write(node("a", cores, "reserved_capacity_per_component = 0.5"), fmt.Sprintf(`resource "rh_waveform" "w" {
			count      = %d
			name       = "w${count.index}"
			nodes      = [rh_node.a.name]
			started    = false
			components = { c = { command = ["sleep", "3600"] } }
		}`, count))
	}
	output := instances(20, 7.2).fails("plan")
	assert.Equal(t, 6, strings.Count(output, "Error: Cannot place"))
	assert.Contains(t, output, "c needs 0.5 cores; a has 0.2 free of 7.2")

	instances(14, 7.2).apply()
	assert.Contains(t, instances(15, 7.2).fails("plan"), "Cannot place waveform w14")
	assert.Equal(t, map[string]float64{"a": 7}, f.subscribed())

	instances(20, 10).apply()
	assert.Contains(t, instances(21, 10).fails("plan"), "Cannot place waveform w20")
	assert.Empty(t, f.allProcesses())
}

// This test takes every core, so it runs before the others and not beside them.
// It also needs the machine to fall idle, so .ci/run names it and runs it last.
func TestABurnerDrivesANodeBusyAndBack(t *testing.T) {
	acceptanceAlone(t)
	f := startFleet(t, "a")
	cores := f.status().Nodes[0].CPUCores
	if float64(runtime.NumCPU()) < cores {
		t.Skip("this process cannot use every core")
	}
	const theNode = `resource "rh_node" "a" { name = "a" }`
	burn := strings.Repeat("(while :; do :; done) & ", int(cores)) + "wait"
	state := func(want api.UsageState) api.NodeStatus {
		var n api.NodeStatus
		eventually(t, string(want), func() bool {
			n = f.status().Nodes[0]
			return n.UsageState == want && (want != api.UsageBusy || strings.Contains(n.BusyReason, "its cpu_idle is"))
		})
		return n
	}
	w := f.workspace()
	w.write(theNode).apply()

	stranger := exec.Command("sh", "-c", burn)
	stranger.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, stranger.Start())
	relieve := sync.OnceFunc(func() {
		_ = syscall.Kill(-stranger.Process.Pid, syscall.SIGKILL)
		_ = stranger.Wait()
	})
	defer relieve()
	assert.Zero(t, state(api.UsageBusy).Utilization.ComponentLoad)
	assert.Contains(t, w.write(theNode, sized("w", "a", 0.1)).fails("plan"), "a is BUSY, as its cpu_idle is")
	relieve()
	state(api.UsageIdle)

	// With the last burner still in its memory, the node could take Terraform for load.
	ignoring := `resource "rh_node" "a" {
		name       = "a"
		thresholds = { ignore = true }
	}`
	burner := waveform("w", "a", components(shell("c", burn)))
	w.write(ignoring, burner).apply()
	w.write(theNode, burner).apply()
	// On a loaded machine the node is BUSY before the component has been sampled twice.
	eventually(t, "its load", func() bool { return state(api.UsageBusy).Utilization.ComponentLoad > 0 })
	eventually(t, "the event", func() bool { return len(f.events(api.EventThresholdCrossed)) >= 2 })
	w.write(theNode).apply()
	state(api.UsageIdle)
	assert.Equal(t, api.CPUIdle, f.events(api.EventThresholdCleared)[0].Threshold)
}

func TestNodeDataSources(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a", "b", "spare")
	var nodes struct {
		A     api.NodeStatus
		Names []string
		B     api.NodeStatus
	}
	f.workspace().write(node("a", 4, `labels = { pod = "1" }`), sized("w", "a", 1.5),
		"resource \"rh_node\" \"b\" {\n name = \"b\"\n thresholds = { shm_free = 0 }\n}",
		"data \"rh_node\" \"a\" {\n name = \"a\"\n depends_on = [rh_waveform.w]\n}",
		`data "rh_nodes" "all" { depends_on = [rh_node.b] }`,
	).output(`{ a = data.rh_node.a, names = data.rh_nodes.all.names, b = data.rh_nodes.all.nodes["b"] }`, &nodes)

	assert.Equal(t, []string{"a", "b", "spare"}, nodes.Names)
	assert.Equal(t, api.UsageActive, nodes.A.UsageState)
	assert.Equal(t, []any{"CPU cores", 1.5, 4.0}, []any{nodes.A.Utilization.Description, nodes.A.Utilization.Subscribed, nodes.A.Utilization.Maximum})
	assert.Equal(t, map[string]string{"pod": "1"}, nodes.A.Labels)
	assert.Positive(t, nodes.A.Measurements[api.MemFree])
	assert.Equal(t, api.UsageBusy, nodes.B.UsageState)
	assert.Contains(t, nodes.B.BusyReason, "its shm_free threshold is 0")

	assert.Contains(t, f.workspace().write(`data "rh_node" "x" { name = "x" }`).fails("plan"), `No agent named "x" has joined. Joined agents: a, b, spare.`)
}

func TestMetrics(t *testing.T) {
	f := newFleet(t, "a", "b")
	deployed := []string{node("a", 4), node("b", 4, `os_name = "Other"`), waveform("w", "a b", components(
		shell("tree", "sleep 3600 & (setsid sleep 3600 &); exec sleep 3600", `os = "Linux"`), idle("lone", `os = "Other"`)))}
	w := f.workspace().write(deployed...)
	w.apply()
	metrics := func(args ...string) (m api.WaveformMetrics) {
		require.NoError(t, json.Unmarshal([]byte(f.must(append([]string{"metrics", "w", "--json"}, args...)...)), &m))
		return m
	}
	eventually(t, "the whole tree", func() bool { return *metrics().Components["tree"].Processes == 3 })

	var read api.WaveformMetrics
	w.write(append(deployed, `data "rh_waveform" "w" { name = "w" }`)...).output("data.rh_waveform.w", &read)
	tree, sum := read.Components["tree"], read.ApplicationUtilization
	assert.Equal(t, []any{"a", api.StateRunning, f.component("lone").PID}, []any{tree.Node, tree.State, read.Components["lone"].PID})
	assert.Equal(t, []any{3, 3, 9, true, false, "tree"}, []any{*tree.Processes, *tree.Threads, *tree.Files, *tree.Valid, *tree.Shared, *tree.ComponentHost})
	assert.Equal(t, []any{4, 4, 12, true}, []any{*sum.Processes, *sum.Threads, *sum.Files, *sum.Valid})
	assert.Greater(t, *sum.Memory, *tree.Memory)

	read = api.WaveformMetrics{}
	w.write(append(deployed, `data "rh_waveform" "w" {
		name             = "w"
		component_filter = ["application utilization"]
		metric_filter    = ["threads"]
	}`)...).output("data.rh_waveform.w", &read)
	assert.Empty(t, read.Components)
	assert.Equal(t, &api.Metrics{Threads: new(4)}, read.ApplicationUtilization)
	assert.Regexp(t, `^WAVEFORM +COMPONENT +NODE +PROCESSES\nw +tree +a +3\n$`, f.must("metrics", "-c", "tree", "-m", "processes"))
	output, _ := f.run("metrics", "w", "-c", "typo")
	assert.Contains(t, output, `waveform w has no component "typo"; it has lone, tree`)

	f.agents["b"].stop(syscall.SIGKILL)
	read = metrics()
	assert.True(t, *read.Components["tree"].Valid)
	assert.Equal(t, api.Metrics{Valid: new(false)}, read.Components["lone"].Metrics)
	assert.Equal(t, &api.Metrics{Valid: new(false)}, read.ApplicationUtilization)
}

func TestEventsAreStreamedAndKept(t *testing.T) {
	f := newFleet(t, "a", "b")
	stream := f.follow("events")
	w := f.workspace().write(node("b", 4), sized("w", "b", 1))
	var ids struct{ Application, Device string }
	w.output("{ application = rh_waveform.w.id, device = rh_node.b.id }", &ids)
	victim := f.processes()["w.c"]

	// It dies while the domain is away, and the node's agent is replaced before that is back.
	f.founder.stop(syscall.SIGKILL)
	require.NoError(t, syscall.Kill(victim.pid, syscall.SIGSEGV))
	eventually(t, "the restart", func() bool { return strings.Count(f.agents["b"].log(), "component launched") == 2 })
	f.agents["b"].crashAndRestart()
	f.founder.start()

	eventually(t, "the event", func() bool {
		return strings.Contains(stream(), "abnormal_termination  c of w on b was ended by SIGSEGV")
	})
	assert.Equal(t, 1, strings.Count(stream(), "waveform w was deployed"))
	events := f.events(api.EventAbnormalTermination)
	require.Len(t, events, 1)
	assert.Equal(t, []string{victim.env["RH_INSTANCE"], ids.Application, ids.Device}, []string{events[0].ComponentID, events[0].ApplicationID, events[0].DeviceID})
}
