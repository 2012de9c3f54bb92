package vmtest

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

const generator = "/lib/systemd/system-generators/rh-agent-generator"

// assertSafeDelegation checks what systemd has made of the unit. A kernel with real-time group
// scheduling refuses real-time priorities to every process that is in a cgroup of the cpu
// controller other than the root. Debian's is not built so, but shows who would be refused.
func (g *guest) assertSafeDelegation() {
	g.Helper()
	if *boot == "v2" {
		assert.Subset(g, strings.Fields(g.read("/sys/fs/cgroup/system.slice/rh-agent.service/cgroup.controllers")), []string{"cpu", "memory", "pids"})
	} else {
		assert.Empty(g, g.processesInCPUCgroups())
	}
}

func (g *guest) processesInCPUCgroups() string {
	return g.sh("find /sys/fs/cgroup/cpu/ -mindepth 2 -name cgroup.procs -exec cat {} +")
}

func TestTheUnitDelegatesOnlyWhatIsSafe(t *testing.T) {
	g := newGuest(t)
	g.assertSafeDelegation()
	assert.NoFileExists(t, "/sys/fs/cgroup/system.slice/rh-agent.service/cpuset.cpus")
	assert.Empty(t, g.sh("systemd-analyze verify --generators --man=no rh-agent.service"))
}

// Each case shows the generator another machine, in a mount namespace of its own.
func TestTheGeneratorSuitsOtherMachines(t *testing.T) {
	g := newGuest(t, "v2")
	const usual, realTimeGroups = "0 t cpu_cgroup_css_alloc\n", "0 t cpu_cgroup_css_alloc\n0 t cpu_rt_runtime_write\n"
	for name, machine := range map[string]struct{ systemd, cgroupFile, symbols, want string }{
		"RHEL 7":                {"219", "cpu/tasks", realTimeGroups, ""},
		"RHEL 8":                {"239 (239-82.el8)", "cpu/tasks", realTimeGroups, "TasksMax=infinity"},
		"RHEL 8 with cgroup v2": {"239 (239-82.el8)", "cgroup.controllers", realTimeGroups, "TasksMax=infinity\nDelegate=memory pids"},
		"hybrid cgroups":        {"245 (245.4-4ubuntu3)", "unified/cgroup.controllers", usual, "TasksMax=infinity\nDelegate=pids"},
		"hidden symbols":        {"252", "cgroup.controllers", "", "TasksMax=infinity\nDelegate=memory pids"},
		"cgroup v2":             {"252", "cgroup.controllers", usual, "TasksMax=infinity\nDelegate=cpu memory pids"},
	} {
		dir := t.TempDir()
		g.write(dir+"/kallsyms", machine.symbols)
		g.write(dir+"/cgroup/"+machine.cgroupFile, "")
		g.write(dir+"/systemctl", "#!/bin/sh\necho 'systemd "+machine.systemd+"'; echo +PAM\n")
		g.sh(`cd %s; chmod +x systemctl; PATH=$PWD:$PATH unshare --mount sh -ec '
			mount --bind kallsyms /proc/kallsyms; mount --bind cgroup /sys/fs/cgroup; %s "$PWD"'`, dir, generator)
		assert.Equal(t, strings.TrimSpace("[Service]\n"+machine.want), g.read("%s/rh-agent.service.d/10-cgroups.conf", dir), name)
	}
}

func TestACgroupHoldsAProcessThatLeavesItsSession(t *testing.T) {
	g := newGuest(t, "v2")
	g.run(waveform("daemonizing", script(`(env -i setsid sh -c 'echo "left as $$"; exec sleep 3600' &); exec sleep 3600`)))
	var escaped int
	_, pid, _ := strings.Cut(g.awaitOutput("daemonizing", "main", "left as "), "left as ")
	_, err := fmt.Sscan(pid, &escaped)
	require.NoError(t, err)
	assert.Contains(t, g.read("/proc/%d/cgroup", escaped), "/rh-component-")

	g.restartService()
	g.destroy("daemonizing")
	g.await(func(c *assert.CollectT) { assert.NoDirExists(c, "/proc/"+strconv.Itoa(escaped)) })
	assert.Empty(t, g.sh("find /sys/fs/cgroup -name 'rh-component-*'"))
}

func TestAnImportWarnsOfASystemdUnit(t *testing.T) {
	g := newGuest(t)
	t.Cleanup(func() { g.sh("systemctl stop legacy") })
	g.sh("systemd-run --unit legacy --service-type exec --uid rh-component sleep 3600")
	pid := g.sh("systemctl show --value --property MainPID legacy")

	found, err := g.client.Find(t.Context(), api.FindRequest{ID: "pid/" + nodeName + "/" + pid})
	require.NoError(t, err)
	assert.Contains(t, fmt.Sprint(found.Components), "belongs to the systemd unit legacy.service")
}
