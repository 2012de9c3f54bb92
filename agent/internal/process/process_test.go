package process

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"golang.org/x/sys/unix"

	"terraform-provider-rh/internal/api"
)

type script struct {
	*Process
	t   *testing.T
	log string
}

var self = Account{UID: os.Geteuid()}

// eachKernel runs a test as on a new kernel, an old one, and in a delegated cgroup.
func eachKernel(t *testing.T, test func(*testing.T, *Tracker)) {
	tracker := func(cgroups string, withoutPidfd bool) *Tracker {
		tracker := NewTracker(self)
		tracker.cgroups, tracker.withoutPidfd = flatTree(cgroups), withoutPidfd
		return tracker
	}
	t.Run("session", func(t *testing.T) { test(t, tracker("", false)) })
	t.Run("without pidfd", func(t *testing.T) { test(t, tracker("", true)) })
	t.Run("cgroup", func(t *testing.T) {
		dir := filepath.Join(ownCgroup(), "rh-test-"+rand.Text())
		if !filepath.IsAbs(dir) || os.Mkdir(dir, 0o755) != nil {
			t.Skip("this user can make no cgroup v2")
		}
		t.Cleanup(func() { assert.NoError(t, os.Remove(dir), "each component's cgroup has been removed") })
		test(t, tracker(dir, false))
	})
}

func run(t *testing.T, tracker *Tracker, text string, changes ...func(*Spec)) script {
	output, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer output.Close()
	spec := Spec{
		Command: []string{"sh", "-c", text}, Env: map[string]string{"PATH": os.Getenv("PATH"), api.VarInstance: rand.Text()},
		Dir: t.TempDir(), Output: output,
	}
	for _, change := range changes {
		change(&spec)
	}
	p, err := tracker.Launch(spec)
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = p.Stop(context.Background(), unix.SIGINT, 0) })
	return script{p, t, output.Name()}
}

// sample does what the node does twice a second.
func (s script) sample() Usage {
	assert.NoError(s.t, s.tracker.Scan())
	usage, _ := s.Measure(time.Now())
	return usage
}

// words waits until the script has printed n.
func (s script) words(n int) []string {
	var words []string
	require.Eventually(s.t, func() bool {
		text, _ := os.ReadFile(s.log)
		words = strings.Fields(string(text))
		return len(words) >= n
	}, time.Minute, 5*time.Millisecond)
	return words
}

func (s script) stop(timeout time.Duration) bool {
	killed, err := s.Stop(s.t.Context(), unix.SIGINT, timeout)
	require.NoError(s.t, err)
	return killed
}

func TestExitCauses(t *testing.T) {
	eachKernel(t, func(t *testing.T, tracker *Tracker) {
		for text, want := range map[string]string{
			"true": "exited with status 0", "exit 3": "exited with status 3", "kill -SEGV $$": "was ended by SIGSEGV (segmentation fault)",
		} {
			s := run(t, tracker, text)
			<-s.Done()
			assert.Equal(t, want, s.Exit().String())
			assert.Equal(t, text == "true", s.Exit().Success())
		}
	})
}

func TestStopEscalates(t *testing.T) {
	s := run(t, NewTracker(self), `trap 'echo INT' INT; trap 'echo TERM' TERM; echo ready; exec 2>/dev/null; while :; do sleep 0.01; done`)
	s.words(1)
	assert.True(t, s.stop(2*time.Second))
	assert.Equal(t, []string{"ready", "INT", "TERM"}, s.words(3))
}

func TestStopLetsAHandlerFinish(t *testing.T) {
	s := run(t, NewTracker(self), `trap 'sleep 0.3 && echo closed; exit' INT; echo ready; while :; do sleep 0.01; done`)
	s.words(1)
	assert.False(t, s.stop(time.Hour))
	assert.Equal(t, []string{"ready", "closed"}, s.words(2))
}

func TestTheWholeTreeIsMeasuredAndEndedAndNothingElse(t *testing.T) {
	eachKernel(t, func(t *testing.T, tracker *Tracker) {
		const child = `sh -c 'echo $$; exec sleep 3600'`
		// A background job, an orphan with no environment, a daemon, and a child that left the session with none.
		children := []string{child + " &", "(env -i " + child + " &);", "(setsid " + child + " &);", "setsid env -i " + child + " &"}
		if tracker.Cgroup() != "" {
			children = append(children, "(setsid env -i "+child+" &);") // only a cgroup finds a daemon that has shed all
		}
		bystander, s := run(t, tracker, "exec sleep 3600"), run(t, tracker, strings.Join(children, " ")+" wait")
		var ids []Identity
		for _, word := range s.words(len(children)) {
			pid, _ := strconv.Atoi(word)
			st, err := readStat(pid)
			require.NoError(t, err)
			ids = append(ids, st.Identity)
		}
		require.Eventually(t, func() bool {
			return s.sample().Processes == len(children)+1 && bystander.sample().Processes == 1
		}, time.Minute, 5*time.Millisecond)
		assert.GreaterOrEqual(t, s.OpenFiles(), 3*len(children))

		assert.False(t, s.stop(time.Hour))
		for _, id := range ids {
			assert.False(t, id.Alive())
		}
		assert.True(t, bystander.Alive())
	})
}

func TestTheTimeOfChildrenThatHaveEndedCounts(t *testing.T) {
	eachKernel(t, func(t *testing.T, tracker *Tracker) {
		s := run(t, tracker, `sh -c 'ulimit -t 1; while :; do :; done' 2>/dev/null; echo done; exec sleep 3600`)
		require.Eventually(t, func() bool { return slices.Contains(s.words(1), "done") }, time.Minute, 5*time.Millisecond)
		assert.InDelta(t, 1, s.Usage().CPUSeconds, 0.3)
	})
}

func TestALaterAgentFindsAndAdoptsAProcess(t *testing.T) {
	eachKernel(t, func(t *testing.T, tracker *Tracker) {
		s := run(t, NewTracker(self), "echo ready; sleep 3600; true")
		s.words(1)
		found, err := tracker.Find(s.instance)
		require.NoError(t, err)
		require.Equal(t, s.Identity, found)
		unrelated, err := NewTracker(Account{UID: self.UID + 1}).Find(s.instance)
		require.NoError(t, err)
		assert.Zero(t, unrelated, "the mark counts only for the components' user")

		adopted := script{tracker.Attach(found, s.instance, ""), t, s.log}
		adopted.stop(time.Minute)
		<-adopted.Done()
		assert.False(t, adopted.Exit().Success())
		assert.False(t, s.Alive())
	})
}

func TestARecycledPidIsNotSignalled(t *testing.T) {
	eachKernel(t, func(t *testing.T, tracker *Tracker) {
		unrelated := run(t, NewTracker(self), "sleep 3600 & echo $!; wait")
		unrelated.words(1)
		earlier := script{tracker.Attach(Identity{unrelated.PID, unrelated.Start - 1}, "gone", ""), t, ""}
		<-earlier.Done()
		assert.Contains(t, earlier.Exit().String(), "lost")
		earlier.stop(0)
		assert.Equal(t, 2, unrelated.Usage().Processes)
	})
}

func TestASessionThatOnlyBearsADeadLeadersPidIsNotSignalled(t *testing.T) {
	unrelated := run(t, NewTracker(self), "sleep 3600 & echo $!")
	unrelated.words(1)
	<-unrelated.Done()
	earlier := script{NewTracker(self).Attach(Identity{unrelated.PID, unrelated.Start - 1}, "gone", ""), t, ""}
	earlier.stop(0)
	assert.Equal(t, 1, unrelated.Usage().Processes)
}

func TestAStopThatIsTakenUpAgainDoesNotRepeatItsSignal(t *testing.T) {
	s := run(t, NewTracker(self), `trap 'echo INT' INT; trap 'echo TERM; exit' TERM; echo ready; exec 2>/dev/null; while :; do sleep 0.01; done`)
	s.words(1)
	_, err := s.ContinueStop(t.Context(), unix.SIGINT, time.Hour, time.Now().Add(-time.Hour/2+time.Second))
	require.NoError(t, err)
	assert.Equal(t, []string{"ready", "TERM"}, s.words(2))
}

func TestAProgramsNameCannotShiftTheFields(t *testing.T) {
	st, err := parseStat(7, []byte("7 (a) Z 1 1 (b) S 2 7 7 0 -1 4194560 1 2 3 4 10 20 30 40 20 0 3 0 555 9000 66 18446744073709551615 1 1 1 0 0 0 0 2 4 0\n"))
	require.NoError(t, err)
	assert.Equal(t, stat{Identity{7, 555}, 'S', 2, 7, 100, 3, 66, 4, 2, 4, 0}, st)
}

func TestABindingIsTheChildsAlone(t *testing.T) {
	var own mask
	require.NoError(t, affinityOf(thisThread, unix.SYS_SCHED_GETAFFINITY, &own))
	last := own.set()[len(own.set())-1:]
	const show = "grep Cpus_allowed_list /proc/self/status"
	tracker := NewTracker(self)
	for range 20 {
		bound := run(t, tracker, show, func(spec *Spec) { spec.Binding.CPUs = last })
		assert.Equal(t, last.String(), bound.words(2)[1])
		assert.Equal(t, own.set().String(), run(t, tracker, show).words(2)[1])
	}
}

func TestLimitsAreTheChildsAlone(t *testing.T) {
	rtprio, memlock := Grants()
	if memlock == api.Unlimited {
		memlock = 100
	}
	const show = "ulimit -l; grep 'realtime priority' /proc/self/limits"
	tracker := NewTracker(self)
	before := run(t, tracker, show).words(5)
	granted := run(t, tracker, show, func(spec *Spec) { spec.MemlockMB, spec.RTPrio = new(memlock/2), &rtprio }).words(5)
	assert.Equal(t, fmt.Sprint(memlock/2*1024), granted[0])
	assert.Equal(t, fmt.Sprint(rtprio), granted[4])
	assert.Equal(t, before, run(t, tracker, show).words(5))
}
