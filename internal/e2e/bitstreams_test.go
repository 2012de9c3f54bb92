package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

// cards stands for FPGAs. A slot is a file with the content of its bitstream, and programming one fails while the
// file SLOT.refuses has the same content.
type cards struct {
	t   *testing.T
	dir string
}

// node has slots that each take one replica. The command copies the file that it is given.
func (c cards) node(name, slots, accelerator, file string, more ...string) string {
	return node(name, 4, fmt.Sprintf(`resource_providers = { for slot in %s : slot => { accelerators = { %s = {
		inventories = { FFT = { total = 1 } }
		command     = ["sh", "-c", "! cmp -s $0 %s/$RH_SLOT.refuses && cat $0 >%[3]s/$RH_SLOT", %q]
		%s
	} } } }`, slots, accelerator, c.dir, file, append(more, "")[0]))
}

func (c cards) write(name, content string) string {
	path := filepath.Join(c.dir, name)
	require.NoError(c.t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func (c cards) contents() []string {
	return []string{readFile(c.t, c.dir+"/first"), readFile(c.t, c.dir+"/second")}
}

func TestAChangedBitstreamReachesAllReplicasOrNone(t *testing.T) {
	f := newFleet(t, "a")
	c := cards{t, f.strangers().dir}
	w := f.workspace()
	config := func(accelerator, file string) *workspace {
		return w.write(c.node("a", `["first", "second"]`, accelerator, file), holder("w", "a", "FFT = 1", "replicas = 2"), waveform("other", "a", components(idle("c"))))
	}
	config("fft", c.write("fft.gbs", "old")).apply()
	bystander := f.pids()["other.c"]

	c.write("second.refuses", "new")
	output := config("fft", c.write("fft-v2.gbs", "new")).fails("apply", "-auto-approve")
	assert.Contains(t, output, "all go back: w/c[0] on a w/c[1] on a")
	assert.Contains(t, output, "programming second with fft: exit status 1")
	assert.Equal(t, []string{"old", "old"}, c.contents())
	config("fft", c.dir+"/fft.gbs").requireEmptyPlan()

	c.write("second.refuses", "")
	before := f.pids()
	config("fft", c.dir+"/fft-v2.gbs").apply()
	w.requireEmptyPlan()
	assert.Equal(t, []string{"new", "new"}, c.contents())
	assert.NotContains(t, []int{0, before["w.c[0]"]}, f.pids()["w.c[0]"])
	assert.NotContains(t, []int{0, before["w.c[1]"]}, f.pids()["w.c[1]"])

	config("fft2", c.write("fft-v3.gbs", "renamed")).apply()
	w.requireEmptyPlan()
	assert.Equal(t, []string{"renamed", "renamed"}, c.contents())
	assert.True(t, strings.HasSuffix(f.processes()["w.c[1]"].env["RH_RESOURCE_FFT_PROVIDER"], " fft2"))
	assert.Equal(t, bystander, f.pids()["other.c"])
}

func TestAShippedBitstreamChangesOnAllNodesTogether(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "a", "b")
	c := cards{t, f.strangers().dir}
	source := fmt.Sprintf("source = %q", c.write("fft.gbs", "old"))
	w := f.workspace().write(c.node("a", `["first"]`, "fft", "fft.gbs", source), c.node("b", `["second"]`, "fft", "fft.gbs", source), holder("w", "a b", "FFT = 1", "replicas = 2"))
	w.apply()
	require.Equal(t, []string{"old", "old"}, c.contents())

	c.write("fft.gbs", "new")
	c.write("second.refuses", "new")
	assert.Contains(t, w.fails("apply", "-auto-approve"), "programming second with fft")
	assert.Equal(t, []string{"old", "old"}, c.contents())

	c.write("second.refuses", "")
	w.apply()
	w.requireEmptyPlan()
	assert.Equal(t, []string{"new", "new"}, c.contents())
}

func TestAReprogrammingOutlastsTerraformAndTheAgent(t *testing.T) {
	f := newFleet(t, "a")
	s := f.strangers()
	w := f.workspace()
	config := func(script string) *workspace {
		return w.write(node("a", 4, fmt.Sprintf(`resource_providers = { slot = { accelerators = {
			fft = { inventories = { FFT = { total = 2 } }, command = ["sh", "-c", "cd %s; %s"] }
		} } }`, s.dir, script)), holder("one", "a", "FFT = 1"), holder("two", "a", "FFT = 1"))
	}
	config("echo old >>journal").apply()

	applying := config("test -e second || { touch second; sh -c 'sleep 7002; :'; }; echo new >>journal").command("apply", "-auto-approve", "-lock=false")
	require.NoError(t, applying.Start())
	s.await("sleep 7002", 0)
	assert.Empty(t, f.allProcesses(), "both waveforms have stopped before the slot is programmed")
	require.NoError(t, applying.Process.Kill())
	require.Error(t, applying.Wait())
	f.founder.crashAndRestart()
	eventually(t, "the end of the roll-outs", func() bool {
		return !slices.ContainsFunc(f.status().Waveforms, func(w api.WaveformSummary) bool { return w.Rollout != "" })
	})
	w.requireEmptyPlan()
	assert.Equal(t, "old\nnew\n", readFile(t, s.dir+"/journal"))
	assert.Len(t, f.pids(), 2)
}

func TestAComponentOpensOnlyItsOwnDevices(t *testing.T) {
	f := newFleet(t, "a")
	c := cards{t, f.strangers().dir}
	c.write("vf0", "0")
	c.write("vf1", "1")
	c.write("undeclared", "u")
	require.NoError(t, os.Symlink("vf1", c.dir+"/link"))
	reader := waveform("w", "a", fmt.Sprintf(`components = { c = {
		command   = ["sh", "-c", "cd %s; while :; do cat vf0 vf1 vf2 undeclared >next; cp next $(test -e first && echo latest || echo first); sleep 0.05; done"]
		resources = { VF = 1 }
	} }`, c.dir))
	f.workspace().write(node("a", 4, fmt.Sprintf(`resource_providers = {
		card = { inventories = { VF = { total = 3, devices = [for name in ["vf0", "link", "vf2"] : "%s/${name}"] } } }
	}`, c.dir)), reader).apply()
	if gaps := strings.Join(f.status().Nodes[0].IsolationGaps, " "); strings.Contains(gaps, "can read") {
		t.Skip("on this machine, components ", gaps)
	}
	reads := func(file, want string) func() bool {
		return func() bool { text, _ := os.ReadFile(filepath.Join(c.dir, file)); return string(text) == want }
	}
	eventually(t, "the first reading", reads("first", "0u"))

	// One is plugged in, and another is plugged in again. The undeclared file changes last, to date the reading.
	c.write("vf2", "2")
	require.NoError(t, os.Rename(c.write("new", "1"), c.dir+"/vf1"))
	c.write("undeclared", "v")
	eventually(t, "the new devices to be hidden", reads("latest", "0v"))
}

func TestTheProvidersThatDiscoverWritesCanBePlanned(t *testing.T) {
	if _, err := os.Stat("/sys/devices/system/node/node0/meminfo"); err != nil {
		t.Skip("this kernel has no NUMA")
	}
	f := newFleet(t, "a")
	w := f.workspace().write(readFile(t, "../../agent/internal/starter/testdata/providers.tf"))
	w.apply()
	w.requireEmptyPlan()
	assert.Contains(t, f.offering("SRIOV_VF"), "0000:18:00.0")
}
