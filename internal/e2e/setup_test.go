package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/cpulist"
)

// allowedCPUs asks the kernel.
func allowedCPUs(t *testing.T, pid any) cpulist.Set {
	set, err := cpulist.ParseSet(regexp.MustCompile(`Cpus_allowed_list:\s*(\S+)`).FindStringSubmatch(readFile(t, fmt.Sprintf("/proc/%v/status", pid)))[1])
	require.NoError(t, err)
	return set
}

func TestAffinityAndTheBlacklist(t *testing.T) {
	f := newFleet(t, "a")
	all := allowedCPUs(t, "self")
	if len(all) < 2 {
		t.Skip("needs two CPUs")
	}
	first, last := all[:1], all[len(all)-1:]
	bound := func(name, class, value string) string {
		return idle(name, fmt.Sprintf("affinity = { class = %q, value = %q }", class, value))
	}
	w := f.workspace()
	everything := waveform("w", "a", components(bound("one", "cpu", last.String()), bound("inverse", "cpu", "!+0"), bound("socket", "socket", "+0"), idle("free")))
	w.write(node("a", 4), everything).apply()
	pids := f.pids()
	assert.Equal(t, last, allowedCPUs(t, pids["w.one"]))
	assert.Equal(t, all.Without(first), allowedCPUs(t, pids["w.inverse"]))
	assert.Equal(t, all, allowedCPUs(t, pids["w.free"]))
	assert.Equal(t, all, allowedCPUs(t, f.founder.cmd.Process.Pid))
	if maps, err := os.ReadFile(fmt.Sprintf("/proc/%d/numa_maps", pids["w.socket"])); err == nil {
		assert.Contains(t, string(maps), " bind:")
		assert.NotContains(t, readFile(t, fmt.Sprintf("/proc/%d/numa_maps", pids["w.free"])), " bind:")
	}

	barring := node("a", 4, fmt.Sprintf("blacklist_cpus = %q", first))
	w.write(barring, everything).apply()
	assert.Equal(t, all.Without(first), allowedCPUs(t, f.pids()["w.free"]))

	output := w.write(barring, everything,
		waveform("barred", "a", components(bound("c", "cpu", first.String()))), waveform("cpu", "a", components(bound("c", "cpu", "8000"))),
		waveform("socket", "a", components(bound("c", "socket", "99"))), waveform("nic", "a", components(bound("c", "nic", "eth99"))),
	).fails("plan")
	for _, text := range []string{
		"a has CPUs " + first.String() + " on its blacklist", "c needs cpu 8000; a has CPUs ", "c needs socket 99; a has sockets 0",
		"c needs nic eth99; a has no interface eth99", "(components.c.affinity)",
	} {
		assert.Contains(t, output, text)
	}
}

func TestLimitsAndMountsAreCheckedAtPlan(t *testing.T) {
	f := newFleet(t, "a")
	w := f.workspace()
	w.write(node("a", 4), waveform("w", "a", components(idle("c", "memlock = 0", `requires_mounts = ["/proc/"]`)))).apply()
	assert.Regexp(t, `Max locked memory +0 `, readFile(t, fmt.Sprintf("/proc/%d/limits", f.pids()["w.c"])))

	assert.Contains(t, w.write(node("a", 4), waveform("w", "a", components(idle("c", fmt.Sprintf("requires_mounts = [%q]", f.dir))))).fails("plan"),
		"a has nothing mounted at "+f.dir)

	// Whether the agent may grant it depends on the machine, and both outcomes are checked.
	output, err := w.write(node("a", 4), waveform("w", "a", components(idle("c", "rtprio = 99")))).try("plan")
	if exec.Command("bash", "-c", "ulimit -Hr 99; ulimit -Sr 99").Run() != nil {
		require.Error(t, err)
		assert.Contains(t, output, "c needs rtprio 99; a can grant ")
		return
	}
	w.apply()
	assert.Regexp(t, `Max realtime priority +99 `, readFile(t, fmt.Sprintf("/proc/%d/limits", f.pids()["w.c"])))
}

func TestValgrind(t *testing.T) {
	f := newFleet(t, "plain")
	if _, err := exec.LookPath("valgrind"); err != nil {
		t.Skip("valgrind is not installed")
	}
	debug, without := f.prepare("debug"), f.prepare("without")
	debug.environ, without.environ = []string{"VALGRIND="}, []string{"PATH=/nonexistent"}
	debug.start()
	without.start()

	w := f.workspace()
	w.file("leak.c", "#include <stdlib.h>\n#include <unistd.h>\nint main(void) { volatile char *p = malloc(1); p[1] = 0; pause(); }\n")
	require.NoError(t, os.MkdirAll(filepath.Join(w.dir, "app", "cpp"), 0o755))
	output, err := exec.Command("cc", "-o", filepath.Join(w.dir, "app", "cpp", "leak"), filepath.Join(w.dir, "leak.c")).CombinedOutput()
	require.NoError(t, err, string(output))
	leak := func(name, setting string) string {
		return name + ` = { source = "app", command = ["cpp/leak"], valgrind = ` + setting + " }"
	}
	nodes := node("plain", 4) + "\n" + node("debug", 4) + "\n" + node("without", 4)
	w.write(nodes, waveform("p", "plain", components(leak("on", "true"), leak("off", "null"))),
		waveform("d", "debug", components(leak("on", "null"), leak("off", "false")))).apply()

	for node, name := range map[string]string{"plain": "p", "debug": "d"} {
		log := filepath.Join(f.workDir(node, name, "on"), "cpp", fmt.Sprintf("valgrind.%d.log", f.pids()[name+".on"]))
		eventually(t, log, func() bool {
			text, _ := os.ReadFile(log)
			return strings.Contains(string(text), "Invalid write of size 1")
		})
		logs, _ := filepath.Glob(filepath.Join(f.workDir(node, name, "off"), "cpp", "valgrind.*"))
		assert.Empty(t, logs)
	}
	assert.Contains(t, w.write(nodes, waveform("w", "without", components(leak("c", "true")))).fails("plan"), "c needs valgrind; without has none")

	broken := agentCommand("", "serve", "--data-dir", t.TempDir(), "--listen", "127.0.0.1:0")
	broken.Env = append(broken.Env, "VALGRIND=/nonexistent/valgrind")
	output, _ = broken.CombinedOutput()
	assert.Contains(t, string(output), "VALGRIND is set: cannot find valgrind")
}
