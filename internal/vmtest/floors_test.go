package vmtest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

const componentsCgroup = "/sys/fs/cgroup/rh-components.service"

// spin keeps a CPU busy while coresOf measures. An emulated guest that was always busy would take minutes for each apply.
const spin = "while sleep 1; do while [ -e /tmp/spin ]; do :; done; done"

func spinner(cores float64) api.Component {
	c := script(spin)
	if cores > 0 {
		c.CPUCores = &cores
	}
	return c
}

// leak returns a component that takes so many megabytes at each step, without end.
func leak(stepMB int) api.Component {
	c := script(fmt.Sprintf(`exec perl -e 'sleep 1 until -e "/tmp/leak"; while (1) { vec($held[$n++], %d << 20, 8) = 1; select undef, undef, undef, 0.1 }'`, stepMB))
	c.MemoryMB, c.Restart = new(int64(50)), new(api.RestartNever)
	return c
}

// coresOf measures a process for five seconds. Time in which the machine around the guest holds up an
// emulated CPU goes to the process that was on it, so a busy machine changes the result little.
func (g *guest) coresOf(pid int) float64 {
	g.Helper()
	process, err := procfs.NewProc(pid)
	require.NoError(g, err)
	seconds := func() float64 {
		stat, err := process.Stat()
		require.NoError(g, err)
		return stat.CPUTime()
	}
	g.write("/tmp/spin", "")
	defer os.Remove("/tmp/spin")
	time.Sleep(3 * time.Second) // The spinners wake, and the scheduler spreads the load.
	before, began := seconds(), time.Now()
	time.Sleep(5 * time.Second)
	cores := (seconds() - before) / time.Since(began).Seconds()
	_, err = g.client.Status(context.Background())
	require.NoError(g, err, "the agent answers under load")
	return cores
}

func (g *guest) cgroupOf(pid int) string {
	return "/sys/fs/cgroup" + strings.TrimPrefix(g.read("/proc/%d/cgroup", pid), "0::")
}

// awaitEvent waits for an event of a waveform that has the text.
func (g *guest) awaitEvent(waveform string, kind api.EventKind, text string) {
	g.Helper()
	g.await(func(c *assert.CollectT) {
		events, err := g.client.Events(context.Background(), 0, false)
		require.NoError(c, err)
		assert.True(c, slices.ContainsFunc(events, func(e api.Event) bool {
			return e.Waveform == waveform && e.Kind == kind && strings.Contains(e.Message, text)
		}))
	})
}

// runLeak lets a waveform's component leak until it is killed, and checks the cause and that its neighbour lives.
func (g *guest) runLeak(name string, c api.Component, cause string) {
	g.Helper()
	neighbour := g.pid("neighbour", "main")
	g.run(waveform(name, c))
	g.write("/tmp/leak", "")
	assert.Contains(g, g.awaitState(name, "main", api.StateFailed).Cause, cause)
	g.sh("rm /tmp/leak")
	g.awaitEvent(name, api.EventAbnormalTermination, cause)
	assert.Equal(g, neighbour, g.pid("neighbour", "main"))
}

func TestFloorsHoldBesideEightSpinners(t *testing.T) {
	g := newGuest(t, "v2")
	g.run(waveform("radio", spinner(1)))
	pid := g.pid("radio", "main")
	check := func(what string) {
		cores := g.coresOf(pid)
		t.Logf("%s: %.3f of its 1 core", what, cores)
		assert.GreaterOrEqual(t, cores, 0.9, what)
	}

	g.run(waveform("noise", script("trap 'kill 0' INT; for i in 1 2 3 4 5 6 7 8; do "+spin+" & done; wait")))
	check("Beside one component with eight processes")
	g.destroy("noise")
	for _, floor := range []float64{0.1, 0} {
		noise := spinner(floor)
		noise.Replicas = new(int64(8))
		g.run(waveform("noise", noise))
		check(fmt.Sprintf("Beside eight components with a floor of %v", floor))
	}

	grouped := waveform("radio", spinner(0))
	member := grouped.Components["main"]
	member.Collocation = new("front")
	grouped.Components["main"], grouped.Collocations = member, map[string]api.Collocation{"front": {CPUCores: new(1.0)}}
	g.run(grouped)
	check("In a collocation")

	reservation := api.Proposal{Kind: api.KindReservation, Name: "front"}
	t.Cleanup(func() {
		assert.NoError(t, g.apply(api.Proposal{Kind: reservation.Kind, Name: reservation.Name}))
	})
	reservation.Reservation = &api.ReservationSpec{Name: "front", CPUCores: 1}
	require.NoError(t, g.apply(reservation))
	grouped.Collocations["front"] = api.Collocation{Reservation: new("front")}
	g.run(grouped)
	g.restartService()
	check("In a reservation, under the next agent")
	assert.Equal(t, pid, g.pid("radio", "main"))
}

func TestFloorsAndLimitsChangeUnderARunningComponent(t *testing.T) {
	g := newGuest(t, "v2")
	c := spinner(0)
	c.MemoryMB, c.CPULimit = new(int64(100)), new(0.25)
	c.Affinity = &api.Affinity{Class: api.AffinityCPU, Value: "1"}
	g.run(waveform("limited", c))
	pid := g.pid("limited", "main")
	cores := g.coresOf(pid)
	t.Logf("With a limit of 0.25: %.3f cores", cores)
	assert.InDelta(t, 0.25, cores, 0.06)
	assert.Equal(t, "0", g.read("/proc/%d/oom_score_adj", pid))
	assert.Equal(t, "-900", g.read("/proc/%s/oom_score_adj", g.sh("systemctl show --value --property MainPID rh-agent")))

	c.CPUCores, c.CPULimit = new(0.5), nil
	g.run(waveform("limited", c))
	g.sh("systemctl daemon-reload")
	assert.Greater(t, g.coresOf(pid), 0.8)
	assert.Equal(t, pid, g.pid("limited", "main"))
	assert.Regexp(t, `(?m)^Cpus_allowed_list:\s+1$`, g.read("/proc/%d/status", pid))
	g.await(func(c *assert.CollectT) {
		for dir := g.cgroupOf(pid); dir != "/sys/fs/cgroup"; dir = filepath.Dir(dir) {
			assert.Equal(c, strconv.Itoa(100<<20), g.read("%s/memory.low", dir), dir)
		}
	})
}

func TestFloorsLeaveRealTimePrioritiesAlone(t *testing.T) {
	g := newGuest(t, "v2")
	c := script("chrt --fifo 50 echo granted; exec sleep 3600")
	c.RTPrio, c.CPUCores, c.CPULimit = new(int64(50)), new(0.5), new(1.0)
	g.run(waveform("realtime", c))
	g.awaitOutput("realtime", "main", "granted")
	assert.Equal(t, "2500", g.read("%s/cpu.weight", g.cgroupOf(g.pid("realtime", "main"))))
}

func TestALeakDiesAtItsLimitWhileItsNeighbourLives(t *testing.T) {
	g := newGuest(t)
	g.run(waveform("neighbour", script("exec sleep 3600")))
	limited, killer := leak(8), map[string]string{"v1": "agent", "v2": "kernel"}[*boot]
	limited.MemoryLimitMB = new(int64(100))
	g.runLeak("limited", limited, "ran out of memory (OOM), and was killed by the "+killer)
}

func TestALeakWithoutALimitDiesWhileItsNeighbourLives(t *testing.T) {
	g := newGuest(t, "v2")
	// The neighbour is the larger of the two when memory runs out, so the kernel alone would choose it.
	neighbour := script(`exec perl -e '$| = 1; vec($held, 1100 << 20, 8) = 1; print "filled\n"; sleep 3600'`)
	neighbour.MemoryMB = new(int64(1200))
	g.run(waveform("neighbour", neighbour))
	g.awaitOutput("neighbour", "main", "filled")

	g.runLeak("unlimited", leak(16), "the machine ran out of memory (OOM)")
	g.awaitEvent("unlimited", api.EventOverMemory, "over its memory_mb of 50")
}
