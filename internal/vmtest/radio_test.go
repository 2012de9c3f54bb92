package vmtest

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/internal/api"
)

func (g *guest) allowedCPUs(pid int) string {
	return g.sh(`sed -n 's/^Cpus_allowed_list://p' /proc/%d/status`, pid)
}

func TestSocketAffinityBindsCPUsAndMemory(t *testing.T) {
	g := newGuest(t)
	for _, cell := range []string{"0", "1"} {
		component := script("exec sleep 3600")
		component.Affinity = &api.Affinity{Class: api.AffinitySocket, Value: cell}
		g.run(waveform("cell"+cell, component))
		pid := g.pid("cell"+cell, "main")

		// The guest has one CPU in each cell, with the cell's number.
		assert.Equal(t, cell, g.allowedCPUs(pid))
		assert.Regexp(t, `(?m) bind:`+cell+` heap .* N`+cell+`=\d+ `, g.read("/proc/%d/numa_maps", pid))
	}

	component := script("exec sleep 3600")
	component.Affinity = &api.Affinity{Class: api.AffinitySocket, Value: "2"}
	assert.ErrorContains(t, g.tryRun(waveform("cell2", component)), "socket 2")
}

func TestTheUnitLetsComponentsHaveRealTimeAndLockedMemory(t *testing.T) {
	g := newGuest(t)
	component := script("exec chrt --fifo 99 sleep 3600")
	component.RTPrio, component.Memlock = new(int64(99)), new(int64(api.Unlimited))
	g.run(waveform("realtime", component))
	pid := g.pid("realtime", "main")

	g.await(func(c *assert.CollectT) {
		policy, _ := g.try("chrt --pid %d", pid)
		assert.Regexp(c, `(?s)SCHED_FIFO.*priority: 99`, policy)
	})
	assert.Regexp(t, `Max locked memory +unlimited`, g.read("/proc/%d/limits", pid))
	assert.Equal(t, "rh-component", g.sh("ps -o user:20= -p %d", pid))
	assert.Equal(t, "infinity", g.sh("systemctl show --value --property TasksMax rh-agent"))
}
