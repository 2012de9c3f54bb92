package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const examplesDir = "../../examples"

// snippetNeeds names the examples whose resources an example refers to.
var snippetNeeds = map[string][]string{
	"resources/rh_hostcollocation_reservation": {"resources/rh_node"},
	"resources/rh_device":                      {"resources/rh_node"},
	"resources/rh_radio":                       {"resources/rh_node"},
	"resources/rh_waveform":                    {"resources/rh_node", "resources/rh_hostcollocation_reservation"},
}

// configurationsIn returns the configuration files of an example.
func configurationsIn(example string) []string {
	files, _ := filepath.Glob(filepath.Join(examplesDir, example, "*.tf"))
	queries, _ := filepath.Glob(filepath.Join(examplesDir, example, "*.tfquery.hcl"))
	return append(files, queries...)
}

// include copies an example, but not what running it by hand has left there. A snippet of
// the documentation also gets a provider block, and the snippets that it refers to.
func (w *workspace) include(example string) *workspace {
	w.write()
	for _, needed := range snippetNeeds[example] {
		w.include(needed)
	}
	for _, file := range configurationsIn(example) {
		content := readFile(w.t, file)
		if strings.Contains(content, "required_providers") {
			w.file("main.tf", content)
		} else {
			w.file(strings.ReplaceAll(example, "/", "-")+"-"+filepath.Base(file), content)
		}
	}
	entries, err := os.ReadDir(filepath.Join(examplesDir, example))
	require.NoError(w.t, err)
	for _, entry := range entries {
		if name := entry.Name(); entry.Type().IsRegular() && filepath.Ext(name) == "" {
			w.file(name, readFile(w.t, filepath.Join(examplesDir, example, name)))
		}
	}
	return w
}

// enlarge frees an example's node from the test machine's size and load.
func (w *workspace) enlarge(node string, attributes ...string) *workspace {
	w.file("size_override.tf", fmt.Sprintf("resource \"rh_node\" %q {\n cpu_cores = 8\n thresholds = { cpu_idle = -1 }\n %s\n}", node, strings.Join(attributes, "\n")))
	return w
}

func (w *workspace) printed(output string) string {
	w.t.Helper()
	return w.must("output", "-json", output)
}

func TestExamplesAreValid(t *testing.T) {
	onEveryTerraform(t)
	newFleet(t)
	var examples []string
	require.NoError(t, fs.WalkDir(os.DirFS(examplesDir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && configurationsIn(path) != nil {
			examples = append(examples, path)
		}
		return err
	}))
	require.Contains(t, examples, "gnuradio")

	for _, example := range examples {
		t.Run(example, func(t *testing.T) {
			w := (&workspace{t: t, dir: t.TempDir(), provider: keepsToPlan}).include(example)
			var flags []string
			if strings.HasPrefix(example, "list-resources/") {
				w.needs("query")
				flags = append(flags, "-query")
			}
			assert.Contains(t, w.must("validate", flags...), "The configuration is valid")
		})
	}
}

func TestExampleFMReceiverRecordsItsTone(t *testing.T) {
	f := newFleet(t, "red-1", "red-2", "green-1")
	w := f.workspace().include("fm-receiver")
	programs := exec.Command("go", "build", "-o", w.dir+"/bin/", examplesDir+"/fm-receiver/cmd/...")
	programs.Env = append(os.Environ(), "CGO_ENABLED=0")
	output, err := programs.CombinedOutput()
	require.NoError(t, err, string(output))

	w.apply()
	output, err = exec.Command(w.dir+"/bin/tone", "--expect", "1000", filepath.Join(f.workDir("green-1", "fm", "record"), "audio.wav")).CombinedOutput()
	require.NoError(t, err, string(output))
	w.requireEmptyPlan()
}

func TestExampleFPGALeavesACardWhole(t *testing.T) {
	f := newFleet(t, "a")
	log := filepath.Join(f.strangers().dir, "programmed")
	w := f.workspace().include("fpga").enlarge("host", fmt.Sprintf("env = { PROGRAM_LOG = %q }", log))
	w.file("terraform.tfvars", `node = "a"`)
	w.apply()

	assert.Len(t, f.pids(), 3)
	programmed := readFile(t, log)
	assert.Contains(t, programmed, "card0_slot0 now holds")
	assert.Contains(t, programmed, "card0_slot1 now holds")
	assert.NotContains(t, programmed, "card1")
	w.requireEmptyPlan()
}

// Of the resources' snippets only rh_waveform's is left out, as its programs are imaginary.
func TestExampleSnippetsApply(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t, "red-1", "spare")
	w := f.workspace()
	for _, kind := range []string{"rh_hostcollocation_reservation", "rh_filer", "rh_license"} {
		w.include("resources/" + kind)
	}
	others := []string{node("spare", 16), sized("fm", "spare", 1)}
	w.enlarge("red").write(others...).apply()
	assert.Equal(t, "red-1", w.state()["rh_hostcollocation_reservation.front"].Node)

	for _, kind := range []string{"rh_filer", "rh_license", "rh_node", "rh_waveform", "rh_placement"} {
		w.include("data-sources/" + kind)
	}
	assert.Regexp(t, "assertion failed .*room_to_lose_a_node.* front", w.write(others...).apply(), "the reservation has only red-1")
	assert.Equal(t, "5", w.printed("free_cores"))
	assert.Equal(t, "0", w.printed("queued"))
	assert.Contains(t, w.printed("cores"), `"c":`)
}

func TestExampleAdmitsEveryJoinedAgent(t *testing.T) {
	w := newFleet(t, "a", "b").workspace().include("data-sources/rh_nodes")
	w.apply()
	assert.Subset(t, slices.Collect(maps.Keys(w.state())), []string{`rh_node.all["a"]`, `rh_node.all["b"]`})
}
