package latency

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/slowfs"
)

const patience, poll = time.Minute, 10 * time.Millisecond

func probing(t *testing.T) *Meter {
	account, err := process.LookupAccount("")
	require.NoError(t, err)
	return NewMeter(Options{Node: "n", Account: account, Timeout: patience})
}

func at(path string) api.FilerSpec { return api.FilerSpec{Name: "f", Path: &path} }

// openDir returns a folder that any account can write in.
func openDir(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.Chmod(filepath.Dir(dir), 0o755))
	require.NoError(t, os.Chmod(dir, 0o777))
	return dir
}

func mounted(t *testing.T, options slowfs.Options) (*slowfs.FS, string) {
	dir := openDir(t)
	fs, err := slowfs.Mount(openDir(t), dir, options)
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { assert.NoError(t, fs.Unmount()) })
	return fs, dir
}

func TestProbeFeelsTheLoadAndLeavesNothing(t *testing.T) {
	fs, dir := mounted(t, slowfs.Options{Slope: time.Millisecond})
	fs.SetOutsideLoad(30)
	sample := probing(t).Sample(t.Context(), at(dir))
	require.NotNil(t, sample.Milliseconds, sample.Error)
	assert.GreaterOrEqual(t, *sample.Milliseconds, 30.0, "every operation must reach the file system")
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestProbeFeelsSlowReadsThroughTheCache(t *testing.T) {
	_, dir := mounted(t, slowfs.Options{Read: 200 * time.Millisecond, Cached: true})
	sample := probing(t).Sample(t.Context(), at(dir))
	require.NotNil(t, sample.Milliseconds, sample.Error)
	assert.GreaterOrEqual(t, *sample.Milliseconds, 200.0)
}

func TestLatencyIsTheMeanUnlessTheReadIsSlower(t *testing.T) {
	assert.EqualValues(t, 10, (&timings{total: 50, read: 2, operations: 5}).latency())
	assert.EqualValues(t, 46, (&timings{total: 50, read: 46, operations: 5}).latency())
}

func TestProbeNeedsNoDirectIO(t *testing.T) {
	dir := openDir(t)
	err := syscall.Mount("none", dir, "ramfs", 0, "mode=777")
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { assert.NoError(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	_, err = os.OpenFile(filepath.Join(dir, "direct"), os.O_CREATE|syscall.O_DIRECT, 0o600)
	require.ErrorIs(t, err, syscall.EINVAL)
	sample := probing(t).Sample(t.Context(), at(dir))
	assert.NotNil(t, sample.Milliseconds, sample.Error)
}

func TestHungMountPilesUpNoProbes(t *testing.T) {
	fs, dir := mounted(t, slowfs.Options{})
	m := probing(t)
	fs.SetHung(true)
	// The timeout is played by hand, once the probe is known to be in the mount.
	ctx, expire := context.WithCancelCause(t.Context())
	first := make(chan nodeapi.LatencySample, 1)
	go func() { first <- m.Sample(ctx, at(dir)) }()
	require.Eventually(t, func() bool { return fs.Stuck() == 1 }, patience, poll)
	expire(errHung)
	assert.True(t, (<-first).Hung)

	stuck := m.underWay.Load()
	for range 3 {
		assert.Equal(t, nodeapi.LatencySample{Hung: true}, finding(m.Sample(t.Context(), at(dir))))
	}
	assert.Same(t, stuck, m.underWay.Load())
	assert.NoError(t, exec.Command("true").Run(), "other processes still start")

	fs.SetHung(false)
	assert.Eventually(t, func() bool { return m.Sample(t.Context(), at(dir)).Milliseconds != nil }, patience, poll)
}

func TestTimeoutMeansHung(t *testing.T) {
	fs, dir := mounted(t, slowfs.Options{})
	m := probing(t)
	require.NoError(t, m.nfs.ping(t.Context(), dir))
	fs.SetHung(true)
	m.options.Timeout = 100 * time.Millisecond
	assert.True(t, m.Sample(t.Context(), at(dir)).Hung)
}

func TestMissingPathIsAbsent(t *testing.T) {
	assert.Equal(t, nodeapi.LatencySample{Absent: true}, finding(probing(t).Sample(t.Context(), at(filepath.Join(openDir(t), "none")))))
}

func TestProbeHasOnlyTheAccountsRights(t *testing.T) {
	dir := openDir(t)
	require.NoError(t, os.Chmod(dir, 0o555))
	assert.Contains(t, probing(t).Sample(t.Context(), at(dir)).Error, "permission denied")
}

func TestProbeFollowsNoPlantedLink(t *testing.T) {
	m, dir, elsewhere := probing(t), openDir(t), openDir(t)
	target, link := filepath.Join(elsewhere, "target"), filepath.Join(dir, "link")
	require.NoError(t, os.Symlink(target, filepath.Join(dir, ".rh-probe-n@f")))
	assert.NotNil(t, m.Sample(t.Context(), at(dir)).Milliseconds)
	assert.NoFileExists(t, target)

	require.NoError(t, os.Symlink(elsewhere, link))
	require.NoError(t, os.Lchown(link, m.options.Account.UID, m.options.Account.GID))
	assert.Contains(t, m.Sample(t.Context(), at(link)).Error, "a link that root does not own")
}
