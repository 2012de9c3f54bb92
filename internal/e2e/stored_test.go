package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// storedDir has a folder for each release, with a data directory and a Terraform state as
// it left them. They never change. Their keys and tokens guard nothing.
const storedDir = "testdata/stored"

// TestStoreForLaterReleases adds the folder that RH_STORE_RELEASE names.
func TestStoreForLaterReleases(t *testing.T) {
	release := os.Getenv("RH_STORE_RELEASE")
	if release == "" {
		t.Skip("it is run for a release, with RH_STORE_RELEASE=VERSION")
	}
	f := newFleet(t, "a")
	w := f.workspace()
	w.file("app/taps", "1 2 3\n")
	w.write(node("a", 4, `labels = { pod = "1" }`, `resource_providers = { card = { inventories = { VF = { total = 2 } } } }`),
		`resource "rh_hostcollocation_reservation" "front" {
			name      = "front"
			cpu_cores = 1
			nodes     = [rh_node.a.name]
		}
		resource "rh_filer" "fs" {
			name            = "fs"
			latency_command = ["echo", "1"]
		}
		resource "rh_license" "decoder" {
			name  = "decoder"
			total = 2
		}`,
		waveform("w", "a", components(
			idle("x", `source = "app"`, `env = { BAND = "fm" }`, "resources = { VF = 1 }", `collocation = "g"`),
			idle("y", "replicas = 2", "filers = [rh_filer.fs.name]", "licenses = { (rh_license.decoder.name) = 1 }"), idle("z", "cpu_cores = 0.5")),
			`collocations = { g = { reservation = rh_hostcollocation_reservation.front.name } }`,
			`connections = { c = { from = "x.out", to = "z.in" } }`)).apply()
	eventually(t, "the jobs to run", func() bool { return len(f.pids()) == 4 })
	folder := filepath.Join(storedDir, release)
	require.NoError(t, os.CopyFS(filepath.Join(folder, "workspace"), os.DirFS(w.dir)))
	f.must("backup", filepath.Join(folder, "domain.backup"))
	f.founder.stop(syscall.SIGTERM)
	require.NoError(t, os.CopyFS(filepath.Join(folder, "data", "domain"), os.DirFS(filepath.Join(f.founder.dir, "domain"))))
	for _, name := range []string{"agent.json", "node.db"} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, "data", name), []byte(readFile(t, filepath.Join(f.founder.dir, name))), 0o644))
	}
}

func TestWhatAReleaseStoredOpens(t *testing.T) {
	onEveryTerraform(t)
	// One at a time, since their instances have the same ids.
	acceptance(t)
	folders, _ := filepath.Glob(filepath.Join(storedDir, "*"))
	require.NotEmpty(t, folders)
	for _, folder := range folders {
		for _, from := range []string{"data", "domain.backup"} {
			t.Run(filepath.Base(folder)+" "+from, func(t *testing.T) {
				f := startFleet(t)
				a := f.prepare("a")
				if from == "data" {
					require.NoError(t, os.CopyFS(a.dir, os.DirFS(filepath.Join(folder, from))))
				} else {
					f.must("restore", filepath.Join(folder, from), "--data-dir", a.dir)
				}
				a.start()
				w := f.workspace()
				require.NoError(t, os.CopyFS(w.dir, os.DirFS(filepath.Join(folder, "workspace"))))
				if from == "data" {
					eventually(t, "the components to come back", func() bool { return len(f.pids()) == 4 })
					eventually(t, "the domain to hear of it", func() bool { return f.status().Waveforms[0].Status == "running" })
				} else {
					f.awaitContact("a")
					assert.Contains(t, w.apply(), "0 added, 1 changed, 0 destroyed")
					eventually(t, "the jobs to run", func() bool { return len(f.pids()) == 4 })
				}
				w.requireEmptyPlan()
				assert.Equal(t, slices.Sorted(maps.Keys(w.state().placements())), slices.Sorted(maps.Keys(f.pids())))
				assert.Equal(t, "fm", f.processes()["w.x"].env["BAND"])
				assert.Equal(t, "1 2 3\n", readFile(t, filepath.Join(f.workDir("a", "w", "x"), "taps")))
				w.destroy()
				assert.Empty(t, f.allProcesses())
			})
		}
	}
}

func TestWhatCannotBeReadIsRefusedByNameAndLeftAlone(t *testing.T) {
	f := newFleet(t, "a")
	w := f.workspace()
	w.write(node("a", 4), sized("w", "a", 1)).apply()
	before := f.pids()
	output, _ := f.run("serve", "--data-dir", f.founder.dir, "--listen", "127.0.0.1:0")
	assert.Contains(t, output, f.founder.dir)
	assert.Contains(t, output, "another")
	f.founder.stop(syscall.SIGTERM)

	cut := func(content string) string { return content[:len(content)/4] }
	newer := func(content string) string { return strings.Replace(content, `"format":1`, `"format":2`, 1) }
	for _, c := range []struct {
		name  string
		spoil func(string) string
	}{{"domain/domain.db", cut}, {"node.db", cut}, {"agent.json", cut}, {"agent.json", newer}} {
		path := filepath.Join(f.founder.dir, c.name)
		whole := readFile(t, path)
		require.NoError(t, os.WriteFile(path, []byte(c.spoil(whole)), 0o600))
		output, err := f.run("serve", "--data-dir", f.founder.dir, "--listen", f.founder.address)
		require.Error(t, err)
		assert.Contains(t, output, path)
		assert.True(t, c.spoil(whole) == readFile(t, path), "%s was changed", path)
		require.NoError(t, os.WriteFile(path, []byte(whole), 0o600))
	}
	f.founder.start()
	w.requireEmptyPlan()
	assert.Equal(t, before, f.pids())

	f.founder.stop(syscall.SIGTERM)
	require.NoError(t, os.Remove(filepath.Join(f.founder.dir, "node.db")))
	f.founder.start()
	w.requireEmptyPlan()
	assert.Equal(t, before, f.pids())
	w.destroy()
	assert.Empty(t, f.allProcesses())

	w.apply()
	state := readFile(t, filepath.Join(w.dir, "terraform.tfstate"))
	w.file("terraform.tfstate", regexp.MustCompile(`"schema_version": ?\d+`).ReplaceAllString(state, `"schema_version": 99`))
	assert.Contains(t, w.fails("plan"), "newer provider version")
}
