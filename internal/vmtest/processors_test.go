package vmtest

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

// The guest's kernel hands programs for other processors to qemu-user-static. So an agent can
// start its own program again, as it does for the log keeper.
func TestAgentsForOtherProcessorsRunComponents(t *testing.T) {
	for arch, processor := range map[string]string{"arm": "armv7l", "arm64": "aarch64"} {
		t.Run(arch, func(t *testing.T) {
			program := "/opt/rh-agent-" + arch
			g := bareGuest(t, "v2").startOtherAgent("rh-"+arch, program, "")
			status, err := g.client.Status(t.Context())
			require.NoError(t, err)
			assert.Equal(t, processor, status.Nodes[0].ProcessorName)
			assert.Empty(t, status.Nodes[0].MeasurementErrors)

			component := counter()
			component.Processors = []string{processor}
			g.run(waveform("counter", component))
			pid := g.pid("counter", "main")
			g.sh("systemctl restart rh-%s", arch)
			g.connect()
			g.assertStillCounts("counter", pid)

			require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
			g.await(func(c *assert.CollectT) {
				status, err := g.client.Status(t.Context())
				require.NoError(c, err)
				assert.NotContains(c, []int{0, pid}, status.Waveforms[0].Components[0].PID)
			})
			g.awaitState("counter", "main", api.StateRunning)
		})
	}
}
