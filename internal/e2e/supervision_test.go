package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/prometheus/procfs"

	"terraform-provider-rh/internal/api"
)

func (f *fleet) component(name string) api.ComponentStatus {
	for _, w := range f.status().Waveforms {
		for _, c := range w.Components {
			if c.Name == name {
				return c
			}
		}
	}
	return api.ComponentStatus{}
}

func (f *fleet) awaitState(name string, state api.State) {
	f.t.Helper()
	eventually(f.t, name+" to be "+string(state), func() bool { return f.component(name).State == state })
}

// awaitStartedAgain waits until a REDHAWK component is started in another process than the one that was killed.
func (f *fleet) awaitStartedAgain(name string, killedPID int) {
	f.t.Helper()
	eventually(f.t, "the restart of "+name, func() bool {
		c := f.component(name)
		return c.Started && c.PID != 0 && c.PID != killedPID
	})
}

func TestWhatHasFailedOrWasStoppedIsDriftThatApplyRepairs(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a")
	w := f.workspace().write(node("a", 4), waveform("w", "a",
		components(idle("once", `restart = "never"`), idle("revived"), idle("stopped"), shell("job", "echo ran >> runs"))))
	w.apply()
	f.awaitState("job", api.StateFinished)
	w.requireEmptyPlan()
	before := f.pids()
	require.NoError(t, syscall.Kill(before["w.once"], syscall.SIGKILL))
	require.NoError(t, syscall.Kill(before["w.revived"], syscall.SIGKILL))
	require.NoError(t, syscall.Kill(before["w.stopped"], syscall.SIGSTOP))
	f.awaitState("once", api.StateFailed)
	f.awaitState("stopped", api.StatePaused)
	eventually(t, "the restart", func() bool { c := f.component("revived"); return c.PID != 0 && c.PID != before["w.revived"] })
	revived := f.pids()["w.revived"]

	output := w.apply()
	for _, text := range []string{`status = "degraded" -> (known after apply)`, `"stopped" = "paused" ->`} {
		assert.Contains(t, output, text)
	}
	assert.Regexp(t, "once on a was ended by SIGKILL|stopped on a was stopped from outside", output)
	after := f.pids()
	assert.Len(t, after, 2, "the job that failed is not run again")
	assert.Equal(t, revived, after["w.revived"])
	assert.NotEqual(t, before["w.stopped"], after["w.stopped"])
	assert.Equal(t, "ran\n", readFile(t, filepath.Join(f.workDir("a", "w", "job"), "runs")))
	assert.Equal(t, "degraded", w.state()["rh_waveform.w"].Status)
}

func TestApplyRepairsOnlyWhatItsPlanShowed(t *testing.T) {
	f := newFleet(t, "a")
	config := func(version string) string {
		return waveform("w", "a", components(idle("transmitter", `restart = "never"`), idle("other", "env = { VERSION = "+version+" }")))
	}
	w := f.workspace()
	w.write(node("a", 4), config("1")).apply()
	w.write(node("a", 4), config("2")).save()
	require.NoError(t, syscall.Kill(f.pids()["w.transmitter"], syscall.SIGKILL))
	f.awaitState("transmitter", api.StateFailed)
	w.applySaved()
	assert.Equal(t, map[string]string{"w.other": "a"}, f.whereRunning())
}

func TestRestartsBackOffAndGiveUp(t *testing.T) {
	f := newFleet(t, "a")
	const once = "test -e broken || exec sleep 3600; echo no radio for $KEY; "
	w := f.workspace().write(node("a", 4), waveform("w", "a", components(
		shell("c", once+"exit 4", `env = { KEY = "hunter2" }`, "max_restarts = 2"), shell("loop", once+"exit 0", `restart = "always"`))))
	w.apply()
	for name, pid := range f.pids() {
		require.NoError(t, os.WriteFile(filepath.Join(f.workDir("a", "w", name[2:]), "broken"), nil, 0o644))
		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	}
	f.awaitState("c", api.StateFailed)
	assert.Equal(t, 3, f.component("c").Crashes)
	assert.Equal(t, api.StatusDegraded, f.status().Waveforms[0].Status)
	assert.Len(t, f.events(api.EventGaveUp), 1)
	f.awaitState("loop", api.StateCrashLoop)
	assert.Contains(t, w.must("plan"), "c on a has used up max_restarts = 2, and last exited with status 4. Its last output: no radio for $KEY")
}

func TestLogsAreReadAndFollowedThroughAnyAgent(t *testing.T) {
	f := newFleet(t, "a", "b", "c")
	w := f.workspace().write(node("b", 4), waveform("w", "b", components(
		shell("x", `echo one; printf 'two \033[2J\n' >&2; while ! test -e go; do sleep 0.05; done; echo three; exec sleep 3600`),
		shell("y", "echo other; exec sleep 3600"))))
	w.apply()
	const early = "one\ntwo \uFFFD[2J\n"
	throughC := []string{"logs", "w", "x", "--raw", "--endpoint", f.agents["c"].address}
	stream := f.follow(append(throughC, "-f")...)
	eventually(t, "the first lines", func() bool { return stream() == early })
	assert.Equal(t, early, f.must(throughC...))
	assert.ElementsMatch(t, []string{"x | two \uFFFD[2J\n", "y | other\n"}, slices.Collect(strings.Lines(f.must("logs", "w", "-n", "1", "--raw"))))

	f.agents["b"].crashAndRestart()
	require.NoError(t, os.WriteFile(filepath.Join(f.workDir("b", "w", "x"), "go"), nil, 0o644))
	eventually(t, "the last line", func() bool { return stream() == early+"three\n" })

	w.destroy()
	assert.Equal(t, "other\n", f.must("logs", "w", "y", "--node", "b", "--raw"))
}

func TestAFloodedLogIsCutDown(t *testing.T) {
	f := newFleet(t, "a")
	f.workspace().write(node("a", 4), waveform("w", "a", components(shell("c", "yes 0123456789 | head -n 6000000; echo end; exec sleep 3600")))).apply()
	eventually(t, "the end of the output", func() bool { return f.must("logs", "w", "c", "-n", "1", "--raw") == "end\n" })
	eventually(t, "the log to be within its bound", func() bool {
		var stat syscall.Stat_t
		return syscall.Stat(filepath.Join(f.founder.dir, "logs", "w", "c.log"), &stat) == nil && stat.Blocks*512 <= 17<<20
	})
}

func TestADelegatedCgroupHoldsWhatASessionCannot(t *testing.T) {
	f := newFleet(t)
	dir := newDelegatedCgroup(t)
	handle, err := os.Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { _ = handle.Close() })
	a := f.prepare("a")
	a.attributes = &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: int(handle.Fd())}
	a.start()
	defer a.stop(syscall.SIGTERM)

	w := f.workspace().write(node("a", 4), waveform("w", "a", components(shell("c", "(env -i setsid sleep 3600 &); echo > ready; exec sleep 3600"))))
	w.apply()
	awaitFile(t, filepath.Join(f.workDir("a", "w", "c"), "ready"))
	groups, _ := filepath.Glob(filepath.Join(dir, "rh-*", "cgroup.procs"))
	require.Len(t, groups, 1)
	assert.Len(t, strings.Fields(readFile(t, groups[0])), 2)

	a.crashAndRestart()
	w.destroy()
	assert.Empty(t, f.allProcesses())
	assert.NoFileExists(t, groups[0])
}

// newDelegatedCgroup makes a cgroup v2 below the test's own, marked as systemd would.
func newDelegatedCgroup(t *testing.T) string {
	mounts, err := procfs.GetMounts()
	require.NoError(t, err)
	_, own, _ := strings.Cut(readFile(t, "/proc/self/cgroup"), "0::")
	for _, mount := range mounts {
		if mount.FSType == "cgroup2" {
			if dir, err := os.MkdirTemp(filepath.Join(mount.MountPoint, strings.TrimSpace(own)), "rh-test"); err == nil {
				t.Cleanup(func() { assert.NoError(t, os.Remove(dir)) })
				require.NoError(t, syscall.Setxattr(dir, "user.delegate", []byte("1"), 0))
				return dir
			}
		}
	}
	t.Skip("this user can make no cgroup v2")
	return ""
}
