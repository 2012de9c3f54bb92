package e2e

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/testetcd"
)

// largeValue is stored inside each record by release 0.1.0, and apart from them by later ones.
var largeValue = strings.Repeat("0123456789", 300)

// earlierFleet runs the programs of an earlier release. Its waveform "steady" has a connection
// between its first and last nodes, and "jobs" has a job that is suspended and one that is queued.
type earlierFleet struct {
	*fleet
	w     *workspace
	nodes []string
	// latencyFile holds the latency of the filer, in milliseconds.
	latencyFile string
}

// newEarlierFleet takes the folder of the programs from RH_EARLIER_RELEASE. With etcd, the
// first two nodes hold the domain.
func newEarlierFleet(t *testing.T, onEtcd bool, nodes ...string) *earlierFleet {
	programs := os.Getenv("RH_EARLIER_RELEASE")
	if programs == "" {
		t.Skip("it needs an earlier release; run make upgrade-test")
	}
	e := &earlierFleet{fleet: newFleet(t), nodes: nodes}
	var etcd *testetcd.Cluster
	if onEtcd {
		etcd = testetcd.Start(t, testetcd.Options{})
	}
	for i, name := range nodes {
		if onEtcd && i < 2 {
			e.holder(name, etcd)
		} else {
			e.prepare(name)
		}
		e.agents[name].program = filepath.Join(programs, "rh-agent")
		e.agents[name].start()
	}
	e.w, e.latencyFile = e.workspace(), filepath.Join(e.strangers().dir, "latency")
	e.w.file("terraformrc", fmt.Sprintf("provider_installation {\n dev_overrides { %q = %q }\n}\n", "terraform.local/local/rh", programs))
	e.w.env = append(e.w.env, "TF_CLI_CONFIG_FILE="+filepath.Join(e.w.dir, "terraformrc"))

	e.setLatency(1)
	e.configure().apply()
	e.awaitState("victim", api.StateRunning)
	e.setLatency(100)
	e.awaitStopped("jobs.victim")
	return e
}

func (e *earlierFleet) setLatency(milliseconds int) {
	require.NoError(e.t, os.WriteFile(e.latencyFile, fmt.Append(nil, milliseconds), 0o644))
}

func onNode(name string) string { return fmt.Sprintf("node_labels = { name = %q }", name) }

func (e *earlierFleet) configure(blocks ...string) *workspace {
	for _, name := range e.nodes {
		blocks = append(blocks, node(name, 4, fmt.Sprintf("labels = { name = %q }", name)))
	}
	all, last := strings.Join(e.nodes, " "), e.nodes[len(e.nodes)-1]
	large, licensed := fmt.Sprintf("env = { LARGE = %q }", largeValue), "licenses = { (rh_license.one.name) = 1 }"
	e.w.file("app/taps", "1 2 3\n")
	return e.w.write(append(blocks, fmt.Sprintf(`resource "rh_filer" "fs" {
			name            = "fs"
			latency_command = ["cat", %q]
			min_jobs        = 1
			period          = "500ms"
			preempt         = true
		}
		resource "rh_license" "one" {
			name  = "one"
			total = 1
		}`, e.latencyFile),
		waveform("steady", all, `connections = { c = { from = "sender.out", to = "receiver.in" } }`,
			components(idle("sender", onNode(e.nodes[0]), `source = "app"`), idle("receiver", onNode(last), large))),
		waveform("jobs", last, components(
			idle("live", "filers = [rh_filer.fs.name]", "throttle = false"), idle("victim", "filers = [rh_filer.fs.name]", large),
			idle("licensed", licensed, "replicas = 2", `restart = "never"`))))...)
}

// rolling is a waveform with a component on each node, which is named after it.
func (e *earlierFleet) rolling(version int) string {
	e.w.file("rolling/version", fmt.Sprintln(version))
	var parts []string
	for i, name := range e.nodes {
		parts = append(parts, shell(name, "echo version $(cat version); exec sleep 3600", onNode(name), `source = "rolling"`,
			fmt.Sprint("start_order = ", i), fmt.Sprintf("env = { VERSION = %d, LARGE = %q }", version, largeValue)))
	}
	return waveform("rolling", strings.Join(e.nodes, " "), `settle_time = "3s"`, components(parts...),
		`connections = { there = { from = "c.out", to = "a.in" }, back = { from = "a.out", to = "b.in" } }`)
}

// pidsOf returns those of the waveform "rolling" in one version.
func (e *earlierFleet) pidsOf(version int) map[string]int {
	pids := map[string]int{}
	for name, p := range e.processes() {
		if p.env["VERSION"] == strconv.Itoa(version) {
			pids[name] = p.pid
		}
	}
	return pids
}

// upgradeDuringRollout replaces an agent once the first process of a new version runs.
func (e *earlierFleet) upgradeDuringRollout(a *agent, version int) {
	var output bytes.Buffer
	apply := e.configure(e.rolling(version)).command("apply", "-auto-approve")
	apply.Stdout, apply.Stderr = &output, &output
	require.NoError(e.t, apply.Start())
	eventually(e.t, "the new version to begin", func() bool { return len(e.pidsOf(version)) > 0 })
	a.stop(syscall.SIGTERM)
	begun := e.pidsOf(version)
	a.program = ""
	a.start()
	err := apply.Wait()
	require.NoError(e.t, err, output.String())
	require.Len(e.t, e.pidsOf(version), len(e.nodes))
	require.Subset(e.t, e.pids(), begun)
	for _, name := range e.nodes {
		// A leader of the earlier release knows no times.
		require.Contains(e.t, e.must("logs", "rolling", name, "--raw"), fmt.Sprint("version ", version))
	}
}

func TestAFleetOfTheEarlierReleaseIsUpgradedOneAgentAtATime(t *testing.T) {
	t.Parallel()
	for store, onEtcd := range map[string]bool{"bbolt": false, "etcd": true} {
		t.Run(store, func(t *testing.T) {
			e := newEarlierFleet(t, onEtcd, "a", "b", "c")
			before := e.pids()
			require.Len(t, before, 5, "all but the queued job")
			e.configure(e.rolling(0)).apply()
			for i, name := range e.nodes {
				e.upgradeDuringRollout(e.agents[name], i+1)
				e.awaitState("victim", api.StateSuspended)
				e.awaitStopped("jobs.victim")
				e.w.requireEmptyPlan()
				require.Subset(t, e.pids(), before)
				require.Len(t, e.pids(), len(before)+len(e.nodes), "the queued job still waits")
			}

			eventually(t, "the domain to be encrypted", func() bool {
				return strings.Contains(e.must("backup", filepath.Join(t.TempDir(), "backup")), "domain.key")
			})
			before = e.pids()
			e.w.env = e.workspace().env // The provider comes last.
			e.w.requireEmptyPlan()
			require.Equal(t, before, e.pids())
			e.requireAllGoesOn()
		})
	}
}

func TestASADOfTheEarlierReleaseHasAnEmptyPlan(t *testing.T) {
	e := newEarlierFleet(t, false, "a")
	r := e.redhawk()
	current := r.env
	r.env = e.w.env
	sad, file := r.sad("w", pair, `<options><option name="AWARE_APPLICATION" value="false"/></options>`), "sdr/dom/waveforms/w.sad.xml"
	r.file(file, strings.Replace(readFile(t, r.dir+"/"+file), "</usagename>", "</usagename><loggingconfig>sca:///w.cfg</loggingconfig>", 1))
	r.file("sdr/dom/w.cfg", "a logging configuration")
	r.write(waveform("w", "", sad, `nodes = ["a"]`)).apply()
	before := e.pids()

	e.founder.program, r.env = "", current
	e.founder.crashAndRestart()
	r.requireEmptyPlan()
	assert.Equal(t, before, e.pids())
}

// requireAllGoesOn checks that the records which the earlier release made are still acted on.
func (e *earlierFleet) requireAllGoesOn() {
	e.setLatency(1)
	e.awaitStopped()
	before := e.processes()
	holder, queued := "jobs.licensed[0]", "jobs.licensed[1]"
	require.Contains(e.t, before, holder)
	require.NoError(e.t, syscall.Kill(before[holder].pid, syscall.SIGKILL))
	require.NoError(e.t, syscall.Kill(before["steady.receiver"].pid, syscall.SIGKILL))
	eventually(e.t, "the queued job to run, and the receiver to restart", func() bool {
		now := e.pids()
		return now[queued] != 0 && now["steady.receiver"] != 0 && now["steady.receiver"] != before["steady.receiver"].pid
	})
	receiver := e.processes()["steady.receiver"]
	assert.Equal(e.t, largeValue, receiver.env["LARGE"])
	assert.Equal(e.t, before["steady.sender"].env["RH_PORT_OUT"], receiver.env["RH_PORT_IN"])
	e.w.destroy()
	assert.Empty(e.t, e.allProcesses())
}

// waveforms returns all that Terraform would read of them.
func (f *fleet) waveforms() map[string]api.Resource {
	all := map[string]api.Resource{}
	for _, w := range f.status().Waveforms {
		resource, err := f.operator().Read(f.t.Context(), api.KindWaveform, w.Name)
		require.NoError(f.t, err)
		all[w.Name] = resource
	}
	return all
}

// showsNoJobSuspended is false while the domain does not answer.
func (f *fleet) showsNoJobSuspended() bool {
	status, err := f.operator().Status(f.t.Context())
	return err == nil && status.Filers[0].Suspended == 0
}

// A record takes the new form when it is next written. So the first start resumes a job, which
// makes the domain and the node each rewrite a record that has a large value.
func TestAFirstStartOnTheEarlierReleasesRecordsMayBeInterruptedAtAnyWrite(t *testing.T) {
	e := newEarlierFleet(t, false, "a")
	a, pids, waveforms := e.founder, e.pids(), e.waveforms()
	a.stop(syscall.SIGKILL)
	a.program = ""
	e.setLatency(1)
	stored := map[string]string{}
	for _, name := range []string{"agent.json", "node.db", "domain/domain.db"} {
		stored[name] = readFile(t, filepath.Join(a.dir, name))
	}

	atEveryWrite(t, func(fault *writeFault) {
		a.stop(syscall.SIGKILL)
		require.NoError(t, os.RemoveAll(a.keyFile()))
		for name, content := range stored {
			require.NoError(t, os.WriteFile(filepath.Join(a.dir, name), []byte(content), 0o600))
		}
		require.NoError(t, syscall.Kill(pids["jobs.victim"], syscall.SIGSTOP))
		e.awaitStopped("jobs.victim")
		a.launchWith(fault.start)
		eventually(t, "the fault, or the job to be resumed", func() bool {
			ended := fault.kills && fault.struck.Load() || strings.Contains(a.log()[a.logStart:], "rh-agent: ")
			return ended || len(e.stopped()) == 0 && e.showsNoJobSuspended()
		})
		a.crashAndRestart()
		e.awaitState("victim", api.StateRunning)
		e.awaitStopped()
		require.Equal(t, pids, e.pids(), "after call %d", fault.at)
		require.Equal(t, waveforms, e.waveforms(), "after call %d", fault.at)
	})
	e.w.env = e.workspace().env
	e.w.requireEmptyPlan()
	e.requireAllGoesOn()
}

func TestARestoreOfAReleasesBackupMayBeInterruptedAtAnyWrite(t *testing.T) {
	f := newFleet(t)
	a := f.prepare("elsewhere") // Under another name it runs none of the components.
	backup := filepath.Join(storedDir, "0.1.0", "domain.backup")
	// A file is named by its checksum.
	restored := func() (files []string, records string) {
		files, _ = filepath.Glob(filepath.Join(a.dir, "domain", "files", strings.Repeat("[0-9a-f]", 64)))
		return files, readRecords(t, filepath.Join(a.dir, "domain", "domain.db"))
	}
	f.must("restore", backup, "--data-dir", a.dir)
	wantFiles, wantRecords := restored()
	require.NotEmpty(t, wantFiles)

	atEveryWrite(t, func(fault *writeFault) {
		require.NoError(t, os.RemoveAll(a.dir))
		first := f.command("restore", backup, "--data-dir", a.dir)
		require.NoError(t, fault.start(first))
		failure := first.Wait()
		if failure != nil {
			// It is refused only if the first had stored everything.
			output, err := f.run("restore", backup, "--data-dir", a.dir)
			require.True(t, err == nil || strings.Contains(output, "already holds a domain"), output)
		}
		files, records := restored()
		require.Equal(t, wantFiles, files, "after call %d", fault.at)
		require.Equal(t, wantRecords, records, "after call %d", fault.at)
	})
	a.start()
	assert.Equal(t, []string{"w"}, slices.Collect(maps.Keys(f.waveforms())))
}

// readRecords returns all that a store holds, as text.
func readRecords(t *testing.T, path string) string {
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{ReadOnly: true})
	require.NoError(t, err)
	defer db.Close()
	var text strings.Builder
	require.NoError(t, db.View(func(tx *bbolt.Tx) error {
		return tx.ForEach(func(table []byte, bucket *bbolt.Bucket) error {
			return bucket.ForEach(func(key, value []byte) error {
				_, err := fmt.Fprintf(&text, "%s %q %q\n", table, key, value)
				return err
			})
		})
	}))
	return text.String()
}
