package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

func TestAnAbsentDeviceIsNotOfferedAndItsHolderWaits(t *testing.T) {
	f := newFleet(t, "a")
	first, second := filepath.Join(f.dir, "dma0"), filepath.Join(f.dir, "dma1")
	plug := func(path string) { require.NoError(t, os.WriteFile(path, nil, 0o644)) }
	plug(second)
	host := node("a", 4, fmt.Sprintf(`resource_providers = { card = { inventories = { DMA = { total = 2, devices = [%q, %q] } } } }`, first, second))
	user := waveform("w", "a", components(shell("c", "while test -e $RH_RESOURCE_DMA_DEVICES; do sleep 0.05; done; exit 5", "resources = { DMA = 1 }", "max_restarts = 0")))
	held := func() string { return f.processes()["w.c"].env["RH_RESOURCE_DMA_DEVICES"] }

	// The very first plan knows, though the node has no rh_node yet.
	w := f.workspace().write(host, user)
	w.apply()
	assert.Equal(t, second, held())
	assert.Contains(t, f.must("status"), "absent: "+first)

	require.NoError(t, os.Remove(second))
	f.awaitState("c", api.StateWaiting)
	assert.Contains(t, f.must("status"), "is waiting for device "+second+", which is absent")
	plug(second)
	f.awaitState("c", api.StateRunning)

	plug(first)
	require.NoError(t, os.Remove(second))
	f.awaitState("c", api.StateWaiting)
	w.apply()
	assert.Equal(t, first, held())
	w.requireEmptyPlan()
}
