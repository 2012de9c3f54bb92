package vmtest

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const earlierBootFile = "/var/tmp/earlier-boot"

// scripts/vm-test runs this test last in a boot that another follows.
func TestBeforeAReboot(t *testing.T) {
	g := newGuest(t)
	require.NoError(t, g.apply(proposalOf(waveform("lasting", script(`echo "up in $(cat /proc/sys/kernel/random/boot_id)"; exec sleep 3600`)))))
	bootID := g.read("/proc/sys/kernel/random/boot_id")
	g.awaitOutput("lasting", "main", "up in "+bootID)
	g.write(earlierBootFile, bootID)
}

// scripts/vm-test runs this test first in the next boot, which usually has the other version of cgroups.
func TestAfterAReboot(t *testing.T) {
	g := bareGuest(t)
	earlierBootID := g.read(earlierBootFile)
	g.connect()
	t.Cleanup(func() { g.destroy("lasting") })

	output := g.awaitOutput("lasting", "main", "up in "+g.read("/proc/sys/kernel/random/boot_id"))
	assert.Contains(t, output, "up in "+earlierBootID)
	assert.DirExists(t, fmt.Sprint("/proc/", g.pid("lasting", "main")))
	g.assertSafeDelegation()
}
