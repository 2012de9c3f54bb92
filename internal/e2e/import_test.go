package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

const frontReservation = `resource "rh_hostcollocation_reservation" "front" {
  name      = "front"
  cpu_cores = 1
  nodes     = [rh_node.a.name]
}`

func TestImportByNameGeneratesAConfigurationThatChangesNothing(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a")
	first := f.workspace()
	first.file("data/taps", "1 2 3")
	first.write(node("a", 4, `labels = { pod = "x" }`), frontReservation, waveform("w", "a",
		components(idle("one", `collocation = "g"`, fmt.Sprintf("source = %q", first.dir+"/data"), `env = { A = "$${b}\n" }`), idle("two", "cpu_cores = 0.1", "start_order = 1")),
		`collocations = { g = { reservation = rh_hostcollocation_reservation.front.name } }`,
		`connections = { c = { from = "one.out", to = "two.in" } }`, `properties = { one = { gain = 0.1, taps = [1, "2"], "a::b" = { on = true } } }`)).apply()
	pids := f.pids()

	var own []string
	for block := range strings.SplitSeq(f.must("discover"), "\n\n") {
		if strings.Contains(block, "of this domain") {
			own = append(own, block)
		}
	}
	w := f.workspace().write(own...)
	w.generate()
	assert.Contains(t, w.apply(), "3 imported, 0 added, 0 changed, 0 destroyed")
	w.requireEmptyPlan()
	assert.Equal(t, pids, f.pids())

	require.NoError(t, syscall.Kill(pids["w.one"], syscall.SIGKILL))
	eventually(t, "the restart", func() bool { now := f.pids()["w.one"]; return now != 0 && now != pids["w.one"] })
	w.destroy()
	assert.Empty(t, f.allProcesses())
}

func TestImportedProcessesAreTakenOver(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a")
	s := f.strangers()
	cpu := allowedCPUs(t, "self")[:1]
	session := s.start(runAs(), "sh", "-c", fmt.Sprintf(`trap 'echo >signalled' INT TERM HUP
		taskset -c %s sleep 7001 >out & sh -c 'sleep 7002; :' '$(RH_NODE)' '' & sleep 7003 & while :; do wait; sleep 1; done`, cpu))
	bound, child, bystander := s.await("sleep 7001", 0), s.await("sleep 7002", 0), s.await("sleep 7003", 0)
	parent := s.await("sh -c sleep 7002", 0)
	w := f.workspace().write(node("a", 4, `env = { SITE = "north" }`))
	w.apply()
	w.file("import.tf", importing("rh_waveform.w", "pid/a/%d,%d", bound, parent))

	generated := w.generate()
	assert.Contains(t, generated, `command = ["sh", "-c", "sleep 7002; :", "$$(RH_NODE)", ""]`)
	assert.Contains(t, generated, fmt.Sprintf("working_dir = %q", s.dir))
	if len(allowedCPUs(t, "self")) > 1 {
		assert.Contains(t, generated, fmt.Sprintf(`affinity = { class = "cpu" value = "%s" }`, cpu))
	}
	_, output := w.save()
	assert.Contains(t, output, "managed = false -> true")
	assert.Contains(t, output, "writes its standard output to "+s.dir+"/out")
	assert.NotContains(t, output, "differs from what runs")
	assert.Empty(t, f.status().Waveforms, "a plan only reads")

	w.applySaved()
	w.requireEmptyPlan()
	f.founder.crashAndRestart()
	name := fmt.Sprint("sleep-", bound)
	assert.Equal(t, []int{bound, parent}, []int{f.component("sleep").PID, f.component("sh").PID})
	eventually(t, "both processes to be measured", func() bool { return strings.Contains(f.must("metrics", name, "--json"), `"processes": 2`) })
	assert.NotContains(t, f.must("discover"), fmt.Sprintf("pid/a/%d\"", bound))

	require.NoError(t, syscall.Kill(bound, syscall.SIGKILL))
	again := s.await("sleep 7001", bound)
	assert.Equal(t, cpu, allowedCPUs(t, again))
	environ := readFile(t, fmt.Sprintf("/proc/%d/environ", again))
	assert.Contains(t, environ, "API_KEY=hunter2-secret\x00")
	assert.Contains(t, environ, "SITE=north\x00")
	f.awaitState("sleep", api.StateRunning)
	w.requireEmptyPlan()
	for _, file := range []string{filepath.Join(w.dir, "terraform.tfstate"), filepath.Join(w.dir, "generated.tf"), filepath.Join(f.founder.dir, "domain", "domain.db")} {
		assert.NotContains(t, readFile(t, file), "hunter2", file)
	}

	assert.Equal(t, []int{child}, s.pids("sleep 7002"))
	w.destroy()
	assert.Equal(t, []int{bystander}, s.pids("sleep 700"))
	assert.NoError(t, syscall.Kill(session, 0))
	assert.NoFileExists(t, filepath.Join(s.dir, "signalled"))
}

func TestAConfigurationOfOnesOwnRestartsJustWhatDiffers(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a")
	s := f.strangers()
	same, changed := s.start(runAs(), "sleep", "7001"), s.start(runAs(), "sleep", "7002")
	w := f.workspace()
	config := func(second string) {
		in := fmt.Sprintf("working_dir = %q", s.dir)
		w.write(node("a", 4), waveform("mine", "a", components(
			`demod = { command = ["sleep", "7001"], cpu_cores = 2, `+in+" }", "sleep_2 = { command = "+second+", "+in+" }")))
	}
	config(`["sleep", "7002"]`)
	id := fmt.Sprintf("pid/a/%d,%d", same, changed)
	w.must("import", "rh_waveform.mine", id)
	assert.Contains(t, w.fails("plan", "-replace=rh_waveform.mine"), "has not been taken over")
	w.must("taint", "rh_waveform.mine")
	assert.Contains(t, w.fails("plan"), "has not been taken over")
	w.must("untaint", "rh_waveform.mine")
	assert.Contains(t, w.destroy(), "only forgotten")
	require.Equal(t, []int{same, changed}, []int{s.await("sleep 7001", 0), s.await("sleep 7002", 0)})

	// A failed update is rolled back to what was found, which stays managed.
	w.must("import", "rh_waveform.mine", id)
	config(`["sh", "-c", "echo $API_KEY; exit 3"]`)
	_, output := w.save()
	assert.NotContains(t, output, "must be replaced")
	assert.Contains(t, output, fmt.Sprintf("sleep_2 (pid %d on a) would restart, for a change of command", changed))
	assert.NotRegexp(t, `demod \(pid \d+ on a\) would`, output)
	output = w.fails("apply", "saved.tfplan")
	assert.Contains(t, output, "exited with status 3. Its last output: $API_KEY")
	s.await("sleep 7002", changed)

	config(`["sleep", "7003"]`)
	assert.Contains(t, w.apply(), "0 added, 1 changed, 0 destroyed")
	w.requireEmptyPlan()
	assert.Equal(t, []int{same, s.await("sleep 7003", 0)}, []int{f.component("demod").PID, f.component("sleep_2").PID})
	assert.GreaterOrEqual(t, f.subscribed()["a"], 2.0)

	output = w.write(node("a", 4), waveform("mine", "a", components(fmt.Sprintf(`renamed = { command = ["sleep", "7001"], working_dir = %q }`, s.dir)))).apply()
	assert.Contains(t, output, "The variables that sleep_2 had")
	assert.Contains(t, readFile(t, fmt.Sprintf("/proc/%d/environ", s.await("sleep 7001", same))), "API_KEY=")
	w.destroy()
	assert.Empty(t, s.pids(""))
}

func TestWhatCannotBeImportedIsRefused(t *testing.T) {
	f := newFleet(t, "a", "b")
	s := f.strangers()
	taken, gone, shell := s.start(runAs(), "sleep", "7001"), s.start(runAs(), "sleep", "7002"), s.start(runAs(), "sh", "-c", "sleep 7003; :")
	base := []string{node("a", 4), node("b", 4), sized("own", "a", 1)}
	w := f.workspace().write(base...)
	w.apply()
	w.write(append(base, importing("rh_waveform.taken", "pid/a/%d", taken))...).generate()
	w.apply()
	require.NoError(t, syscall.Kill(gone, syscall.SIGKILL))

	refusals := map[string]string{
		fmt.Sprint("pid/a/", gone):                                  "is gone",
		fmt.Sprint("pid/a/", f.pids()["own.c"]):                     "is already managed, as c of waveform own",
		fmt.Sprint("pid/a/", taken):                                 "is already managed, as sleep of waveform sleep-",
		fmt.Sprint("pid/b/", taken):                                 "is already managed, as sleep of waveform sleep-",
		fmt.Sprint("pid/b/", f.pids()["own.c"]):                     "is already managed: an agent has started it",
		fmt.Sprint("pid/a/", f.founder.cmd.Process.Pid):             "is the agent itself",
		fmt.Sprint("pid/a/", os.Getpid()):                           "started the agent",
		fmt.Sprintf("pid/a/%d,%d", shell, s.await("sleep 7003", 0)): "is a part of that component",
		fmt.Sprint("pid/c/", shell):                                 `no agent named "c" has joined`,
		"pid/a/1,1":                                                 "lists pid 1 twice", "pid/a/x": `"x" is not a process id`, "proc/a": "is no import id", "redhawk/none": `or a device of a DeviceManager, named "none"`,
	}
	if runAs() != nil {
		refusals[fmt.Sprint("pid/a/", s.start(nil, "sleep", "7004"))] = "belongs to user root, and the agent takes over only processes of nobody"
	}
	before := s.pids("sleep 700")
	other := f.workspace().write(sized("x", "", 1))
	for id, want := range refusals {
		assert.Contains(t, other.fails("import", "rh_waveform.x", id), want, id)
	}
	assert.Equal(t, before, s.pids("sleep 700"))
}

func TestAPidThatChangesAfterThePlanIsRefused(t *testing.T) {
	onEveryTerraform(t)
	for want, change := range map[string]func(strangers, int){
		"is gone":                 func(s strangers, pid int) { require.NoError(s.t, syscall.Kill(pid, syscall.SIGKILL)) },
		"a pid has been recycled": func(s strangers, pid int) { s.recycle(pid, "sleep", "7002") },
	} {
		t.Run(want, func(t *testing.T) {
			f := newFleet(t, "a")
			s := f.strangers()
			stays, changes := s.start(runAs(), "sleep", "7001"), s.start(runAs(), "sleep", "7002")
			w := f.workspace().write(node("a", 4))
			w.apply()
			w.write(node("a", 4), importing("rh_waveform.w", "pid/a/%d,%d", stays, changes)).generate()
			w.save()
			change(s, changes)
			assert.Contains(t, w.fails("apply", "saved.tfplan"), want)
			assert.Empty(t, f.status().Waveforms)
			assert.Equal(t, []int{stays}, s.pids("sleep 7001"))
		})
	}
}

func TestThePlanWarnsOfWhatARestartWouldNotBringBack(t *testing.T) {
	f := newFleet(t, "a")
	s := f.strangers()
	s.start(runAs(), "sh", "-c", `umask 077; while :; do nice -n 7 sleep 7001; done & (sleep 7002; :) & sleep 7003 | cat`)
	looped, piped := s.await("sleep 7001", 0), s.await("sleep 7003", 0)
	proc, err := procfs.NewProc(s.await("sleep 7002", 0))
	require.NoError(t, err)
	child, err := proc.Stat()
	require.NoError(t, err)
	w := f.workspace().write(node("a", 4))
	w.apply()
	w.write(node("a", 4), importing("rh_waveform.w", "pid/a/%d,%d,%d", looped, child.PPID, piped)).generate()
	_, output := w.save()
	for _, want := range []string{"which may start another when it ends", "has a niceness of", "has the umask 0077", "as a daemon is", "has 1 descendants", "whose closing may end pid"} {
		assert.Contains(t, output, want)
	}

	w.file("twice.tf", importing("rh_waveform.x", "pid/a/%d", child.PID)+"\n"+waveform("x", "a", components(`c = { command = ["sleep", "7002"] }`)))
	assert.Contains(t, w.fails("plan"), "Import it once")
}

func TestAnOrphanInTheAdoptedSessionEndsWithItAndAGoneImportCanBeRemoved(t *testing.T) {
	f := newFleet(t, "a")
	s := f.strangers()
	leader, gone := s.start(runAs(), "sh", "-c", "until [ -e go ]; do sleep 0.1; done; (sleep 7001 &); sleep 7002; :"), s.start(runAs(), "sleep", "7003")
	w := f.workspace().write(node("a", 4))
	w.apply()
	w.write(node("a", 4), importing("rh_waveform.w", "pid/a/%d", leader)).generate()
	w.apply()
	require.NoError(t, os.WriteFile(filepath.Join(s.dir, "go"), nil, 0o644))
	s.await("sleep 7001", 0)

	w.write(node("a", 4), sized("gone", "a", 1)).must("import", "rh_waveform.gone", fmt.Sprint("pid/a/", gone))
	require.NoError(t, syscall.Kill(gone, syscall.SIGKILL))
	assert.Contains(t, w.fails("plan"), "is gone")
	w.write(node("a", 4)).destroy()
	assert.Empty(t, s.pids(""))
}

func TestQueryListsWhatCanBeImportedByIdentity(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a")
	w := f.workspace().write()
	w.needs("query")
	s := f.strangers()
	pid := s.start(runAs(), "sleep", "7001")
	f.workspace().write(node("a", 4), frontReservation, sized("own", "a", 1)).apply()

	list := func(kind api.Kind, label, config string) string {
		return fmt.Sprintf("list %q %q {\n provider = rh\n limit = 1000\n %s\n}\n", kind.TypeName(), label, config)
	}
	w.file("all.tfquery.hcl", list(api.KindWaveform, "found", "config { managed = false }"))
	output := w.must("query")
	assert.Contains(t, output, fmt.Sprintf("name=pid/a/%d pid %[1]d on a: sleep 7001", pid))
	assert.NotContains(t, output, "name=own")

	w.file("all.tfquery.hcl", list(api.KindNode, "all", "")+list(api.KindReservation, "all", "")+list(api.KindWaveform, "own", "config { managed = true }"))
	w.must("query", "-generate-config-out=listed.tf")
	assert.Contains(t, w.apply(), "3 imported, 0 added, 0 changed, 0 destroyed")

	w.write(fmt.Sprintf("import {\n to = rh_waveform.w\n identity = { name = \"pid/a/%d\" }\n}", pid)).generate()
	assert.Contains(t, w.apply(), "1 imported, 0 added, 1 changed, 0 destroyed")
	w.requireEmptyPlan()
	assert.Equal(t, pid, f.component("sleep").PID)
}
