package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

func TestALeakIsChargedToldAndEndedByALimit(t *testing.T) {
	f := newFleet(t, "a")
	small := node("a", 4, "memory_mb = 100")
	leaky := func(attributes ...string) string {
		attributes = append(attributes, "memory_mb = 5", `restart = "never"`)
		return waveform("w", "a", components(idle("neighbour"), shell("leak", `exec perl -e 'vec($held, 90 << 20, 8) = 1; sleep 3600'`, attributes...)))
	}
	w := f.workspace().write(small, leaky())
	w.apply()
	pids := f.pids()
	eventually(t, "the charge", func() bool { return f.status().Nodes[0].ReservedMemoryMB >= 88 })

	w.write(small, leaky(), waveform("more", "a", components(idle("c", "memory_mb = 80"))))
	assert.Regexp(t, `w/leak\s+\((8|9)\d\s+MB\)`, w.fails("plan"))

	w.write(small, leaky("cpu_limit = 1", "memory_limit_mb = 200"))
	assert.Contains(t, strings.Join(strings.Fields(w.apply()), " "), "For leak, cpu_limit is not enforced")
	assert.Contains(t, f.must("status"), "cpu_limit is not enforced, as the agent of a has no cgroup v2")
	assert.Equal(t, pids, f.pids())

	w.write(small, leaky("memory_limit_mb = 50"))
	w.apply()
	f.awaitState("leak", api.StateFailed)
	assert.Contains(t, f.component("leak").Cause, "ran out of memory (OOM), and was killed by the agent")
	assert.Equal(t, pids["w.neighbour"], f.pids()["w.neighbour"])
	ends := f.events(api.EventAbnormalTermination)
	require.Len(t, ends, 1)
	assert.Contains(t, ends[0].Message, "over its memory_limit_mb of 50")
	assert.Len(t, f.events(api.EventOverMemory), 1)
}
