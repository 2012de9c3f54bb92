package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A component that is to die while settling has a minute to do it in.
const slowSettle = `settle_time = "1m"`

func TestAFailedCreateLeavesNothing(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a", "b")
	w := f.workspace()
	w.file("crlf", "#!/bin/sh\r\nsleep 3600\r\n")
	for component, expected := range map[string]string{
		shell("bad", `echo tuning; printf 'no \033[31mradio\n' >&2; exit 3`): "exited with status 3. Its last output: tuning no \uFFFD[31mradio",
		shell("bad", "kill -SEGV $$"):                                        "was ended by SIGSEGV",
		`bad = { command = ["no-such-program"] }`:                            `could not be launched: "no-such-program" is not on its PATH`,
		`bad = { command = ["./crlf"], source = "crlf" }`:                    "a script saved with CRLF line ends",
	} {
		output := w.write(node("a", 2), node("b", 2),
			waveform("w", "a b", slowSettle, components(idle("x", "cpu_cores = 1.5"), idle("y", "cpu_cores = 1.5"), component)),
		).fails("apply", "-auto-approve")
		assert.Contains(t, output, expected)
		assert.Contains(t, output, "(components.bad)")
		assert.Empty(t, f.allProcesses())
		assert.Equal(t, map[string]float64{"a": 0, "b": 0}, f.subscribed())
		assert.NotContains(t, w.state(), "rh_waveform.w")
	}
}

func TestAFailedUpdateGoesBack(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a")
	w := f.workspace()
	config := func(settle string) {
		w.write(node("a", 4), waveform("w", "a", settle, components(
			idle("kept"),
			shell("job", "echo ran >> runs; cat run", `source = "run"`, `restart = "never"`, "start_order = 2"),
			`changed = { source = "run", command = ["./run"], start_order = 1 }`)))
	}
	const good = "#!/bin/sh\nexport VERSION=1\nexec sleep 3600\n"
	w.file("run", good)
	config("")
	w.apply()
	eventually(t, "the job to finish", func() bool { return len(f.pids()) == 2 })
	before, state := f.pids(), w.state()

	w.file("run", "#!/bin/sh\necho broken build\nexit 9\n")
	config(`settle_time = "20s"`)
	output := w.fails("apply", "-auto-approve")
	assert.Contains(t, output, "changed on a exited with status 9. Its last output: broken build")
	assert.Contains(t, output, "taken back to the version before")
	assert.Equal(t, state, w.state())
	assert.Equal(t, before["w.kept"], f.pids()["w.kept"])
	eventually(t, "the old version", func() bool { return f.processes()["w.changed"].env["VERSION"] == "1" })
	assert.Equal(t, "ran\n", readFile(t, filepath.Join(f.workDir("a", "w", "job"), "runs")))

	w.file("run", good)
	config("")
	w.requireEmptyPlan()
}

func TestATimeoutTakesTheChangeBack(t *testing.T) {
	f := newFleet(t, "a")
	output := f.workspace().write(node("a", 4), waveform("w", "a", slowSettle, `timeouts = { create = "2s" }`, components(idle("c")))).fails("apply", "-auto-approve")
	assert.Contains(t, output, "The timeout passed while waiting for c on a")
	assert.Empty(t, f.allProcesses())
}

func TestAnUpdateRestartsWhatThePlanShows(t *testing.T) {
	f := newFleet(t, "a", "b")
	w := f.workspace()
	settings := map[string]string{"arg": "3600", "env": "1", "gain": "1", "cores": "1", "order": "1", "node env": "1", "listen": "to", "z on": "Linux"}
	config := func() {
		w.write(node("a", 4, `env = { SITE = "`+settings["node env"]+`" }`), node("b", 4, `os_name = "Other"`), waveform("w", "a b",
			components(
				`x = { command = ["sleep", "`+settings["arg"]+`"], os = "Linux", cpu_cores = `+settings["cores"]+` }`,
				idle("y", `os = "Other"`, `env = { A = "`+settings["env"]+`" }`, "start_order = "+settings["order"]),
				idle("z", `os = "`+settings["z on"]+`"`, `source = "data"`)),
			`connections = { c = { from = "x.out", to = "y.in", listen = "`+settings["listen"]+`" } }`,
			"properties = { z = { gain = "+settings["gain"]+" } }"))
	}
	w.file("data", "1")
	config()
	w.apply()

	for _, edit := range []struct{ setting, value, restarts string }{
		{"arg", "3601", "x"}, {"env", "2", "y"}, {"gain", "2", "z"}, {"file", "2", "z"}, {"cores", "2", ""},
		{"order", "2", ""}, {"node env", "2", "xz"}, {"listen", "from", "xy"}, {"z on", "Other", "z"},
	} {
		before, revisions := f.processes(), w.state()["rh_waveform.w"].Revisions
		settings[edit.setting] = edit.value
		if edit.setting == "file" {
			w.file("data", edit.value)
		}
		config()
		planned, _ := w.save()
		w.applySaved()
		after := f.processes()
		for _, c := range []string{"x", "y", "z"} {
			restarts := strings.Contains(edit.restarts, c)
			assert.Equal(t, restarts, planned["rh_waveform.w"].Revisions[c] != revisions[c], "%s in the plan for %s", c, edit.setting)
			assert.Equal(t, restarts, after["w."+c].pid != before["w."+c].pid, "the process of %s after %s", c, edit.setting)
		}
		assert.Equal(t, after["w.x"].env["RH_PORT_OUT"], after["w.y"].env["RH_PORT_IN"])
	}
}

func TestStartFollowsStartOrderAndStopReversesIt(t *testing.T) {
	f := newFleet(t, "a", "b")
	journal := filepath.Join(f.dir, "journal")
	require.NoError(t, os.WriteFile(journal, nil, 0o600))
	require.NoError(t, os.Chmod(journal, 0o666))
	step := func(name, order string) string {
		return shell(name, fmt.Sprintf(`trap 'sleep 0.2; echo stop %[1]s >> %[2]s; exit' INT; echo start %[1]s >> %[2]s; while :; do sleep 0.1; done`, name, journal),
			"cpu_cores = 1", "start_order = "+order)
	}
	w := f.workspace().write(node("a", 2), node("b", 2),
		waveform("w", "a b", `settle_time = "1s"`, components(step("a", "10"), step("b", "null"), step("c", "2"))))
	w.apply()
	w.destroy()
	assert.Equal(t, "start c\nstart a\nstart b\nstop b\nstop a\nstop c\n", readFile(t, journal))
}

func TestNotStartedStagesAndReserves(t *testing.T) {
	f := newFleet(t, "a")
	w := f.workspace()
	w.file("run", "#!/bin/sh\necho ran >> runs\nexec sleep 3600\n")
	apply := func(started bool) {
		w.write(node("a", 4), waveform("w", "a", fmt.Sprint("started = ", started),
			components(`c = { source = "run", command = ["./run"], cpu_cores = 2 }`))).apply()
		w.requireEmptyPlan()
	}
	dir := f.workDir("a", "w", "c")
	for range 2 {
		apply(false)
		assert.Equal(t, "stopped", w.state()["rh_waveform.w"].Status)
		assert.Empty(t, f.allProcesses())
		assert.FileExists(t, filepath.Join(dir, "run"))
		assert.Equal(t, map[string]float64{"a": 2}, f.subscribed())
		apply(true)
		assert.Len(t, f.processes(), 1)
	}
	assert.Equal(t, "ran\nran\n", awaitFile(t, filepath.Join(dir, "runs")))
}

func TestDestroyEndsEveryProcess(t *testing.T) {
	f := newFleet(t, "a")
	w := f.workspace().write(node("a", 4), waveform("w", "a", components(
		shell("daemons", "(setsid sleep 3600 &); sleep 3600 & echo > ready; wait"),
		shell("stubborn", "trap '' INT TERM; echo > ready; while :; do sleep 1; done", `stop_timeout = "500ms"`))))
	w.apply()
	awaitFile(t, filepath.Join(f.workDir("a", "w", "daemons"), "ready"))
	awaitFile(t, filepath.Join(f.workDir("a", "w", "stubborn"), "ready"))
	assert.Contains(t, w.destroy(), "did not end stubborn on a within stop_timeout")
	assert.Empty(t, f.allProcesses())
}

func TestRemovingANodeAndRepointingItsWaveformInOneEdit(t *testing.T) {
	onEveryTerraform(t)
	bothWays(t, []string{"a", "b"}, func(t *testing.T, f *fleet, w *workspace) {
		// The lock is held for as long as a copy runs, so an overlap would fail the apply.
		lock := filepath.Join(f.dir, "transmitter")
		require.NoError(t, os.WriteFile(lock, nil, 0o644))
		only := components(shell("c", fmt.Sprintf("exec 9<%s; flock -n 9 || exit 7; trap 'sleep 1; exit' INT; while :; do sleep 0.1; done", lock)))
		w.write(node("a", 4), node("b", 4), waveform("w", "b", only, `settle_time = "500ms"`)).apply()
		output := w.write(node("a", 4), waveform("w", "a", only, `settle_time = "500ms"`)).apply()
		assert.Contains(t, output, "0 added, 1 changed, 1 destroyed")
		assert.Equal(t, map[string]string{"w.c": "a"}, f.whereRunning())
		b := f.status().Nodes[1]
		assert.False(t, b.Admitted || b.Retired)
		w.requireEmptyPlan()
	})
}

func TestReplacementsAndChangesOfAddress(t *testing.T) {
	onEveryTerraform(t)
	bothWays(t, []string{"a"}, func(t *testing.T, f *fleet, w *workspace) {
		// The node is full, so each step works only if the old one's space is counted as free.
		at := func(address, name string) string {
			return strings.Replace(sized(name, "a", 4), `"`+name+`"`, `"`+address+`"`, 1)
		}
		w.write(node("a", 4), at("one", "w")).apply()
		for _, step := range []struct {
			name string
			do   func()
		}{
			{"w", func() { w.must("apply", "-auto-approve", "-replace=rh_waveform.one") }},
			{"w", func() { w.must("taint", "rh_waveform.one"); w.apply() }},
			{"w", func() { w.write(node("a", 4), at("two", "w")).apply() }},
			{"renamed", func() { w.write(node("a", 4), at("two", "renamed")).apply() }},
		} {
			before := f.pids()
			step.do()
			after := f.pids()
			require.Len(t, after, 1)
			require.Contains(t, after, step.name+".c")
			require.NotEqual(t, before, after)
		}

		before := f.pids()
		w.must("apply", "-auto-approve", "-replace=rh_node.a")
		assert.Equal(t, before, f.pids())
		w.requireEmptyPlan()
	})
}

func TestCreateNeverOverwritesAndDeleteGoesByID(t *testing.T) {
	f := newFleet(t, "a")
	f.workspace().write(node("a", 4)).apply()
	first, second := f.workspace().write(sized("w", "", 1)), f.workspace().write(sized("w", "", 2))
	first.apply()
	output := second.fails("apply", "-auto-approve")
	assert.Contains(t, output, "Warning: The name is in use")
	assert.Contains(t, output, "a create never overwrites")

	outdated := first.checkout()
	first.destroy()
	second.apply()
	outdated.must("destroy", "-auto-approve", "-refresh=false")
	assert.Equal(t, map[string]float64{"a": 2}, f.subscribed())

	twin := strings.Replace(sized("w", "", 1), `"w"`, `"twin"`, 1)
	assert.Contains(t, second.write(sized("w", "", 2), twin).fails("plan"), "The name is used twice")

	second.write(sized("w", "", 2), sized("x", "", 1)).apply()
	renamed := strings.Replace(sized("w", "", 1), `"w"`, `"x"`, 1)
	assert.Contains(t, second.write(sized("w", "", 2), renamed).fails("plan"), "The name is used twice")
}
