package process

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/model"
)

// holding returns a script that fills so many megabytes, and then runs more Perl and sleeps.
func holding(mb int, then string) string {
	return fmt.Sprintf(`exec perl -e '$| = 1; vec($held, (%d << 20) - 1, 8) = 1; %s; print "ready\n"; sleep 3600'`, mb, then)
}

// awaitMemory waits until the script is measured at so many megabytes, give or take Perl's own.
func (s script) awaitMemory(mb float64) (bytes int64) {
	s.t.Helper()
	require.EventuallyWithT(s.t, func(c *assert.CollectT) {
		bytes = s.sample().MemoryBytes
		assert.InDelta(c, mb, float64(bytes)/megabyte, 5)
	}, time.Minute, 20*time.Millisecond)
	return bytes
}

func TestMemoryCountsEveryProcessAndSharedPagesOnce(t *testing.T) {
	s := run(t, NewTracker(self), holding(40, `$SIG{USR1} = sub { $held =~ tr/\0/x/; sleep 3600 }; fork; fork`))
	s.words(4)
	s.awaitMemory(40)
	assert.Greater(t, s.Usage().ResidentBytes, int64(160*megabyte))

	// The write copies the pages, and changes no resident size.
	require.NoError(t, syscall.Kill(s.PID, syscall.SIGUSR1))
	s.awaitMemory(80)
}

func TestMemoryLeavesOutThePageCache(t *testing.T) {
	file, err := os.Open(os.Args[0])
	require.NoError(t, err)
	defer file.Close()
	own := []stat{{Identity: Identity{PID: os.Getpid()}}}
	before := memoryOf(own)
	const size = 4 * megabyte
	for range 25 {
		mapped, err := syscall.Mmap(int(file.Fd()), 0, size, syscall.PROT_READ, syscall.MAP_SHARED|syscall.MAP_POPULATE)
		require.NoError(t, err)
		t.Cleanup(func() { _ = syscall.Munmap(mapped) })
	}
	assert.Less(t, memoryOf(own)-before, int64(20*megabyte))
}

func TestTheAgentKillsAComponentAtItsMemoryLimit(t *testing.T) {
	eachKernel(t, func(t *testing.T, tracker *Tracker) {
		s := run(t, tracker, "("+holding(30, "")+") & ("+holding(30, "")+") & wait")
		s.words(2)
		used := s.awaitMemory(60)
		require.NoError(t, s.Enforce(model.Share{MemoryLimitMB: 70}, used, false))
		assert.True(t, s.Alive())

		require.NoError(t, s.Enforce(model.Share{MemoryLimitMB: 50}, used, false))
		<-s.Done()
		assert.Regexp(t, `^ran out of memory \(OOM\), and was killed by the agent at 6\d MB, over its memory_limit_mb of 50$`, s.Exit().String())
	})
}

func TestAComponentOverItsFloorIsSteeredToTheOOMKillerAndBack(t *testing.T) {
	s := run(t, NewTracker(self), "sleep 3600 & echo $!; wait")
	child, _ := strconv.Atoi(s.words(1)[0])
	s.awaitMemory(0)
	setOOMScore(child, "700")
	own := oomScore(s.PID)

	require.NoError(t, s.Enforce(model.Share{}, 0, true))
	assert.Equal(t, []string{"1000", "1000"}, []string{oomScore(s.PID), oomScore(child)})
	require.NoError(t, s.Enforce(model.Share{}, 0, false))
	assert.Equal(t, []string{own, "700"}, []string{oomScore(s.PID), oomScore(child)})
}

func TestAComponentDoesNotInheritTheAgentsOOMScore(t *testing.T) {
	own, usual := oomScore(os.Getpid()), agentScore
	if own != neutralScore {
		t.Skip("this process may be unable to lower its score to 0")
	}
	t.Cleanup(func() { agentScore = usual; setOOMScore(os.Getpid(), own) })
	agentScore = func() string { return "300" }
	setOOMScore(os.Getpid(), "300")

	assert.Equal(t, []string{"0"}, run(t, NewTracker(self), "cat /proc/self/oom_score_adj").words(1))
	assert.Equal(t, "300", oomScore(os.Getpid()))
}

func TestWeightsFollowTheCharges(t *testing.T) {
	tree := flatTree(t.TempDir())
	tree.dedicated, tree.controllers, tree.cores = true, []string{"cpu", "memory"}, 10
	shares := map[string]model.Share{
		"alone":  {Cores: 2, MemoryMB: 100, CPULimit: 2.5, MemoryLimitMB: 200},
		"bare":   {MemoryMB: 10},
		"member": {Cores: 1, MemoryMB: 1, Group: "r", GroupCores: 3},
		"guest":  {MemoryMB: 2, Group: "r", GroupCores: 3},
		"large":  {Cores: 1, Group: "c", GroupCores: 0.5},
	}
	for instance, share := range shares {
		require.NoError(t, tree.place(instance, tree.leafOf(instance), share))
	}
	require.NoError(t, tree.balance())

	home := func(instance string) cgroup { return tree.current(instance) }
	above := func(c cgroup) cgroup { return cgroup(filepath.Dir(string(c))) }
	for c, want := range map[cgroup][]string{
		tree.root:             {"800", bytesOf(113)},
		home("alone"):         {"2000", bytesOf(100)},
		above(home("bare")):   {"2000", bytesOf(10)},
		above(home("member")): {"3000", bytesOf(3)},
		home("member"):        {"1000", bytesOf(1)},
		above(home("guest")):  {"1000", bytesOf(2)},
		above(home("large")):  {"1000", "0"},
	} {
		assert.Equal(t, want, []string{c.read("cpu.weight"), c.read("memory.low")}, c)
	}
	assert.Equal(t, []string{"250000 100000", bytesOf(200)}, []string{home("alone").read("cpu.max"), home("alone").read("memory.max")})
	assert.Equal(t, []string{"max 100000", "max"}, []string{home("bare").read("cpu.max"), home("bare").read("memory.max")})
}

func TestAChangedShareMovesARunningComponent(t *testing.T) {
	var dirs [2]string
	for i := range dirs {
		dirs[i] = filepath.Join(ownCgroup(), "rh-test-"+rand.Text())
		if !filepath.IsAbs(dirs[i]) || os.Mkdir(dirs[i], 0o755) != nil {
			t.Skip("this user can make no cgroup v2")
		}
		t.Cleanup(func() { cgroup(dirs[i]).remove() })
	}
	earlier := NewTracker(self)
	earlier.cgroups = flatTree(dirs[0])
	s := run(t, earlier, "sleep 3600 & echo ready; wait")
	s.words(1)
	recorded := earlier.CgroupFor(s.instance, model.Share{})

	// Each share is given by a new agent, whose record still names the first cgroup.
	var p script
	for _, share := range []model.Share{{}, {Cores: 1}, {Group: "collocation-w/g", GroupCores: 1}} {
		tracker := NewTracker(self)
		require.NoError(t, tracker.UseCgroup(dirs[1], 2))
		p = script{Process: tracker.Attach(s.Identity, s.instance, recorded), t: t}
		require.NoError(t, p.Enforce(share, p.awaitMemory(0), false))
		assert.Len(t, cgroup(tracker.CgroupFor(s.instance, share)).processes(), 2)
	}
	assert.NoDirExists(t, recorded)
	p.stop(0)
	left, _ := filepath.Glob(dirs[1] + "/rh-*")
	assert.Equal(t, []string{dirs[1] + "/" + placeholderCgroup}, left)
}
