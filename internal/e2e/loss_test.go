package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

const (
	downAfter = 5 * time.Second
	replace   = `on_node_loss = "replace"`
)

// addImpatient adds agents whose domain marks a node down early.
func (f *fleet) addImpatient(names ...string) *fleet {
	for _, name := range names {
		f.add(name, "--down-after", downAfter.String())
	}
	return f
}

// powerOff kills an agent and all that it runs.
func (f *fleet) powerOff(name string) {
	f.agents[name].stop(syscall.SIGKILL)
	for _, p := range f.allProcesses() {
		if p.node == name {
			require.NoError(f.t, syscall.Kill(p.pid, syscall.SIGKILL))
		}
	}
}

// copies returns the nodes on which a component has a process.
func (f *fleet) copies(name string) (nodes []string) {
	for _, p := range f.allProcesses() {
		if p.name == name && p.leader {
			nodes = append(nodes, p.node)
		}
	}
	return nodes
}

func (f *fleet) awaitCopies(name string, nodes ...string) {
	f.t.Helper()
	eventually(f.t, fmt.Sprint(name, " to run on ", nodes), func() bool { return slices.Equal(slices.Sorted(slices.Values(f.copies(name))), nodes) })
}

// lossy has a listener that prefers b, and a dialer that stays on a.
func lossy(name string, attributes ...string) string {
	return waveform(name, "b a", append(attributes, `strategy = "first_fit"`, `connections = { c = { from = "dialer.out", to = "listener.in" } }`,
		components(shell("listener", "echo $RH_NODE >>launches; exec sleep 3600"), idle("dialer", `node_labels = { site = "a" }`), idle("aside", `node_labels = { site = "a" }`)))...)
}

func TestANodeThatIsKilled(t *testing.T) {
	f := newFleet(t).addImpatient("a", "b")
	w := f.workspace()
	config := func(b string) {
		w.write(node("a", 4, `labels = { site = "a" }`), node("b", 4, b), lossy("waits"), lossy("moves", replace))
	}
	config("")
	w.apply()
	before := f.processes()
	require.Equal(t, "b", before["moves.listener"].node)

	f.powerOff("b")
	f.awaitCopies("moves.listener", "a")
	eventually(t, "the peer to be given the new address", func() bool {
		now := f.processes()
		return now["moves.dialer"].pid != 0 && now["moves.dialer"].env["RH_PORT_OUT"] == now["moves.listener"].env["RH_PORT_IN"]
	})
	assert.Equal(t, before["moves.aside"].pid, f.pids()["moves.aside"])
	w.must("plan", "-detailed-exitcode", "-target=rh_waveform.moves")
	assert.Len(t, f.events(api.EventNodeDown), 1)

	planned, output := w.save()
	assert.Contains(t, output, `status = "degraded" -> (known after apply)`)
	assert.Contains(t, output, "set fenced = true")
	assert.Equal(t, "b", planned.placements()["waits.listener"])
	w.applySaved()
	assert.Equal(t, "degraded", w.state()["rh_waveform.waits"].Status)
	assert.Empty(t, f.copies("waits.listener"))

	config("fenced = true")
	planned, output = w.save()
	assert.Equal(t, "a", planned.placements()["waits.listener"])
	assert.NotContains(t, output, "not empty yet", "this plan empties the node")
	w.applySaved()
	w.requireEmptyPlan()

	f.agents["b"].start()
	config("")
	w.apply()
	w.requireEmptyPlan()
	eventually(t, "b to hold nothing", func() bool { return f.subscribed()["b"] == 0 && len(f.events(api.EventNodeUp)) == 1 })
	for _, waveform := range []string{"waits", "moves"} {
		assert.Equal(t, "b\n", readFile(t, filepath.Join(f.workDir("b", waveform, "listener"), "launches")), "a stale copy is not launched again")
	}
}

func TestANodeThatIsCutOff(t *testing.T) {
	f := newNetworkedFleet(t).addImpatient("a", "b")
	nodes := node("a", 4, `labels = { site = "a" }`) + "\n" + node("b", 4)
	w := f.workspace().write(nodes, lossy("waits"), lossy("moves", replace), lossy("goes"))
	w.apply()
	before := f.pids()

	f.cutOff("b")
	f.awaitCopies("moves.listener", "a", "b")
	assert.Contains(t, w.write(nodes, lossy("waits"), lossy("moves", replace)).apply(), "The end of listener on b could not be confirmed")
	assert.Contains(t, w.write(nodes, lossy("waits"), lossy("moves", replace), lossy("goes")).fails("plan"), "may still run there")
	assert.Equal(t, []string{"b"}, f.copies("waits.listener"))

	f.reconnect("b")
	f.awaitCopies("moves.listener", "a")
	f.awaitCopies("goes.listener")
	w.write(nodes, lossy("waits"), lossy("moves", replace)).requireEmptyPlan()
	for _, name := range []string{"waits.listener", "waits.dialer"} {
		assert.Equal(t, before[name], f.pids()[name], name)
	}
}

func TestADomainThatWasAwayTakesNoNodeForDead(t *testing.T) {
	f := newFleet(t).addImpatient("a", "b")
	w := f.workspace().write(node("a", 4, `labels = { site = "a" }`), node("b", 4), lossy("moves", replace))
	w.apply()
	before := f.pids()

	require.NoError(t, f.founder.cmd.Process.Signal(syscall.SIGSTOP))
	time.Sleep(downAfter + time.Second)
	require.NoError(t, f.founder.cmd.Process.Signal(syscall.SIGCONT))
	w.requireEmptyPlan()
	f.founder.stop(syscall.SIGKILL)
	time.Sleep(downAfter + time.Second)
	f.founder.start()
	w.requireEmptyPlan()
	assert.Empty(t, f.events(api.EventNodeDown))
	assert.Equal(t, before, f.pids())
}

func TestRedhawkPeersAreConnectedToAReplacement(t *testing.T) {
	f := newFleet(t).addImpatient("a", "b")
	r := f.redhawk()
	r.write(r.node("a", 4, `corba_address = "127.0.0.2"`, `labels = { site = "a" }`), r.node("b", 4, `corba_address = "127.0.0.3"`),
		waveform("w", "b a", replace, `strategy = "first_fit"`, r.sad("w", pair, pairLinked()), components(`src = { node_labels = { site = "a" } }`))).apply()
	f.must("set", "w", "sink.frequency=7")
	src := f.pids()["w.src"]
	f.powerOff("b")
	f.awaitCopies("w.sink", "a")
	r.awaitFlow("w", "sink")
	r.requireEmptyPlan()
	assert.Equal(t, "7", r.get("w", "sink.frequency"))
	assert.Equal(t, src, f.pids()["w.src"])
}
