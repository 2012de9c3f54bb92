package vmtest

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

// nfsRequests counts what the client has sent for nfsMount, by operation.
func nfsRequests(t require.TestingT) map[string]uint64 {
	self, err := procfs.NewProc(os.Getpid())
	require.NoError(t, err)
	mounts, err := self.MountStats()
	require.NoError(t, err)
	requests := map[string]uint64{}
	for _, mount := range mounts {
		if stats, ok := mount.Stats.(*procfs.MountStatsNFS); ok && mount.Mount == nfsMount {
			for _, operation := range stats.Operations {
				if operation.Requests > 0 {
					requests[operation.Operation] = operation.Requests
				}
			}
		}
	}
	return requests
}

func TestFilerProbeReachesTheServer(t *testing.T) {
	for version, create := range map[string]string{"3": "CREATE", "4.2": "OPEN"} {
		t.Run("NFS "+version, func(t *testing.T) {
			g := newGuest(t, "v2")
			server := g.startNFS(version)
			g.putFiler(nfsFiler(api.SourceProbe))
			g.awaitFiler(api.SourceProbe, api.FilerOpenLoop, "")

			t.Log("A link that delays only replies of a block's size, and so only reads, counts in full.")
			before := nfsRequests(t)
			server.impairLink("delay 800ms", "match ip sport 2049 0xffff match u16 0x1000 0xf000 at 2")
			g.awaitFiler(api.SourceProbe, api.FilerPreemption, "")

			t.Log("Each probe sends each operation. The first and the last may be counted in part.")
			var after map[string]uint64
			g.await(func(c *assert.CollectT) {
				after = nfsRequests(c)
				assert.GreaterOrEqual(c, after["REMOVE"], before["REMOVE"]+5)
			})
			for _, operation := range []string{create, "WRITE", "GETATTR", "READ"} {
				assert.GreaterOrEqual(t, after[operation]-before[operation], after["REMOVE"]-before["REMOVE"]-1, "%s: from %v to %v", operation, before, after)
			}
		})
	}
}

func TestFilerWithASlowDisk(t *testing.T) {
	g := newGuest(t, "v2")
	g.startNFS("4.2").slowDiskReads(time.Second)
	stats := nfsFiler(api.SourceNFSStats)
	g.putFiler(stats)

	t.Log("The statistics show the reads of a single job.")
	g.run(waveform("reader", jobOn(stats.Name, readData)))
	g.awaitFiler(stats.Name, api.FilerPreemption, "")

	t.Log("That job is suspended, and not a younger one that is busy with the local disk or a pipe.")
	g.run(waveform("disk", jobOn(stats.Name, "exec dd if=/dev/zero of=out bs=1 oflag=dsync")))
	g.run(waveform("pipe", jobOn(stats.Name, "while sleep 0.1; do echo; done | cat >/dev/null")))
	time.Sleep(20 * time.Second) // Youth counts too, so the others must not be new.
	stats.Preempt, stats.MinJobs = new(true), new(int64(2))
	g.putFiler(stats)
	g.await(func(c *assert.CollectT) { assert.Equal(c, 1, g.filerStatus(c, stats.Name).Suspended) })
	g.awaitState("reader", "main", api.StateSuspended)
	for _, name := range []string{"disk", "pipe", "reader"} {
		g.destroy(name)
	}

	t.Log("The probe reads from the server's cache, so it does not feel the disk.")
	g.putFiler(nfsFiler(api.SourceProbe))
	g.awaitFiler(api.SourceProbe, api.FilerOpenLoop, "")
}

func TestFilerThatHangs(t *testing.T) {
	g := newGuest(t, "v2")
	server := g.startNFS("4.2")
	server.slowDiskReads(50 * time.Millisecond)
	awaitBoth := func(state api.FilerState, problem string) {
		for _, source := range api.FilerSources {
			g.awaitFiler(source, state, problem)
		}
	}
	for _, source := range api.FilerSources {
		spec := nfsFiler(source)
		spec.Limits, spec.Period = []float64{200, 250, 300}, new("1s")
		g.putFiler(spec)
	}
	g.run(waveform("reader", jobOn(api.SourceProbe, readData)))
	pid := g.pid("reader", "main")
	awaitBoth(api.FilerOpenLoop, "")

	t.Log("Both sources report the stall.")
	const stalled = "stalled: its mount does not answer on " + nodeName
	mend := server.impairLink("loss 100%", "match ip dport 2049 0xffff")
	awaitBoth(api.FilerPreemption, stalled)

	t.Log("Neither threads nor probes pile up in 30 periods.")
	agent := g.sh("systemctl show --value --property MainPID rh-agent")
	threads := func() int { return len(strings.Fields(g.sh("ls /proc/%s/task", agent))) }
	before := threads()
	time.Sleep(30 * time.Second)
	assert.LessOrEqual(t, threads(), before+3)
	probes, err := strconv.Atoi(g.sh("pgrep --count --full '^rh-filer-prob[e]' || true"))
	require.NoError(t, err)
	assert.LessOrEqual(t, probes, len(api.FilerSources))

	t.Log("The agent starts and ends other work, and restarts in order.")
	g.run(waveform("bystander", script("exec sleep 3600")))
	g.destroy("bystander")
	g.restartService()
	assert.NotContains(t, g.sh("journalctl --unit rh-agent --output cat --lines 50"), "timed out")
	awaitBoth(api.FilerPreemption, stalled)

	t.Log("All recovers with the link.")
	mend()
	awaitBoth(api.FilerOpenLoop, "")
	assert.Equal(t, pid, g.pid("reader", "main"))
}
