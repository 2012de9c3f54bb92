package latency

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

const mountstats = `device /dev/sda1 mounted on / with fstype ext4
device systemd-1 mounted on /mnt/fs\0401 with fstype autofs
device filer:/vol mounted on /mnt/fs\0401 with fstype nfs4 statvers=1.1
	opts:	rw,vers=4.1,hard,proto=tcp
	age:	100
	RPC iostats version: 1.1  p/v: 100003/4 (nfs)
	xprt:	tcp 832 0 1 0 11 9000 %[3]d 0 12154 0 24 26 5726
	per-op statistics
	        READ: 100 100 0 1000 1000 5 300 320 0
	       WRITE: %[1]d %[1]d %[4]d 1000 1000 90000 %[2]d 99000 0

device tmpfs mounted on /mnt/fs\0401/local with fstype tmpfs
`

func TestNFSStatistics(t *testing.T) {
	m, proc := NewMeter(Options{}), t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(proc, "1"), 0o755))
	require.NoError(t, os.Symlink("1", filepath.Join(proc, "self")))
	var answer error
	m.nfs.proc, m.nfs.ping = proc, func(_ context.Context, mountPoint string) error {
		assert.Equal(t, "/mnt/fs 1", mountPoint)
		return answer
	}
	sample := func(path string, operations, roundTripMS, replies, timeouts int) nodeapi.LatencySample {
		require.NoError(t, os.WriteFile(filepath.Join(proc, "1", "mountstats"), fmt.Appendf(nil, mountstats, operations, roundTripMS, replies, timeouts), 0o644))
		return finding(m.Sample(t.Context(), api.FilerSpec{Path: &path, Source: new(api.SourceNFSStats)}))
	}
	const path = "/mnt/fs 1/jobs"
	assert.Zero(t, sample(path, 10, 50, 110, 0), "totals since the mount are not a sample")
	assert.Equal(t, new(7.5), sample(path, 30, 200, 130, 0).Milliseconds)
	assert.Zero(t, sample(path, 30, 200, 130, 0), "idle")
	assert.Zero(t, sample(path, 5, 10, 105, 0), "mounted again")
	assert.Equal(t, new(2.0), sample(path, 10, 20, 110, 0).Milliseconds)

	answer = errHung
	assert.True(t, sample(path, 10, 20, 110, 0).Hung, "nothing moves")
	assert.True(t, sample(path, 11, 20, 110, 0).Hung, "an operation ended with no reply")
	answer = nil
	assert.True(t, sample(path, 20, 21, 111, 8).Hung, "a soft mount gave up")

	for _, other := range []string{"/mnt/fs 10", "/mnt/fs 1/local/a", "/"} {
		assert.True(t, sample(other, 0, 0, 0, 0).Absent, other)
	}
}
