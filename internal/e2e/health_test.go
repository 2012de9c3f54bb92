package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/testcomponent"
)

func (f *fleet) awaitRestart(name string, before int) {
	f.t.Helper()
	eventually(f.t, "the restart of "+name, func() bool {
		c := f.component(name)
		return c.State == api.StateRunning && c.PID != 0 && c.PID != before
	})
}

func TestReadinessGatesTheRollOutAndTheUnhealthyAreRestarted(t *testing.T) {
	f := newFleet(t, "a")
	// The second fails unless the first was ready before it was launched.
	config := func(first, timing string) string {
		check := `health = { command = ["sh", "-c", "test -e up || { echo not up; exit 7; }"], ` + timing + " }"
		return waveform("w", "a", "settle_time = null", components(
			shell("first", "rm -f up; "+first+"; exec sleep 3600", "start_order = 1", check),
			shell("second", "test -e ../first/up && exec sleep 3600", `health = { command = ["true"] }`, "start_order = 2")))
	}
	const good = "sleep 0.3; touch up"
	w := f.workspace().write(node("a", 4), config(good, `interval = "1h"`))
	w.apply()
	pids := f.pids()
	w.write(node("a", 4), config(good, `interval = "100ms", failures = 2`)).apply()
	assert.Equal(t, pids, f.pids(), "A change of the check restarts nothing.")

	require.NoError(t, os.Remove(filepath.Join(f.workDir("a", "w", "first"), "up")))
	f.awaitRestart("first", pids["w.first"])
	assert.Equal(t, "failed its health check: its command exited with status 7", f.events(api.EventUnhealthy)[0].Cause)
	assert.Equal(t, 1, f.component("first").Restarts)
	w.requireEmptyPlan()

	output := w.write(node("a", 4), config("echo hangs", `start_timeout = "1s"`)).fails("apply", "-auto-approve")
	assert.Contains(t, output, "first on a was not ready within 1s: its command exited with status 7")
	assert.Contains(t, output, "Its health check said: not up")
	assert.FileExists(t, filepath.Join(f.workDir("a", "w", "first"), "up"), "The version before is back.")
}

func TestTheWatchdogOfSystemdNotifyOutlastsTheAgent(t *testing.T) {
	_, err := exec.LookPath("systemd-notify")
	if err != nil {
		t.Skip("This machine has no systemd-notify.")
	}
	f := newFleet(t, "a")
	const script = "rm -f hang; systemd-notify --ready || exit; until test -e hang; do systemd-notify WATCHDOG=1 && touch pinged; sleep 0.1; done; exec sleep 3600"
	f.workspace().write(node("a", 4), waveform("w", "a", components(shell("c", script, `health = { notify = true, interval = "1s" }`)))).apply()
	before, dir := f.component("c"), f.workDir("a", "w", "c")

	f.founder.crashAndRestart()
	require.NoError(t, os.RemoveAll(filepath.Join(dir, "pinged")))
	eventually(t, "a message to the new agent", func() bool { _, err := os.Stat(filepath.Join(dir, "pinged")); return err == nil })
	after := f.component("c")
	after.UptimeSeconds = before.UptimeSeconds
	assert.Equal(t, before, after)

	require.NoError(t, os.WriteFile(filepath.Join(dir, "hang"), nil, 0o644))
	f.awaitRestart("c", before.PID)
	assert.Equal(t, "failed its health check: it has not sent WATCHDOG=1 within 1s", f.component("c").LastExit.Cause)
}

func TestANotifySocketLastsThroughTheAgentsStopAndTheComponents(t *testing.T) {
	_, err := exec.LookPath("python3")
	if err != nil {
		t.Skip("This machine has no python3.")
	}
	f := newFleet(t, "a")
	// It connects only once, and dies if a message is refused.
	const program = `["python3", "-c", <<-END
		import os, socket, time
		s = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
		s.connect("\0" + os.environ["NOTIFY_SOCKET"][1:])
		try:
		    while True:
		        s.send(b"READY=1\nWATCHDOG=1")
		        open("pinged", "w").close()
		        time.sleep(0.02)
		except KeyboardInterrupt:
		    s.send(b"STOPPING=1")
		    open("closed", "w").close()
		END
	]`
	w := f.workspace().write(node("a", 4), waveform("w", "a", components("c = {\ncommand = "+program+"\nhealth = { notify = true }\n}")))
	w.apply()
	before, dir := f.component("c"), f.workDir("a", "w", "c")

	f.founder.stop(syscall.SIGTERM)
	for range 2 { // The second message was surely sent with no agent.
		require.NoError(t, os.RemoveAll(filepath.Join(dir, "pinged")))
		eventually(t, "a message", func() bool { _, err := os.Stat(filepath.Join(dir, "pinged")); return err == nil })
	}
	f.founder.start()
	f.awaitState("c", api.StateRunning)
	assert.Equal(t, before.PID, f.component("c").PID)

	w.write(node("a", 4)).apply()
	assert.FileExists(t, filepath.Join(dir, "closed"))
}

func TestRedhawkComponentsAreCalled(t *testing.T) {
	f := newFleet(t, "a")
	r := f.redhawk()
	const often = ` = { health = { interval = "100ms", timeout = "1s", failures = 2 }, stop_timeout = "1s" }`
	r.write(r.node("a", 4), waveform("w", "a", r.sad("w", []string{"src Proc", "sink Lib 1"}, pairLinked()), components("src"+often, "sink"+often)),
		`data "rh_waveform" "w" { name = rh_waveform.w.name }`)
	call := func(component, operation string) {
		var reference string
		r.output(`data.rh_waveform.w.components["`+component+`"].ior`, &reference)
		output, err := exec.Command(testcomponent.Build(t), "CALL", operation, "ON", reference).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}

	call("src", "stop")
	f.awaitState("src", api.StateFaulted)
	assert.Contains(t, r.fails("plan", "-detailed-exitcode"), "was stopped from outside, by a call to stop()")
	r.apply()
	r.awaitFlow("w", "sink")

	pid := f.component("src").PID
	call("src", "releaseObject")
	f.awaitRestart("src", pid)
	assert.True(t, f.component("src").LastExit.Success)
	assert.Len(t, f.events(api.EventExited), 1)

	call("sink", "releaseObject")
	eventually(t, "the library to be loaded again", func() bool { c := f.component("sink"); return c.Restarts == 1 && c.State == api.StateRunning })
	r.awaitFlow("w", "sink")

	pid = f.component("src").PID
	require.NoError(t, syscall.Kill(pid, syscall.SIGSTOP))
	f.awaitRestart("src", pid)
	r.awaitFlow("w", "sink")
}
