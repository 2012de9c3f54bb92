package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

// saveDrift saves a plan that the drift check must not find empty, and returns what it printed.
func (w *workspace) saveDrift() string {
	w.t.Helper()
	output, err := w.try("plan", "-detailed-exitcode", "-out=saved.tfplan")
	var exit *exec.ExitError
	require.ErrorAs(w.t, err, &exit, output)
	require.Equal(w.t, 2, exit.ExitCode(), output)
	return output
}

func (w *workspace) statuses() map[string]string {
	statuses := map[string]string{}
	for _, resource := range w.state() {
		if resource.Status != "" {
			statuses[resource.Name] = resource.Status
		}
	}
	return statuses
}

func (f *fleet) statusOf(waveform string) (summary api.WaveformSummary) {
	require.NoError(f.t, json.Unmarshal([]byte(f.must("status", waveform, "--json")), &summary))
	return summary
}

func (f *fleet) awaitStatus(waveform string, status api.WaveformStatus) {
	f.t.Helper()
	eventually(f.t, waveform+" to be "+string(status), func() bool { return f.statusOf(waveform).Status == status })
}

func (f *fleet) touch(node, waveform, component, file string) {
	require.NoError(f.t, os.WriteFile(filepath.Join(f.workDir(node, waveform, component), file), nil, 0o644))
}

func TestStatusFollowsExitsWithZero(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a")
	const service = `trap 'echo goodbye; exit 0' TERM; sleep 3600 & wait`
	config := func(cores string) []string {
		return []string{
			node("a", 4),
			waveform("usage", "a", `settle_time = "1m"`, components(shell("tool", "echo usage: tool FILE"))),
			waveform("job", "a", components(shell("job", "echo ran >>runs; until test -e go; do sleep 0.05; done", `restart = "never"`, "cpu_cores = "+cores))),
			waveform("chain", "a", `connections = { c = { from = "stage.out", to = "sink.in" } }`, components(shell("stage", service), idle("sink"))),
		}
	}
	w := f.workspace().write(config("0.1")...)
	assert.Contains(t, w.apply(), "tool on a exited with status 0. Its last output: usage: tool FILE")
	assert.Equal(t, map[string]string{"usage": "finished", "job": "running", "chain": "running"}, w.statuses())

	before := f.pids()
	require.NoError(t, syscall.Kill(before["chain.stage"], syscall.SIGTERM))
	f.awaitStatus("chain", api.StatusDegraded)
	output := w.write(config("0.2")...).saveDrift()
	assert.Contains(t, output, "stage on a exited with status 0 while sink still runs. Its last output: goodbye")
	assert.Contains(t, output, `"stage" = "exited" ->`)

	t.Log("a job that finishes between the plan and its apply")
	f.touch("a", "job", "job", "go")
	f.awaitStatus("job", api.StatusFinished)
	w.applySaved()
	assert.Equal(t, map[string]string{"usage": "finished", "job": "finished", "chain": "running"}, w.statuses())
	assert.Equal(t, before["chain.sink"], f.pids()["chain.sink"])
	assert.Equal(t, "ran\n", readFile(t, filepath.Join(f.workDir("a", "job", "job"), "runs")))
	assert.Contains(t, w.must("plan", "-detailed-exitcode"), "A component of usage has finished")
}

func TestWhatIsDegradedIsDriftAndFailsNoApply(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t).addImpatient("a", "b", "c")
	const breaks = "echo ran >>runs; test -e broken || exec sleep 3600; echo no radio; exit 4"
	config := func(version, nodeC string) []string {
		return []string{
			node("a", 4), node("b", 4), nodeC,
			waveform("lost", "b", components(idle("far"))),
			waveform("left", "", `nodes = ["c"]`, "depends_on = [rh_node.a]", components(idle("behind"))),
			waveform("loop", "a", components(shell("crashes", breaks, `restart = "always"`))),
			waveform("once", "a", components(shell("transmitter", breaks, `restart = "never"`))),
			waveform("other", "a", components(idle("unrelated", "env = { VERSION = "+version+" }"))),
			`data "rh_waveform" "loop" { name = rh_waveform.loop.name }`,
			`output "loop" { value = "${try(data.rh_waveform.loop.troubles[0].reason, "well")}, restarted ${data.rh_waveform.loop.components.crashes.restarts > 0}" }`,
		}
	}
	w := f.workspace()
	w.write(node("c", 4)).apply()
	w.write(config("1", node("c", 4))...).apply()
	before := f.pids()
	f.powerOff("b")
	for waveform, component := range map[string]string{"loop": "crashes", "once": "transmitter"} {
		f.touch("a", waveform, component, "broken")
		require.NoError(t, syscall.Kill(before[waveform+"."+component], syscall.SIGKILL))
	}
	w.write(config("1", "")...).apply()
	for _, waveform := range []string{"lost", "left", "loop", "once"} {
		f.awaitStatus(waveform, api.StatusDegraded)
	}

	causes := []string{
		"far on b is out of reach, as its node is down", "behind on c is left on a node whose rh_node has been destroyed",
		"(crash_loop)", "Its last output: no radio", "transmitter on a was ended by SIGKILL", "rh-agent restart once transmitter",
	}
	planned := w.write(config("2", "")...).saveDrift()
	applied := w.must("apply", "saved.tfplan")
	for _, cause := range causes {
		assert.Contains(t, planned, cause)
		assert.Contains(t, applied, cause)
	}
	assert.Contains(t, applied, `loop = "crash_loop, restarted true"`)
	assert.Equal(t, map[string]string{"lost": "degraded", "left": "degraded", "loop": "degraded", "once": "degraded", "other": "running"}, w.statuses())
	assert.Equal(t, "2", f.processes()["other.unrelated"].env["VERSION"])
	assert.Equal(t, before["left.behind"], f.pids()["left.behind"])
	assert.Equal(t, "ran\n", readFile(t, filepath.Join(f.workDir("a", "once", "transmitter"), "runs")))
	w.saveDrift()

	assert.Regexp(t, `behind +c +running +\d+ +0 +[\dm]+s +is left on a node`, f.must("status", "left"))
	output, err := f.run("status", "lfet")
	require.Error(t, err)
	assert.Contains(t, output, `no waveform named "lfet". Did you mean "left"?`)
}

func TestAnImportedEnvironmentOutlastsItsWaveformsName(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a", "b")
	s := f.strangers()
	pid := s.start(runAs(), "sleep", "7001")
	w := f.workspace()
	config := func(name, on string, attributes ...string) *workspace {
		component := fmt.Sprintf(`%s = { command = ["sleep", "7001"], working_dir = %q }`, name, s.dir)
		return w.write(node("a", 2), node("b", 8), fmt.Sprintf("resource \"rh_waveform\" \"w\" {\n name = %q\n nodes = [%s]\n settle_time = \"50ms\"\n %s\n %s\n}",
			name, on, components(component), strings.Join(attributes, "\n")))
	}
	restarted := func() string {
		pid = s.await("sleep 7001", pid)
		return readFile(t, fmt.Sprintf("/proc/%d/environ", pid))
	}
	const either, other = "rh_node.a.name, rh_node.b.name", "rh_node.b.name"
	config("first", either).must("import", "rh_waveform.w", fmt.Sprint("pid/a/", pid))
	w.apply()
	require.Equal(t, pid, f.statusOf("first").Components[0].PID, "an import takes its name from the configuration")

	assert.Contains(t, config("second", either).apply(), "Waveform first keeps its imported environment")
	assert.Contains(t, restarted(), "API_KEY=hunter2")
	w.must("apply", "-auto-approve", "-replace=rh_waveform.w")
	assert.Contains(t, restarted(), "API_KEY=hunter2")

	w.must("taint", "rh_waveform.w")
	w.apply()
	assert.Contains(t, restarted(), "API_KEY=hunter2")

	assert.Contains(t, config("third", other).fails("plan"), "set allow_env_loss = true")
	assert.Contains(t, config("second", other, "allow_env_loss = true").apply(), "gives up an imported environment")
	assert.NotContains(t, restarted(), "API_KEY")
}
