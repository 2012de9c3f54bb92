package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

// flowStage is a component that runs testdata/flow_stage.py with some variables.
func flowStage(t *testing.T, name, env string, attributes ...string) string {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("This machine has no python3.")
	}
	return fmt.Sprintf("%s = {\n command = [\"python3\", \"-c\", %q]\n env = { %s }\n %s\n}", name, readFile(t, "testdata/flow_stage.py"), env, strings.Join(attributes, "\n"))
}

func labelledNode(name string) string {
	return node(name, 4, fmt.Sprintf("labels = { name = %q }", name))
}

func onLabelled(node string) string { return fmt.Sprintf("node_labels = { name = %q }", node) }

// flows returns those of the command by "waveform/connection".
func (f *fleet) flows() map[string]api.Flow {
	var list []api.Flow
	require.NoError(f.t, json.Unmarshal([]byte(f.must("flows", "--json")), &list))
	flows := map[string]api.Flow{}
	for _, flow := range list {
		flows[flow.Waveform+"/"+flow.Connection] = flow
	}
	return flows
}

func (f *fleet) awaitFlows(want map[string]api.FlowState) (flows map[string]api.Flow) {
	f.t.Helper()
	eventually(f.t, fmt.Sprint(want), func() bool {
		flows = f.flows()
		got := map[string]api.FlowState{}
		for name := range want {
			got[name] = flows[name].State
		}
		f.t.Log(got)
		return maps.Equal(got, want)
	})
	return flows
}

// sentRate returns what a stage has counted itself since a time, in bytes a second.
func (f *fleet) sentRate(node, waveform, component string, since time.Time) float64 {
	var first, last struct{ seconds, bytes float64 }
	for line := range strings.Lines(readFile(f.t, filepath.Join(f.workDir(node, waveform, component), "sent"))) {
		_, err := fmt.Sscan(line, &last.seconds, &last.bytes)
		require.NoError(f.t, err)
		if last.seconds < float64(since.UnixMicro())/1e6 {
			first = last
		}
	}
	return (last.bytes - first.bytes) / (last.seconds - first.seconds)
}

func TestFlowsShowWhereAChainHasStopped(t *testing.T) {
	f := newFleet(t).addImpatient("a", "b")
	// The stream is so slow that its sockets would take hours to fill.
	chain := func(name, middleOn string) string {
		return waveform(name, "a b", components(
			flowStage(t, "src", `LISTENS = "", BYTES = 10`, onLabelled("a")), flowStage(t, "mid", `LISTENS = "IN OUT"`, onLabelled(middleOn)),
			flowStage(t, "sink", `LISTENS = ""`, onLabelled("a")),
		), `connections = { before = { from = "src.out", to = "mid.in" }, after = { from = "mid.out", to = "sink.in", listen = "from" } }`)
	}
	f.workspace().write(labelledNode("a"), labelledNode("b"), chain("one", "a"), chain("two", "b")).apply()
	both := func(before, after api.FlowState) map[string]api.FlowState {
		return map[string]api.FlowState{"one/before": before, "one/after": after, "two/before": before, "two/after": after}
	}
	signal := func(signal syscall.Signal) {
		for _, name := range []string{"one.mid", "two.mid"} {
			require.NoError(t, syscall.Kill(f.pids()[name], signal))
		}
	}
	f.awaitFlows(both(api.FlowFlowing, api.FlowFlowing))

	signal(syscall.SIGSTOP)
	frozen := time.Now()
	blocked := f.awaitFlows(both(api.FlowBlocked, api.FlowIdle))["two/before"]
	t.Log("The freeze was seen after", time.Since(frozen))
	assert.Positive(t, *blocked.BacklogBytes)
	assert.Zero(t, *blocked.BytesPerSecond)
	assert.Equal(t, api.FlowEnd{Part: "mid", Node: "b", Address: f.processes()["two.mid"].env["RH_PORT_IN"]}, blocked.Paths[0].To)
	assert.Regexp(t, `two +before +tcp +src.out [\d.:]+ +mid.in [\d.:]+ +blocked +0 B/s`, f.must("flows", "two"))
	signal(syscall.SIGCONT)
	f.awaitFlows(both(api.FlowFlowing, api.FlowFlowing))

	f.powerOff("b")
	lost := f.awaitFlows(map[string]api.FlowState{"one/after": api.FlowFlowing, "two/before": api.FlowUnconnected})
	assert.Contains(t, lost["two/before"].Note, "node b")
}

func TestFlowsHaveTheRateThatTheSenderCounted(t *testing.T) {
	f := newFleet(t, "a", "b")
	listens, dials := `LISTENS = "IN"`, `LISTENS = ""`
	w := f.workspace().write(labelledNode("a"), labelledNode("b"),
		waveform("tcp", "a b", components(
			flowStage(t, "src", `LISTENS = "", BYTES = 100000`, onLabelled("a")), flowStage(t, "sink", listens, onLabelled("b"), "replicas = 2"),
		), `connections = { iq = { from = "src.out", to = "sink.in" } }`),
		waveform("udp", "a", components(flowStage(t, "src", `LISTENS = "", UDP = 1, BYTES = 1400`), flowStage(t, "sink", listens+", UDP = 1")),
			`connections = { iq = { from = "src.out", to = "sink.in", protocol = "udp" } }`),
		waveform("radio", "a", components(flowStage(t, "src", `LISTENS = "OUT", BYTES = 3000`)), `external_ports = { iq = { from = "src.out" } }`),
		waveform("rx", "b", components(flowStage(t, "sink", dials)), `connections = { iq = { from = "${rh_waveform.radio.name}/iq", to = "sink.in" } }`),
	)
	w.apply()
	senders := map[string]string{"tcp/iq": "tcp", "radio/iq": "radio", "rx/iq": "radio"}
	if os.Geteuid() == 0 {
		senders["udp/iq"] = "udp"
	}
	// No call builds on an earlier one. A call is repeated only because a busy machine can make the sender stumble within its second.
	eventually(t, "rates within 5 %", func() bool {
		began, flows := time.Now(), f.flows()
		for name, sender := range senders {
			for _, path := range flows[name].Paths {
				if path.State != api.FlowFlowing {
					return false
				}
				counted := f.sentRate("a", sender, "src", began)
				t.Log(name, *path.BytesPerSecond, counted)
				if math.IsNaN(counted) || math.Abs(*path.BytesPerSecond/counted-1) > 0.05 {
					return false
				}
			}
		}
		replicas := flows["tcp/iq"]
		require.Len(t, replicas.Paths, 2)
		assert.InDelta(t, *replicas.Paths[0].BytesPerSecond+*replicas.Paths[1].BytesPerSecond, *replicas.BytesPerSecond, 1)
		return true
	})

	var flow api.Flow
	w.file("data.tf", `data "rh_waveform" "unmeasured" { name = "rx" }
		data "rh_waveform" "rx" {
		  name          = "rx"
		  measure_flows = true
		}`)
	var isNull bool
	w.output(`data.rh_waveform.unmeasured.flows == null`, &isNull)
	assert.True(t, isNull, "a read waits for flows only on request")
	w.output(`data.rh_waveform.rx.flows["iq"]`, &flow)
	assert.Equal(t, []string{"radio/iq", "sink.in", "tcp"}, []string{flow.From, flow.To, flow.Protocol})
	assert.NotNil(t, flow.BytesPerSecond)
}

func TestTheCommandAndThePageShowBulkIOAndUDPFlows(t *testing.T) {
	b := newBrowser(t)
	f := newFleet(t, "a")
	r := f.redhawk()
	ports := strings.NewReplacer(">out<", ">samples<", ">in<", ">samples_in<", `"out"`, `"samples"`, `"in"`, `"samples_in"`)
	r.file("sdr/dom/components/Proc/Proc.scd.xml", ports.Replace(standInSCD))
	// A packet has 8000 bytes, and the sender sleeps for 50 ms after each.
	r.write(r.node("a", 4), waveform("w", "a", r.sad("w", pair, ports.Replace(pairLinked())), components(`src = { env = { TONE_SAMPLES = "1000" } }`)),
		waveform("udp", "a", components(flowStage(t, "src", `LISTENS = "", UDP = 1, BYTES = 60000`), flowStage(t, "sink", `LISTENS = "IN", UDP = 1`)),
			`connections = { iq = { from = "src.out", to = "sink.in", protocol = "udp" } }`),
	).apply()
	eventually(t, "the sender's rate", func() bool { return math.Abs(api.Value(f.flows()["w/c"].BytesPerSecond, 0)/160_000-1) < 0.25 })

	pids, page := f.pids(), f.page("planner")
	signalSinks := func(signal syscall.Signal) {
		require.NoError(t, syscall.Kill(pids["w.sink"], signal))
		require.NoError(t, syscall.Kill(pids["udp.sink"], signal))
	}
	signalSinks(syscall.SIGSTOP)
	f.awaitFlows(map[string]api.FlowState{"w/c": api.FlowBlocked, "udp/iq": api.FlowBlocked})
	b.open(page + "#/waveforms/udp")
	b.await("main", `iq udp src.out .* blocked 0 B/s [\d.]+ kB .*\d+ dropped`)
	b.screenshot("udp-flow")
	b.open(page + "#/waveforms/w")
	b.await("main", `c corba src.samples .* blocked 0 B/s`)
	b.await("main", "not reading")
	b.screenshot("bulkio-flow")
	signalSinks(syscall.SIGCONT)
	b.await("main", `c corba src.samples .* flowing [\d.]+ kB/s`)
}

func TestAFlowCheckRestartsOnlyTheStageThatHangs(t *testing.T) {
	f := newFleet(t, "a")
	// The stream fills its sockets within a second, so that the stages before the one that hangs stand still too.
	check := func(port string, failures int) string {
		return fmt.Sprintf(`health = { flow = %q, interval = "500ms", failures = %d }`, port, failures)
	}
	f.workspace().write(node("a", 4), waveform("w", "a", components(
		flowStage(t, "src", `LISTENS = "", BYTES = 2000000`), flowStage(t, "held", `LISTENS = "IN"`, check("out", 5)),
		flowStage(t, "hung", `LISTENS = "IN"`, check("out", 14)), flowStage(t, "starved", `LISTENS = "IN"`, check("out", 5)),
		flowStage(t, "sink", `LISTENS = "IN"`, check("in", 5)),
	), `connections = {
		a = { from = "src.out", to = "held.in" }, b = { from = "held.out", to = "hung.in" }
		c = { from = "hung.out", to = "starved.in" }, d = { from = "starved.out", to = "sink.in" }
	}`)).apply()
	flowing := map[string]api.FlowState{"w/d": api.FlowFlowing}
	f.awaitFlows(flowing)
	pids := f.pids()

	require.NoError(t, os.WriteFile(filepath.Join(f.workDir("a", "w", "hung"), "hang"), nil, 0o644))
	f.awaitFlows(map[string]api.FlowState{"w/a": api.FlowBlocked, "w/b": api.FlowBlocked, "w/c": api.FlowIdle})
	eventually(t, "the restart", func() bool { return len(f.events(api.EventUnhealthy)) > 0 })
	f.awaitFlows(flowing)
	unhealthy := f.events(api.EventUnhealthy)
	require.Len(t, unhealthy, 1)
	assert.Equal(t, "hung", unhealthy[0].Component)
	assert.Contains(t, unhealthy[0].Cause, "nothing was sent on port out")
	assert.NotEqual(t, pids["w.hung"], f.pids()["w.hung"])
	delete(pids, "w.hung")
	assert.Subset(t, f.pids(), pids)
}
