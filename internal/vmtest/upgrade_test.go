package vmtest

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

var countedLine = regexp.MustCompile(`(?m)line \d+$`)

// counter prints numbered lines, and is bound to the second CPU.
func counter() api.Component {
	component := api.Component{Command: []string{"perl", "-e", `$| = 1; for ($n = 1; ; $n++) { print "line $n\n"; select undef, undef, undef, 0.2 }`}}
	component.Affinity = &api.Affinity{Class: api.AffinityCPU, Value: "1"}
	return component
}

// assertStillCounts checks that a counter is the same process on the same CPU, and that its log goes on and lacks no line.
func (g *guest) assertStillCounts(waveform string, pid int) {
	g.Helper()
	earlier := countedLine.FindAllString(g.awaitOutput(waveform, "main", "line 1\n"), -1)
	lines := countedLine.FindAllString(g.awaitOutput(waveform, "main", fmt.Sprintf("line %d\n", len(earlier)+3)), -1)
	for i, line := range lines {
		require.Equal(g, fmt.Sprint("line ", i+1), line)
	}
	assert.Equal(g, pid, g.pid(waveform, "main"))
	assert.Equal(g, "1", g.allowedCPUs(pid))
}

func TestComponentsAndTheLogKeeperOutliveTheService(t *testing.T) {
	g := newGuest(t)
	g.sh("rm -rf %s/logs/counter", dataDir) // An earlier boot has counted there too.
	g.run(waveform("counter", counter()))
	pid := g.pid("counter", "main")
	const findKeeper = "pgrep --full '^rh-log-keeper'"
	keeper := g.sh(findKeeper)

	for _, interruption := range []string{
		"systemctl restart rh-agent",
		"systemctl stop rh-agent; sleep 1; systemctl start rh-agent",
		"systemctl kill --kill-whom main --signal KILL rh-agent",
		"dpkg --install /opt/rh-agent.deb",
		"dpkg --remove rh-agent; dpkg --install /opt/rh-agent.deb; systemctl enable --now rh-agent",
	} {
		t.Log(interruption)
		const findAgent = "systemctl show --value --property MainPID rh-agent"
		agent := g.sh(findAgent)
		g.sh("%s", interruption)
		g.await(func(c *assert.CollectT) {
			next, _ := g.try(findAgent)
			assert.NotContains(c, []string{"0", agent}, next)
		})
		g.connect()
		g.assertStillCounts("counter", pid)
		assert.Equal(t, keeper, g.sh(findKeeper))
		g.assertSafeDelegation()
	}
}

func TestAnUpgradeFromTheEarlierReleaseRestartsNothing(t *testing.T) {
	g := bareGuest(t)
	g.sh("dpkg --purge rh-agent; rm -rf %s; dpkg --install /opt/earlier.deb", dataDir)
	g.startService()
	g.run(waveform("counter", counter()))
	pid := g.pid("counter", "main")
	if *boot == "v1" {
		t.Logf("Before the upgrade, the cpu controller held these processes: %q", g.processesInCPUCgroups())
	}

	g.sh("dpkg --install /opt/rh-agent.deb")
	g.connect()
	g.assertStillCounts("counter", pid)
	g.assertSafeDelegation()
	if *boot == "v2" {
		g.await(func(c *assert.CollectT) { assert.Contains(c, g.cgroupOf(pid), componentsCgroup+"/") })
		g.assertStillCounts("counter", pid)
	}

	g.run(waveform("later", script("exec sleep 3600")))
	g.sh("systemctl stop rh-agent; systemctl daemon-reload")
	g.startService()
	g.assertStillCounts("counter", pid)
}
