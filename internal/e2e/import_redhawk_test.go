package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/testcomponent"
)

// launch has a stand-in domain run the SAD "w". It returns a name that no other test uses.
func (r *redhawk) launch(components []testcomponent.Instance, links ...testcomponent.Link) (string, *testcomponent.Domain) {
	cache := r.fleet.strangers().dir
	require.NoError(r.t, os.CopyFS(cache, os.DirFS(filepath.Join(r.dir, "sdr/dom"))))
	for _, program := range []string{"components/Proc/cpp/Proc", "mgr/rh/ComponentHost/ComponentHost"} {
		require.NoError(r.t, os.Chmod(filepath.Join(cache, program), 0o755))
	}
	for i := range components {
		components[i].Program, components[i].SPD = filepath.Join(cache, "components/Proc/cpp/Proc"), "/components/Proc/Proc.spd.xml"
	}
	name := filepath.Base(r.fleet.dir)
	domain := testcomponent.StartDomain(r.t, testcomponent.Application{
		Name: name, Profile: "/waveforms/w.sad.xml", Components: components, Connections: links, Dir: cache, Env: []string{"JOURNAL=" + r.journal}, Credential: runAs(),
	})
	r.calls()
	return name, domain
}

func TestARedhawkApplicationIsTakenOverWithoutACall(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a", "b")
	r := f.redhawk()
	r.sad("w", []string{"src Proc", "sink Proc 1", "extra Proc"}, pairLinked(), `<usesdevicedependencies><usesdevice id="tuner" type="usesdevice"><propertyref refid="x" value="y"/></usesdevice></usesdevicedependencies>`)
	name, domain := r.launch([]testcomponent.Instance{
		{ID: "src", Started: true, Arguments: []string{"FAIL_ON", "nothing"}}, {ID: "sink", Started: true, Arguments: []string{"DCE:f", "7"}}, {ID: "extra", Started: true},
	}, testcomponent.Link{From: "src", FromPort: "out", To: "sink", ToPort: "in"}, testcomponent.Link{ID: "byHand", From: "sink", FromPort: "out", To: "extra", ToPort: "in"})
	pids := domain.PIDs()
	r.write(node("b", 4)).apply()
	assert.Contains(t, f.must("discover"), `id = "redhawk/`+name+`"`)

	proc, err := procfs.NewProc(pids["src"])
	require.NoError(t, err)
	launched, err := proc.Stat()
	require.NoError(t, err)
	assert.Contains(t, f.workspace().write(sized("x", "", 1)).fails("import", "rh_waveform.x", fmt.Sprint("pid/b/", launched.PPID)), "Import each application")

	generated := r.write(node("b", 4), importing("rh_waveform.w", "redhawk/%s", name)).generate()
	for _, want := range []string{`sad_file = "/waveforms/w.sad.xml"`, `nodes = ["b"]`, `FAIL_ON = "nothing"`, `skip = ["tuner"]`, "started = true"} {
		assert.Contains(t, generated, want)
	}
	_, output := r.save()
	for _, want := range []string{"managed = false -> true", "neither in the SAD nor in connections: byHand", "is started, but has no start_order", `connections with ["tuner"]`} {
		assert.Contains(t, output, want)
	}
	assert.NotContains(t, output, "differs from what runs")
	r.applySaved()
	domain.Kill()
	f.agents["b"].crashAndRestart()
	r.requireEmptyPlan()
	r.awaitFlow(name, "sink")
	assert.Empty(t, r.calls())
	for id, pid := range pids {
		assert.Equal(t, pid, f.component(id).PID, id)
	}

	require.NoError(t, syscall.Kill(pids["sink"], syscall.SIGKILL))
	f.awaitStartedAgain("sink", pids["sink"])
	r.awaitFlow(name, "sink")
	assert.Equal(t, "7", r.get(name, "sink.frequency"), "a live value outlasts the restart")
	calls := strings.Join(r.calls(), "\n")
	assert.Contains(t, calls, "src disconnectPort out DCE:", "under the id that the old domain made up")
	assert.Contains(t, calls, "src connectPort out c")
	r.requireEmptyPlan()

	r.destroy()
	assertInOrder(t, r.calls(), "sink stop", "src stop", "src releaseObject")
	assert.Empty(t, f.allProcesses())
	assert.Empty(t, strangers{t, filepath.Join(f.dir, "strangers")}.pids(""))
}

// overlook keeps a process from an agent with its own mounts, as if it were on another machine.
func (a *agent) overlook(pid int) {
	output, err := exec.Command("nsenter", "--mount", "--target", fmt.Sprint(a.cmd.Process.Pid), "mount", "-t", "tmpfs", "none", fmt.Sprint("/proc/", pid)).CombinedOutput()
	require.NoError(a.t, err, string(output))
}

func TestARedhawkApplicationIsTakenOverAcrossNodes(t *testing.T) {
	f := newFleet(t)
	if os.Geteuid() != 0 {
		t.Skip("it needs root, for mount namespaces")
	}
	for _, name := range []string{"a", "b"} {
		a := f.prepare(name)
		a.attributes = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
		a.start()
	}
	r := f.redhawk()
	r.sad("w", []string{"src Proc", "sink Proc 1"}, pairLinked())
	name, domain := r.launch([]testcomponent.Instance{{ID: "src", Started: true}, {ID: "sink", Started: true}},
		testcomponent.Link{ID: "c", From: "src", FromPort: "out", To: "sink", ToPort: "in"})
	pids := domain.PIDs()
	f.agents["a"].overlook(pids["sink"])
	f.agents["b"].overlook(pids["src"])
	nodes := node("a", 4, `corba_address = "127.0.0.2"`) + "\n" + node("b", 4, `corba_address = "127.0.0.3"`)
	r.write(nodes).apply()

	r.write(nodes, importing("rh_waveform.w", "redhawk/%s", name)).generate()
	_, output := r.save()
	assert.NotContains(t, output, "would restart")
	r.applySaved()
	domain.Kill()
	r.requireEmptyPlan()
	assert.Empty(t, r.calls())
	for id, node := range map[string]string{"src": "a", "sink": "b"} {
		assert.Equal(t, node, f.component(id).Node)
		assert.Equal(t, pids[id], f.component(id).PID)
	}

	for _, id := range []string{"sink", "src"} {
		require.NoError(t, syscall.Kill(pids[id], syscall.SIGKILL))
		f.awaitStartedAgain(id, pids[id])
		r.awaitFlow(name, "sink")
	}
	r.requireEmptyPlan()
	r.destroy()
	assert.Empty(t, f.allProcesses())
}

func TestHostedComponentsAreTakenOverAndConfiguredInPlace(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	sad := r.sad("w", []string{"src Lib", "sink Lib 1"}, pairLinked())
	name, domain := r.launch([]testcomponent.Instance{{ID: "src", Hosted: true, Started: true}, {ID: "sink", Hosted: true}},
		testcomponent.Link{ID: "c", From: "src", FromPort: "out", To: "sink", ToPort: "in"})
	host := domain.PIDs()["src"]

	r.write(node("a", 4), waveform("w", "a", sad, "properties = { src = { gain = 3 } }", components("src = { cpu_cores = 5 }")), importing("rh_waveform.w", "redhawk/%s", name))
	_, output := r.save()
	assert.Regexp(t, `sink \(pid \d+ on a\) would be started`, output)
	assert.NotContains(t, output, "would restart")
	r.applySaved()
	assert.Equal(t, []string{"src configure gain", "sink start"}, r.calls())
	assert.GreaterOrEqual(t, f.subscribed()["a"], 5.0, "what runs is charged, even past the maximum")
	assert.Equal(t, host, f.component("ComponentHost.a").PID)
	r.requireEmptyPlan()

	require.NoError(t, syscall.Kill(host, syscall.SIGKILL))
	eventually(t, "a new host", func() bool { return f.pids()["w.ComponentHost.a"] != 0 })
	r.awaitFlow("w", "sink")
	r.destroy()
	assert.Empty(t, f.allProcesses())
}
