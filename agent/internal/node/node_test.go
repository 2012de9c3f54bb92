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
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

func TestAfterExit(t *testing.T) {
	for _, test := range []struct {
		policy            string
		settling, success bool
		streak            int
		next              api.State
		delay             time.Duration
	}{
		{api.RestartOnFailure, true, true, 0, api.StateFinished, 0},
		{api.RestartOnFailure, true, false, 0, api.StateFailed, 0},
		{api.RestartOnFailure, false, false, 0, api.StateRestarting, 0},
		{api.RestartOnFailure, false, false, 1, api.StateRestarting, time.Second},
		{api.RestartOnFailure, false, false, 4, api.StateRestarting, 8 * time.Second},
		{api.RestartOnFailure, false, false, 5, api.StateFailed, 0},
		{api.RestartAlways, true, true, 0, api.StateFailed, 0},
		{api.RestartAlways, false, true, 500, api.StateRestarting, 30 * time.Second},
		{api.RestartNever, false, true, 0, api.StateFinished, 0},
		{api.RestartNever, false, false, 0, api.StateFailed, 0},
	} {
		next, delay := afterExit(test.policy, test.settling, test.success, test.streak)
		assert.Equal(t, test.next, next, "%+v", test)
		assert.Equal(t, test.delay, delay, "%+v", test)
	}
}

func TestLoadIsSplitBetweenComponentsAndOthers(t *testing.T) {
	m, component := &meter{system: gpp.QuietWindow(), other: gpp.QuietWindow()}, process.Identity{PID: 7}
	var load api.Load
	var cores map[process.Identity]float64
	for second := range gpp.WindowSize {
		elapsed := float64(second)
		load, cores = m.add(time.Unix(int64(second), 0), host.Usage{CPUSeconds: 100 + 3*elapsed}, map[process.Identity]float64{component: 2 * elapsed})
		assert.Equal(t, second > 0, len(cores) == 1, "one reading is no sample")
	}
	assert.Equal(t, []float64{3, 1, 2}, []float64{load.SystemCores, load.OtherCores, cores[component]})
}

func shipping(t *testing.T, files ...string) (*workDirs, api.Assignment) {
	bundles := t.TempDir()
	for _, name := range files {
		path := filepath.Join(bundles, "hash", name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, nil, 0o555))
	}
	w, err := openWorkDirs(t.TempDir(), bundles, process.Account{UID: os.Geteuid(), GID: os.Getegid()})
	require.NoError(t, err)
	return w, api.Assignment{ID: "old", Waveform: "w", Component: "c", Bundle: "hash"}
}

func TestAComponentsLinkDoesNotLeadTheAgentOutside(t *testing.T) {
	w, a := shipping(t, "etc/passwd")
	dir, outside := w.enter(a), t.TempDir()
	require.NoError(t, os.MkdirAll(dir, 0o755))
	require.NoError(t, os.Symlink(outside, filepath.Join(dir, "etc")))
	_, err := w.install(a)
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
	successor := old
	successor.ID = "new"
	_, err := w.install(old)
	require.NoError(t, err)
	dir, err := w.install(successor)
	require.NoError(t, err)

	_, err = w.leave(old)
	require.NoError(t, err)
	assert.FileExists(t, filepath.Join(dir, "lib", "x"))
	kept, err := w.leave(successor)
	require.NoError(t, err)
	assert.Empty(t, kept)
	assert.NoDirExists(t, dir)
}

func TestADamagedRecordStopsTheAgent(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(recordPath(dir, "x"), []byte(`{"format": 1, "id"`), 0o600))
	_, err := readRecords(dir)
	assert.ErrorContains(t, err, "x.json")
}
