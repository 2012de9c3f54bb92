package node

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/gpp"
	"terraform-provider-rh/agent/internal/host"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
)

func TestLoadIsSplitBetweenComponentsAndOthers(t *testing.T) {
	m, component := newMeter(), componentMeter{}
	var load nodeapi.Load
	var read reading
	for second := range gpp.WindowSize {
		read = component.add(time.Unix(int64(second), 0), process.Usage{CPUSeconds: 2 * float64(second)})
		load = m.add(host.Sample{Cores: 3}, read.cores)
		assert.Equal(t, second > 0, read.hasLoad, "one reading is no sample")
	}
	assert.Equal(t, []float64{3, 2, 1, 2}, []float64{load.SystemCores, load.ComponentCores, load.OtherCores, read.steadyCores})
}

func TestNoGaugeFollowsABurst(t *testing.T) {
	for _, g := range api.Gauges {
		normal, strained := 90.0, 1.0
		if g.Ceiling {
			normal, strained = strained, normal
		}
		m := newMeter()
		after := func(value float64, samples int) (steady float64) {
			for range samples {
				load := m.add(host.Sample{Gauges: map[string]float64{g.Name: value}}, 0)
				steady = load.Gauges[g.Name]
			}
			return steady
		}
		assert.Equal(t, []float64{normal, normal, strained, normal},
			[]float64{after(normal, gpp.WindowSize), after(strained, gpp.WindowSize/2), after(strained, 1), after(normal, 1)}, g.Name)
	}
}

func shipping(t *testing.T, files ...string) (*workDirs, model.Assignment) {
	bundles := t.TempDir()
	for _, name := range files {
		path := filepath.Join(bundles, "hash", name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, nil, 0o555))
	}
	w, err := openWorkDirs(t.TempDir(), bundles, process.Account{UID: os.Geteuid(), GID: os.Getegid()})
	require.NoError(t, err)
	return w, model.Assignment{ID: "old", Waveform: "w", Component: "c", Bundle: "hash"}
}

func TestAComponentsLinkDoesNotLeadTheAgentOutside(t *testing.T) {
	w, a := shipping(t, "etc/passwd")
	dir, outside := w.enter(a), t.TempDir()
	require.NoError(t, os.MkdirAll(dir, 0o755))
	require.NoError(t, os.Symlink(outside, filepath.Join(dir, "etc")))
	_, err := w.install(a, []bundle.File{{Name: "etc/passwd"}}, false)
	require.NoError(t, err)
	assert.NoFileExists(t, filepath.Join(outside, "passwd"))
	assert.FileExists(t, filepath.Join(dir, "etc", "passwd"))

	kept, err := w.leave(a)
	require.NoError(t, err)
	assert.Equal(t, dir, kept)
	assert.FileExists(t, filepath.Join(dir, "etc.kept-1"))
}

func TestAnInstanceThatEndsLateLeavesItsSuccessorsFiles(t *testing.T) {
	w, old := shipping(t, "lib/x")
	successor, files := old, []bundle.File{{Name: "lib/x"}}
	successor.ID = "new"
	_, err := w.install(old, files, false)
	require.NoError(t, err)
	dir, err := w.install(successor, files, false)
	require.NoError(t, err)

	_, err = w.leave(old)
	require.NoError(t, err)
	assert.FileExists(t, filepath.Join(dir, "lib", "x"))
	kept, err := w.leave(successor)
	require.NoError(t, err)
	assert.Empty(t, kept)
	assert.NoDirExists(t, dir)
}
