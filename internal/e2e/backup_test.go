package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/testetcd"
)

func (f *fleet) backUp() string {
	file := filepath.Join(f.t.TempDir(), "domain.backup")
	f.must("backup", file)
	return file
}

func (a *agent) keyFile() string { return filepath.Join(a.dir, "domain.key") }

// restore puts a backup in the place of the founder's domain.
func (f *fleet) restore(file string) {
	f.founder.stop(syscall.SIGTERM)
	output, err := f.run("restore", file, "--data-dir", f.founder.dir)
	require.Error(f.t, err)
	assert.Contains(f.t, output, "aside first")
	require.NoError(f.t, os.RemoveAll(filepath.Join(f.founder.dir, "domain")))
	output, _ = f.run("serve", "--data-dir", f.founder.dir, "--listen", f.founder.address)
	require.Contains(f.t, output, "Put it back with rh-agent restore")
	f.must("restore", file, "--data-dir", f.founder.dir)
	f.founder.start()
}

func TestABackupMovesADomainToEtcd(t *testing.T) {
	f := newFleet(t, "a", "b")
	etcd := testetcd.Start(t, testetcd.Options{})
	w := f.workspace()
	w.file("app/taps", "1 2 3")
	shipped := func(on string) string { return waveform("shipped", on, components(idle("c", `source = "app"`))) }
	w.write(node("a", 4), node("b", 4), sized("w", "a", 1), shipped("b")).apply()
	before, file := f.pids(), f.backUp()
	info, err := os.Stat(file)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	f.founder.stop(syscall.SIGTERM)
	f.must("restore", file, "--etcd", strings.Join(etcd.URLs, ","), "--key-file", f.founder.keyFile())
	f.founder.args = append(f.founder.args, "--etcd", strings.Join(etcd.URLs, ","))
	require.NoError(t, os.RemoveAll(filepath.Join(f.founder.dir, "domain")))
	f.founder.start()
	f.awaitContact("a", "b")
	w.requireEmptyPlan()
	assert.Equal(t, before, f.pids())

	w.write(node("a", 4), node("b", 4), sized("w", "a", 1), shipped("a")).apply()
	assert.Equal(t, "1 2 3", readFile(t, filepath.Join(f.workDir("a", "shipped", "c"), "taps")))
}

// Values above 1 KiB are stored apart from their waveform, and this env also takes several keys of etcd.
func TestLargeValuesOutlastARestoreAndEtcd(t *testing.T) {
	f := newFleet(t, "a")
	etcd := testetcd.Start(t, testetcd.Options{Members: 1})
	w := f.workspace()
	apply := func(letter string) map[string]int {
		w.file("long", strings.Repeat(letter, 60_000))
		env := `env = { for i in range(20) : "V${i}" => sensitive(file("long")) }`
		w.write(node("a", 4, env), waveform("w", "a", components(idle("c", "replicas = 2", env)))).apply()
		return f.pids()
	}
	requireWhole := func(letter string, pids map[string]int) {
		f.awaitContact("a")
		w.requireEmptyPlan()
		require.Equal(t, pids, f.pids())
		require.Len(t, pids, 2)
		for _, pid := range pids {
			assert.Equal(t, 20, strings.Count(readFile(t, fmt.Sprintf("/proc/%d/environ", pid)), strings.Repeat(letter, 60_000)))
		}
	}
	pids, file := apply("x"), f.backUp()

	onDisk := f.founder.args
	f.founder.stop(syscall.SIGTERM)
	f.must("restore", file, "--etcd", etcd.URLs[0], "--key-file", f.founder.keyFile())
	require.NoError(t, os.RemoveAll(filepath.Join(f.founder.dir, "domain")))
	f.founder.args = slices.Concat(onDisk, []string{"--etcd", etcd.URLs[0]})
	f.founder.start()
	requireWhole("x", pids)

	pids = apply("y")
	file = f.backUp()
	f.founder.stop(syscall.SIGTERM)
	second := testetcd.Start(t, testetcd.Options{Members: 1})
	f.must("restore", file, "--etcd", second.URLs[0], "--key-file", f.founder.keyFile())
	f.founder.args = slices.Concat(onDisk, []string{"--etcd", second.URLs[0]})
	f.founder.start()
	requireWhole("y", pids)
}

func TestWhatAnOlderBackupLacksKeepsRunningAndIsTakenUp(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a", "b")
	version := func(n string) string { return waveform("w", "b", components(idle("c", "env = { VERSION = "+n+" }"))) }
	linked := waveform("newer", "b late", components(idle("x", "cpu_cores = 3"), idle("y", "cpu_cores = 3")), `connections = { c = { from = "x.out", to = "y.in" } }`)
	w, other := f.workspace(), f.workspace()
	w.write(node("b", 4), version("1")).apply()
	file := f.backUp()
	f.add("late")
	w.write(node("b", 4), node("late", 4), version("2"), linked).apply()
	stateless := waveform("stateless", "", components(idle("c")), `nodes = ["b"]`)
	other.write(stateless, waveform("unwanted", "", components(idle("c")), `nodes = ["b"]`)).apply()
	before := f.pids()

	f.restore(file)
	f.awaitContact("a", "b", "late")
	assert.Equal(t, before, f.pids())
	assert.Contains(t, w.apply(), "takes up what the domain had lost")
	w.requireEmptyPlan()

	fresh := f.workspace().write(stateless)
	assert.Contains(t, fresh.fails("apply", "-auto-approve"), "import {")
	fresh.write(stateless, importing("rh_waveform.stateless", "stateless")).apply()
	fresh.requireEmptyPlan()
	assert.Equal(t, before, f.pids())
	assert.InDelta(t, 3, f.subscribed()["late"], 0.01)

	f.must("end-unmanaged", "unwanted")
	fresh.write().destroy()
	w.destroy()
	assert.Empty(t, f.allProcesses())
}

func TestAWaveformIsTakenUpAfterEachRestoreAndStoppedGently(t *testing.T) {
	f := newFleet(t, "a", "b")
	recorder := func(n string) string {
		return waveform("w", "b", components(`c = {
			command = ["sh", "-c", "trap 'sleep 1; echo $VERSION >>flushed; exit' INT TERM; while :; do sleep 0.1; done"]
			env     = { VERSION = `+n+` }
		}`))
	}
	w := f.workspace()
	w.write(node("b", 4)).apply()
	file := f.backUp()
	w.write(node("b", 4), recorder("1")).apply()
	f.restore(file)
	assert.Contains(t, w.apply(), "takes up what the domain had lost")
	f.restore(file)
	assert.Contains(t, w.write(node("b", 4), recorder("2")).apply(), "differs from what runs")
	assert.Equal(t, "1\n", readFile(t, filepath.Join(f.workDir("b", "w", "c"), "flushed")))
}

func TestARestoreDoublesNothing(t *testing.T) {
	f := newFleet(t).addImpatient("a", "b", "c", "d")
	w, nodes := f.workspace(), node("b", 4)+"\n"+node("c", 4)
	moved := waveform("moved", "b c", `on_node_loss = "replace"`, components(idle("x")))
	w.write(nodes, moved).apply()
	file, lost := f.backUp(), f.whereRunning()["moved.x"]
	f.agents[lost].stop(syscall.SIGKILL)
	require.NoError(t, syscall.Kill(f.pids()["moved.x"], syscall.SIGKILL))
	eventually(t, "the replacement", func() bool { return !slices.Contains([]string{"", lost}, f.whereRunning()["moved.x"]) })
	w.write(nodes, moved, node("d", 4), sized("hidden", "d", 1)).apply()
	before := f.pids()

	f.agents["d"].stop(syscall.SIGKILL)
	f.restore(file)
	eventually(t, "the losses", func() bool { return len(f.events(api.EventNodeDown)) == 2 })
	assert.Contains(t, w.fails("plan"), "has not heard from d")
	f.agents["d"].start()
	f.awaitContact("d")
	w.apply()
	w.requireEmptyPlan()
	assert.Equal(t, before, f.pids())
	w.destroy()
	eventually(t, "all to end", func() bool { return len(f.allProcesses()) == 0 })
}

func TestANodeThatARestoredDomainNeverKnewCanBeLockedOut(t *testing.T) {
	f := newFleet(t, "a")
	file := f.backUp()
	f.add("late")
	late := f.agents["late"]
	late.stop(syscall.SIGTERM)
	f.restore(file)
	f.must("forget", "late", "--force")
	late.args = nil
	late.start()
	eventually(t, "the refusal", func() bool { return strings.Contains(late.log(), "the domain has forgotten this agent") })
}

func TestARebuiltMachineHoldsADomainThatStillHasItsName(t *testing.T) {
	f := newFleet(t).addImpatient("a")
	etcd, file := strings.Join(testetcd.Start(t, testetcd.Options{}).URLs, ","), f.backUp()
	f.founder.stop(syscall.SIGTERM)
	key := filepath.Join(f.dir, "saved.key")
	require.NoError(t, os.Rename(f.founder.keyFile(), key))
	require.NoError(t, os.RemoveAll(f.founder.dir))
	f.must("restore", file, "--etcd", etcd, "--key-file", key)
	f.founder.args = append(f.founder.args, "--etcd", etcd, "--key-file", key)
	f.founder.launch()
	eventually(t, "the advice", func() bool { return strings.Contains(f.founder.log(), "rh-agent forget a") })
	eventually(t, "the name to be freed", func() bool { _, err := f.run("forget", "a"); return err == nil })
	f.awaitContact("a")
}

func TestASilentNodeHoldsBackOnlyWhatTheStateHasThere(t *testing.T) {
	f := newFleet(t).addImpatient("a", "b")
	w, nodes := f.workspace(), node("a", 4)+"\n"+node("b", 4)
	kept := idle("kept")
	w.write(nodes, waveform("w", "a", components(kept))).apply()
	file := f.backUp()
	grown := waveform("w", "a b", components(kept, idle("tx", `not_with = ["kept"]`)))
	w.write(nodes, grown).apply()
	require.Equal(t, "b", f.whereRunning()["w.tx"])

	f.agents["b"].stop(syscall.SIGKILL)
	f.restore(file)
	eventually(t, "the loss", func() bool { return len(f.events(api.EventNodeDown)) == 1 })
	w.write(nodes, waveform("w", "a", components(kept, idle("rx"))), waveform("new", "a", components(idle("c")))).apply()

	// That apply has replaced the state which had tx on b.
	w.write(nodes, waveform("w", "a", components(kept, idle("rx"), idle("tx"))))
	assert.Contains(t, w.fails("plan"), "has not heard from b")
}
