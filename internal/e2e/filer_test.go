package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/slowfs"
)

// stopped returns the names of the components with a process that the kernel has stopped.
func (f *fleet) stopped() []string {
	var names []string
	for _, p := range f.allProcesses() {
		proc, _ := procfs.NewProc(p.pid)
		if stat, _ := proc.Stat(); stat.State == "T" {
			names = append(names, p.name)
		}
	}
	slices.Sort(names)
	return names
}

func (f *fleet) awaitStopped(names ...string) {
	f.t.Helper()
	eventually(f.t, fmt.Sprint("the stopped processes to be ", names), func() bool { return slices.Equal(f.stopped(), names) })
}

func (f *fleet) awaitFiler(what string, condition func(api.FilerStatus) bool) {
	f.t.Helper()
	eventually(f.t, what, func() bool { return condition(f.status().Filers[0]) })
}

func TestWritersOnASlowFileSystemPassThroughAllStates(t *testing.T) {
	f := newFleet(t)
	f.add("a", "-v", "-v")
	f.add("b")
	backing, mount := f.strangers().dir, filepath.Join(f.dir, "mnt")
	require.NoError(t, os.Mkdir(mount, 0o755))
	// Latencies far above this machine's own noise.
	fs, err := slowfs.Mount(backing, mount, slowfs.Options{Base: time.Millisecond, Slope: 10 * time.Millisecond})
	if err != nil {
		t.Skip("cannot mount FUSE here:", err)
	}
	t.Cleanup(func() { assert.NoError(t, fs.Unmount()) })
	require.NoError(t, build("0", "./examples/filer/cmd/writer"))
	const writers, records = 16, "60"

	filer := fmt.Sprintf(`resource "rh_filer" "fs" {
		name     = "fs"
		path     = %q
		limits   = [30, 60, 120]
		min_jobs = 2
		period   = "1s"
		preempt  = true
	}`, mount)
	w := f.workspace().write(node("a", 4), node("b", 4), filer)
	w.apply()
	f.awaitFiler("S1", func(s api.FilerStatus) bool { return s.State == api.FilerOpenLoop })
	output := w.write(node("a", 4), node("b", 4), filer, sized("bystander", "a", 0), waveform("w", "a b", `strategy = "spread"`, components(fmt.Sprintf(
		`c = { source = %q, command = ["./writer", "--records", %q, "%s/$(RH_REPLICA_INDEX).out"], replicas = %d, restart = "never", cpu_cores = 0.1, filers = [rh_filer.fs.name] }`,
		filepath.Join(binDir, "writer"), records, mount, writers)))).apply()
	assert.Regexp(t, `\d+ of its jobs wait`, output)

	f.awaitFiler("a ramp", func(s api.FilerStatus) bool { return s.State != api.FilerOpenLoop && s.Running > 4 })
	fs.SetOutsideLoad(5)
	f.awaitFiler("S3", func(s api.FilerStatus) bool { return s.State != api.FilerSteady })
	fs.SetOutsideLoad(15)
	eventually(t, "a stopped writer", func() bool { return len(f.stopped()) > 0 })
	assert.NotContains(t, f.stopped(), "bystander.c")
	w.requireEmptyPlan()
	assert.Regexp(t, `Filer:fs +S4-Preemption +[\d.]+ ms`, f.must("status"))

	fs.SetOutsideLoad(0)
	f.awaitStopped()
	f.awaitFiler("the queue to empty", func(s api.FilerStatus) bool { return s.Queued == 0 })
	f.awaitFiler("all to finish", func(s api.FilerStatus) bool { return s.Running+s.Suspended == 0 })
	files, _ := filepath.Glob(backing + "/*.out")
	require.Len(t, files, writers)
	verdict, err := exec.Command(filepath.Join(binDir, "writer"), append([]string{"--records", records, "--verify"}, files...)...).CombinedOutput()
	require.NoError(t, err, string(verdict))

	states := map[api.FilerState]bool{}
	for _, event := range f.events(api.EventFilerState) {
		states[event.FilerState] = true
	}
	assert.Len(t, states, 4)
	assert.Len(t, f.events(api.EventResumed), len(f.events(api.EventPreempted)))
	assert.Contains(t, f.founder.log(), `msg="filer cycle"`)

	fs.SetHung(true)
	f.awaitFiler("the hang to count", func(s api.FilerStatus) bool { return s.State == api.FilerPreemption })
	var state string
	f.workspace().write(`data "rh_filer" "fs" { name = "fs" }`).output("data.rh_filer.fs.state", &state)
	assert.Equal(t, "S4-Preemption", state)
	assert.LessOrEqual(t, fs.Stuck(), 2, "one probe for each node")
	f.agents["b"].stop(syscall.SIGTERM)
}

// dialledFiler has the latency that the test writes to a file, and two jobs on b, of which
// victim is the one to be suspended.
type dialledFiler struct {
	*fleet
	*workspace
	dir string
}

func newDialledFiler(t *testing.T) dialledFiler {
	f := newFleet(t).addImpatient("a", "b")
	d := dialledFiler{f, f.workspace(), f.strangers().dir}
	d.dial(1)
	return d
}

func (d dialledFiler) dial(milliseconds int) {
	require.NoError(d.fleet.t, os.WriteFile(d.dir+"/latency", fmt.Append(nil, milliseconds), 0o644))
}

func (d dialledFiler) configure(victim string, more ...string) *workspace {
	const tree = "sleep 3600 & exec sleep 3601"
	return d.write(append(more, node("a", 4), node("b", 4), fmt.Sprintf(`resource "rh_filer" "fs" {
		name            = "fs"
		latency_command = ["cat", "%s/latency"]
		min_jobs        = 1
		period          = "500ms"
		preempt         = true
	}`, d.dir), waveform("w", "b", components(
		idle("live", "filers = [rh_filer.fs.name]", "throttle = false"), shell("victim", tree, "filers = [rh_filer.fs.name]", victim))))...)
}

func (d dialledFiler) suspend() {
	d.dial(1)
	d.awaitState("victim", api.StateRunning)
	d.dial(100)
	d.awaitStopped("w.victim", "w.victim")
}

func TestNoJobStaysFrozenByAccident(t *testing.T) {
	d := newDialledFiler(t)
	d.configure("").apply()
	d.suspend()
	pids := d.pids()

	d.agents["b"].crashAndRestart()
	d.founder.crashAndRestart()
	d.awaitState("victim", api.StateSuspended)
	d.requireEmptyPlan()
	d.dial(1)
	d.awaitStopped()

	d.suspend()
	d.agents["b"].stop(syscall.SIGTERM)
	d.awaitStopped()
	d.agents["b"].start()

	d.suspend()
	d.founder.stop(syscall.SIGKILL)
	d.awaitStopped()
	d.founder.start()
	assert.Equal(t, pids, d.pids())

	d.suspend()
	d.destroy()
	assert.Empty(t, d.allProcesses())
}

func TestALicenceServerIsToldAndALentLicenceKeepsAJobFrozen(t *testing.T) {
	d := newDialledFiler(t)
	tell := func(verb string) string {
		return fmt.Sprintf(`["sh", "-c", "echo %s $RH_LICENSE_COUNT $RH_LICENSE $RH_COMPONENT >>%s/told"]`, verb, d.dir)
	}
	acquireWith := func(command string) {
		d.configure("licenses = { (rh_license.cad.name) = 2 }", fmt.Sprintf(`resource "rh_license" "cad" {
			name            = "cad"
			total           = 2
			release_command = %s
			acquire_command = %s
		}`, tell("release"), command)).apply()
	}
	acquireWith(`["false"]`)
	d.suspend()
	eventually(t, "the licences to be back", func() bool { return d.status().Licenses[0].Used == 0 })

	d.agents["b"].stop(syscall.SIGTERM)
	assert.Len(t, d.stopped(), 2)
	d.agents["b"].start()
	d.dial(1)
	eventually(t, "the refusal to show", func() bool {
		return strings.Contains(d.component("victim").Cause, "acquire_command of licence cad failed")
	})
	assert.Len(t, d.stopped(), 2)

	acquireWith(tell("acquire"))
	d.awaitStopped()
	assert.Equal(t, "release 2 cad victim\nacquire 2 cad victim\n", readFile(t, d.dir+"/told"))
}

func TestFilersAreCheckedAtValidateAndChangeInPlace(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a")
	w := f.workspace()
	filer := func(attributes string) string {
		return `resource "rh_filer" "fs" {` + "\n" + `name = "fs"` + "\n" + `path = "/no/such/mount"` + "\n" + attributes + "\n}"
	}
	assert.Contains(t, w.write(filer("limits = [0.5, 10, 18]")).fails("validate"), "L1 is 0.5")
	assert.Contains(t, w.write(filer("limits = [5, 5, 18]")).fails("validate"), "must be larger")
	w.write(node("a", 1), filer(`period = "1s"`)).apply()
	f.awaitFiler("word of the path", func(s api.FilerStatus) bool { return s.Problem == "no node has its path" && s.LatencyMS == nil })
	assert.Contains(t, w.write(node("a", 1), filer("limits = [1, 2, 3]\nenabled = false\nmin_jobs = 3")).apply(), "0 added, 1 changed, 0 destroyed")
	w.requireEmptyPlan()

	other := f.workspace().write(importing("rh_filer.fs", "fs"))
	other.generate()
	assert.Contains(t, other.apply(), "1 imported, 0 added, 0 changed")
}
