package e2e

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestComponentsOutliveTheirAgents(t *testing.T) {
	f := newFleet(t, "a", "b")
	w := f.workspace().write(node("a", 1), node("b", 1), sized("here", "a", 1),
		waveform("there", "b", components(idle("kept"), idle("lost"), idle("job", `restart = "never"`)),
			`connections = { c = { from = "kept.out", to = "lost.in" } }`))
	w.apply()
	before := f.processes()

	f.founder.stop(syscall.SIGTERM)
	f.agents["b"].stop(syscall.SIGKILL)
	require.NoError(t, syscall.Kill(before["there.lost"].pid, syscall.SIGKILL))
	require.NoError(t, syscall.Kill(before["there.job"].pid, syscall.SIGKILL))
	eventually(t, "the two to end", func() bool { return len(f.pids()) == 2 })

	// The node needs neither the domain nor its flags to carry on.
	f.agents["b"].args = nil
	f.agents["b"].start()
	eventually(t, "the lost component", func() bool { return f.processes()["there.lost"].env["RH_PORT_IN"] != "" })
	f.founder.start()
	after := f.processes()
	assert.Equal(t, before["here.c"].pid, after["here.c"].pid)
	assert.Equal(t, before["there.kept"].pid, after["there.kept"].pid)
	assert.Equal(t, before["there.lost"].env["RH_PORT_IN"], after["there.lost"].env["RH_PORT_IN"])
	assert.NotContains(t, after, "there.job")
	assert.Contains(t, w.must("plan"), "job on b was lost")

	w.destroy()
	assert.Empty(t, f.allProcesses())
}

func TestARolloutOutlivesTerraformAndTheDomain(t *testing.T) {
	f := newFleet(t, "a", "b")
	w := f.workspace()
	config := func(version string) {
		env := `env = { VERSION = "` + version + `" }`
		w.write(node("b", 4), waveform("w", "b", `settle_time = "1s"`, components(idle("x", env, "start_order = 1"), idle("y", env))))
	}
	runs := func(component, version string) func() bool {
		return func() bool { return f.processes()["w."+component].env["VERSION"] == version }
	}

	config("1")
	apply := w.command("apply", "-auto-approve")
	require.NoError(t, apply.Start())
	eventually(t, "the create to begin", runs("x", "1"))
	f.founder.crashAndRestart()
	require.NoError(t, apply.Wait())

	config("2")
	apply = w.command("apply", "-auto-approve", "-lock=false")
	apply.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, apply.Start())
	eventually(t, "the update to begin", runs("x", "2"))
	require.NoError(t, syscall.Kill(-apply.Process.Pid, syscall.SIGKILL))
	_ = apply.Wait()
	eventually(t, "the update to go on", runs("y", "2"))
	w.requireEmptyPlan()
}

func TestAnInterruptedCreateIsRecorded(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a")
	w := f.workspace().write(node("a", 4), waveform("w", "a", slowSettle, components(idle("c"))))
	apply := w.command("apply", "-auto-approve")
	require.NoError(t, apply.Start())
	eventually(t, "the create to begin", func() bool { return len(f.pids()) == 1 })
	require.NoError(t, apply.Process.Signal(os.Interrupt))
	require.Error(t, apply.Wait())
	w.must("destroy", "-auto-approve", "-refresh=false")
	assert.Empty(t, f.allProcesses())
}
