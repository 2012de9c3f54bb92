package e2e

import (
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARecordingSurvivesUpdateAndDestroy(t *testing.T) {
	f := newFleet(t, "a", "b")
	w := f.workspace()
	w.file("recorder/data/old.cfg", "old\n")
	w.file("recorder/run", "#!/bin/sh\necho mine > notes\necho take one > \"$HOME/data/take.wav\"\nexec sleep 3600\n")
	w.write(node("b", 4), waveform("w", "b", components(`c = { source = "${path.module}/recorder", command = ["./run"] }`, idle("silent")))).apply()
	dir := f.workDir("b", "w", "c")
	recording := filepath.Join(dir, "data", "take.wav")
	assert.Equal(t, "take one\n", awaitFile(t, recording))
	shipped, err := os.Stat(filepath.Join(dir, "data", "old.cfg"))
	require.NoError(t, err)
	assert.Zero(t, shipped.Mode()&0o222, "a shipped file is read-only")

	require.NoError(t, os.RemoveAll(filepath.Join(w.dir, "recorder")))
	w.file("recorder/run", "#!/bin/sh\nexec sleep 3600\n")
	w.file("recorder/notes", "shipped\n")
	w.apply()
	assert.Equal(t, "take one\n", readFile(t, recording))
	assert.NoFileExists(t, filepath.Join(dir, "data", "old.cfg"))
	assert.Equal(t, "shipped\n", readFile(t, filepath.Join(dir, "notes")))
	assert.Equal(t, "mine\n", readFile(t, filepath.Join(dir, "notes.kept-1")))

	assert.Contains(t, w.destroy(), "c on b: "+dir)
	assert.Equal(t, "take one\n", readFile(t, recording))
	assert.NoFileExists(t, filepath.Join(dir, "run"))
	assert.NoDirExists(t, f.workDir("b", "w", "silent"))
}

func TestOnlyTheContentOfFilesCounts(t *testing.T) {
	w := newFleet(t, "a").workspace()
	w.file("app/main.py", "print(1)\n")
	w.write(node("a", 4), waveform("w", "a", components(idle("c", `source = abspath("${path.module}/app")`)))).apply()

	fresh := w.checkout()
	fresh.file("app/__pycache__/main.cpython-311.pyc", "compiled")
	fresh.requireEmptyPlan()

	fresh.file("app/main.py", "print(2)\n")
	assert.Regexp(t, `~ source_hashes = \{ ~ "c" = "\w+" -> "\w+"`, fresh.apply())
}

func TestApplyRefusesFilesThatDifferFromThePlan(t *testing.T) {
	onEveryTerraform(t)
	bothWays(t, []string{"a"}, func(t *testing.T, f *fleet, w *workspace) {
		w.file("app", "reviewed")
		w.write(node("a", 4), waveform("w", "a", components(idle("c", `source = "app"`)))).save()
		w.file("app", "not reviewed")
		assert.Regexp(t, "files of c (differ from those in the plan|have changed since a plan)", w.fails("apply", "saved.tfplan"))
		assert.Empty(t, f.allProcesses())
		w.apply()
		assert.Equal(t, "not reviewed", readFile(t, filepath.Join(f.workDir("a", "w", "c"), "app")))
	})
}

func TestAnOversizedSourceIsRefusedAtPlan(t *testing.T) {
	w := newFleet(t, "a").workspace()
	w.file("capture", "")
	require.NoError(t, os.Truncate(filepath.Join(w.dir, "capture"), 1<<40))
	output := w.write(node("a", 4), waveform("w", "a", components(idle("c", `source = "capture"`)))).fails("plan")
	assert.Contains(t, output, "larger than the limit of 2 GiB")
}

func TestWhatAComponentIsGiven(t *testing.T) {
	f := newFleet(t, "a", "b")
	const text = "$(touch pwned); `id` $HOME \"quoted\" $(RH_NODE) é"
	w := f.workspace()
	w.file("args", "#!/bin/sh\nprintf '%s\\n' \"$@\" > given\nexec sleep 3600\n")
	w.write(node("a", 4, `env = { SITE = "north", BAND = "node" }`), node("b", 4, `os_name = "Other"`), waveform("w", "a b",
		components(
			idle("tee", `os = "Linux"`, `env = { BAND = "own" }`),
			idle("near", `os = "Linux"`),
			`far = { os = "Other", source = "args", command = ["./args", "tcp://$(RH_PORT_IN)", "$(RH_PROP_CALL_SIGN)", "$$(RH_NODE)", "$(HOME) *"] }`),
		`connections = {
			a = { from = "tee.iq-out", to = "far.in" }
			b = { from = "tee.iq-out", to = "near.in" }
		}`,
		fmt.Sprintf(`properties = { far = { "call.sign" = %q }, tee = { hz = 101.1e6, on = true } }`, text),
	)).apply()

	tee := f.processes()["w.tee"].env
	assert.Equal(t, strings.Fields("BAND HOME LOGNAME PATH RH_COMPONENT RH_INSTANCE RH_NODE RH_PORT_IQ_OUT_0 RH_PORT_IQ_OUT_1 RH_PROP_HZ RH_PROP_ON RH_WAVEFORM RH_WORK_DIR SITE USER"),
		slices.Sorted(maps.Keys(tee)))
	assert.Subset(t, tee, map[string]string{"BAND": "own", "SITE": "north", "RH_PROP_HZ": "101100000", "RH_PROP_ON": "true", "HOME": f.workDir("a", "w", "tee")})

	far, _, _ := net.SplitHostPort(f.agents["b"].address)
	assert.Regexp(t, "^"+far+`:2\d{4}$`, tee["RH_PORT_IQ_OUT_0"], "the receiving end's node listens")
	assert.Regexp(t, `^127\.0\.0\.1:2\d{4}$`, tee["RH_PORT_IQ_OUT_1"], "a connection within a node stays on loopback")
	assert.Equal(t, tee["RH_PORT_IQ_OUT_1"], f.processes()["w.near"].env["RH_PORT_IN"])
	assert.Equal(t, "tcp://"+tee["RH_PORT_IQ_OUT_0"]+"\n"+text+"\n$(RH_NODE)\n$(HOME) *\n", awaitFile(t, filepath.Join(f.workDir("b", "w", "far"), "given")))
}

func TestAPortInUseIsPassedOver(t *testing.T) {
	f := newFleet(t)
	stranger, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer stranger.Close()
	taken := stranger.Addr().(*net.TCPAddr).Port
	f.add("a", "--port-range", fmt.Sprintf("%d-%d", taken, taken+50))

	f.workspace().write(node("a", 4), waveform("w", "a", components(idle("x"), idle("y")), `connections = { c = { from = "x.out", to = "y.in" } }`)).apply()
	address := f.processes()["w.y"].env["RH_PORT_IN"]
	assert.Equal(t, address, f.processes()["w.x"].env["RH_PORT_OUT"])
	port, err := strconv.Atoi(strings.TrimPrefix(address, "127.0.0.1:"))
	require.NoError(t, err)
	assert.True(t, taken < port && port <= taken+50, port)
}
