package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/testchain"
)

func TestAChainTakesBackAHungReleaseAndOneThatCrashesLate(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is not installed")
	}
	f := newFleet(t, "a", "b", "c")
	w := f.workspace()
	w.file("stage.py", testchain.Script)
	release := func(version, relayEnv, relayHealth, update string) *workspace {
		stage := func(name, node string, order int, env, health string) string {
			return fmt.Sprintf(`%s = { source = "stage.py", command = ["python3", "stage.py"], node_labels = { at = %q }, start_order = %d, env = { VERSION = %q, %s }, health = { %s } }`,
				name, node, order, version, env, health)
		}
		return w.write(node("a", 4, `labels = { at = "a" }`), node("b", 4, `labels = { at = "b" }`), node("c", 4, `labels = { at = "c" }`), waveform("w", "a b c", update,
			`connections = { raw = { from = "source.out", to = "relay.in" }, relayed = { from = "relay.out", to = "sink.in" } }`,
			components(stage("source", "a", 3, "", `command = ["true"]`), stage("relay", "b", 2, relayEnv, `tcp = "in", `+relayHealth), stage("sink", "c", 1, "", `tcp = "in"`))))
	}
	// awaitRecords waits for a new record that has passed three stages of one version, and returns all so far.
	awaitRecords := func(version string) (records []testchain.Record) {
		before, _ := testchain.Read(f.workDir("c", "w", "sink"))
		eventually(t, "a record of version "+version, func() bool {
			records, _ = testchain.Read(f.workDir("c", "w", "sink"))
			return len(records) > len(before) && records[len(records)-1].Versions == version+"/"+version+"/"+version
		})
		return records
	}
	release("1", "", "", "").apply()
	awaitRecords("1")

	output := release("2", `HANGS = "yes"`, `start_timeout = "1s"`, "").fails("apply", "-auto-approve")
	assert.Contains(t, output, "relay on b was not ready within 1s")
	assert.Contains(t, output, "taken back to the version before.")
	awaitRecords("1")

	output = release("3", `CRASHES_AFTER = "2"`, "", `update = { watch = "1h" }`).fails("apply", "-auto-approve")
	assert.Contains(t, output, "relay on b exited with status 3")
	assert.Contains(t, output, "taken back to the version before.")
	awaitRecords("1")

	release("4", "", "", `update = { watch = "500ms" }`).apply()
	assert.IsNonDecreasing(t, numbersOf(awaitRecords("4")))
	w.requireEmptyPlan()
}

func numbersOf(records []testchain.Record) (numbers []int64) {
	for _, r := range records {
		numbers = append(numbers, r.Number)
	}
	return numbers
}

// sharedJournal returns a file that every component may append to.
func sharedJournal(f *fleet) string {
	journal := filepath.Join(f.dir, "journal")
	require.NoError(f.t, os.WriteFile(journal, nil, 0o600))
	require.NoError(f.t, os.Chmod(journal, 0o666))
	return journal
}

// serving is a script that writes "up" and "down" to a journal, and the health check that passes in between.
func serving(journal string) (script, health string) {
	return fmt.Sprintf(`trap 'echo down >> %[1]s; exit' INT; echo up >> %[1]s; touch ready.$RH_INSTANCE; sleep 3600 & wait`, journal),
		`health = { command = ["sh", "-c", "test -e ready.$RH_INSTANCE"], interval = "1h" }`
}

// takeJournal empties a journal, and returns the fewest and the most that served, given how many did at first.
func takeJournal(t *testing.T, journal string, count int) (fewest, most int) {
	fewest, most = count, count
	for word := range strings.FieldsSeq(readFile(t, journal)) {
		count += map[string]int{"up": 1, "down": -1}[word]
		fewest, most = min(fewest, count), max(most, count)
	}
	require.NoError(t, os.Truncate(journal, 0))
	return fewest, most
}

func TestSixOfEightReplicasAlwaysServe(t *testing.T) {
	f := newFleet(t, "a")
	w, journal := f.workspace(), sharedJournal(f)
	script, health := serving(journal)
	release := func(prelude string) *workspace {
		return w.write(node("a", 4), waveform("w", "a", components(shell("c", prelude+"; "+script, "replicas = 8", health))))
	}
	assertSixServed := func() {
		t.Helper()
		fewest, most := takeJournal(t, journal, 8)
		assert.Equal(t, []int{6, 8}, []int{fewest, most})
	}
	release("true").apply()
	takeJournal(t, journal, 0)

	const good = "test ! -e refuse || exit 4"
	release(good).apply()
	assertSixServed()

	before := f.pids()
	assert.Contains(t, release("test $RH_REPLICA_INDEX != 4 || exit 3").fails("apply", "-auto-approve"), "c[4] on a exited with status 3")
	assertSixServed()
	after := f.pids()
	for replica := range 8 {
		name := fmt.Sprintf("w.c[%d]", replica)
		assert.Equal(t, replica >= 6, before[name] == after[name], "whether %s was left alone", name)
	}

	assert.Contains(t, f.must("restart", "w"), "Restarted w.")
	assertSixServed()
	assert.NotEqual(t, after["w.c[7]"], f.pids()["w.c[7]"])
	release(good).requireEmptyPlan()

	before = f.pids()
	require.NoError(t, os.WriteFile(filepath.Join(f.workDir("a", "w", "c[1]"), "refuse"), nil, 0o644))
	output, err := f.run("restart", "w", "c")
	require.Error(t, err)
	assert.Contains(t, output, "exited with status 4")
	assert.Equal(t, before["w.c[2]"], f.pids()["w.c[2]"])
}

func TestStartFirstNeverLeavesAGap(t *testing.T) {
	f := newFleet(t, "a")
	w, journal := f.workspace(), sharedJournal(f)
	script, health := serving(journal)
	release := func(version, prelude string) *workspace {
		w.file(version+"/run", prelude+"; "+script)
		w.file(version+"/only-"+version, "")
		return w.write(node("a", 4), waveform("w", "a", "update = { start_first = true }", components(
			fmt.Sprintf("c = {\n source = %q\n command = [\"sh\", \"run\"]\n cpu_cores = 1.5\n %s\n}", version, health))))
	}
	assertFilesOf := func(version string) {
		t.Helper()
		dir := f.workDir("a", "w", "c")
		shipped, _ := filepath.Glob(filepath.Join(dir, "only-*"))
		assert.Equal(t, []string{filepath.Join(dir, "only-"+version)}, shipped)
		assert.Equal(t, readFile(t, filepath.Join(w.dir, version, "run")), readFile(t, filepath.Join(dir, "run")))
	}
	release("v1", "true").apply()
	takeJournal(t, journal, 0)

	// The old copy keeps its files for as long as it runs.
	assert.Contains(t, release("v2", "test -e only-v1 || exit 5").apply(), "it also holds: 1.5 cores on a")
	fewest, most := takeJournal(t, journal, 1)
	assert.Equal(t, []int{1, 2}, []int{fewest, most})
	assertFilesOf("v2")

	before := f.pids()
	assert.Contains(t, release("v3", "exit 3").fails("apply", "-auto-approve"), "c on a exited with status 3")
	assert.Equal(t, before, f.pids())
	assertFilesOf("v2")
}

func TestFailuresNeitherBlockASiblingNorRunAJobAgain(t *testing.T) {
	f := newFleet(t, "a", "b")
	w, journal := f.workspace(), sharedJournal(f)
	outage := filepath.Join(f.dir, "outage")
	untilOutage := func(name, restart string) string {
		return shell(name, fmt.Sprintf("echo %s >> %s; while test ! -e %s; do sleep 0.1; done; exit 3", name, journal, outage), "restart = "+restart)
	}
	config := func(version string, drain bool) *workspace {
		return w.write(node("a", 8, fmt.Sprint("drain = ", drain)), node("b", 4), waveform("w", "a b", components(
			untilOutage("job", `"never"`), untilOutage("service", `"always"`), shell("sibling", fmt.Sprintf("echo sibling >> %s; exec sleep %s", journal, version)))))
	}
	launches := func(name string) int { return strings.Count(readFile(t, journal), name+"\n") }
	config("3600", false).apply()
	require.NoError(t, os.WriteFile(outage, nil, 0o644))
	eventually(t, "the job to fail and the service to loop", func() bool {
		parts := f.status().Waveforms[0].Components
		return parts[0].State == api.StateFailed && parts[1].State == api.StateCrashLoop
	})

	assert.Contains(t, config("3601", false).apply(), "Waveform w is degraded after the apply")
	eventually(t, "the sibling's one restart", func() bool { return launches("sibling") == 2 })
	config("3601", true).apply()
	assert.Equal(t, map[string]string{"job": "a", "service": "b", "sibling": "b"}, w.state()["rh_waveform.w"].Placement)
	assert.Equal(t, 1, launches("job"))

	// The service that failed at once on its new node is still restarted there.
	require.NoError(t, os.Remove(outage))
	f.must("restart", "w", "job")
	eventually(t, "all to run", func() bool { return len(f.pids()) == 3 && launches("job") == 2 })
	assert.Equal(t, 3, launches("sibling"))
}
