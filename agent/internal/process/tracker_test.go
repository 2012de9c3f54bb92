package process

import (
	"bufio"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// awaitQuiet samples until the script is asleep, and the tracker has seen that.
func (s script) awaitQuiet() {
	s.t.Helper()
	require.Eventually(s.t, func() bool {
		err := s.tracker.Scan()
		usage, changed := s.Measure(time.Now())
		return err == nil && usage.Processes > 0 && !changed
	}, time.Minute, 5*time.Millisecond)
}

func (s script) awaitSample(holds func(Usage) bool) {
	s.t.Helper()
	require.Eventually(s.t, func() bool { return holds(s.sample()) }, 20*time.Second, 5*time.Millisecond)
}

func TestASampleOfComponentsThatSleepReadsNoFile(t *testing.T) {
	eachKernel(t, func(t *testing.T, tracker *Tracker) {
		var scripts []script
		for range 20 {
			scripts = append(scripts, run(t, tracker, "exec sleep 3600"))
		}
		// To open a file, its name must be allocated.
		require.Eventually(t, func() bool {
			return testing.AllocsPerRun(5, func() {
				_ = tracker.Scan()
				for _, s := range scripts {
					s.Measure(time.Now())
				}
			}) == 0
		}, time.Minute, 5*time.Millisecond)
	})
}

func TestWhatAQuietComponentBeginsToDoShowsInTheNextSample(t *testing.T) {
	eachKernel(t, func(t *testing.T, tracker *Tracker) {
		s := run(t, tracker, `exec perl -e '$| = 1; $SIG{USR1} = sub { fork and return; print "child\n"; 1 until (times)[0] > 0.2; print "burnt\n" };
			print "ready\n"; sleep 3600 while 1'`)
		s.words(1)
		s.awaitQuiet()

		require.NoError(t, syscall.Kill(s.PID, syscall.SIGUSR1))
		s.words(3)
		usage := s.sample()
		require.Equal(t, 2, usage.Processes)
		require.GreaterOrEqual(t, usage.CPUSeconds, 0.2)

		s.awaitQuiet()
		require.NoError(t, syscall.Kill(s.PID, syscall.SIGSTOP))
		s.awaitSample(func(u Usage) bool { return u.Paused })
		s.awaitQuiet()
		require.NoError(t, syscall.Kill(s.PID, syscall.SIGCONT))
		s.awaitSample(func(u Usage) bool { return !u.Paused })
		s.awaitQuiet()
		require.NoError(t, syscall.Kill(s.PID, syscall.SIGKILL))
		s.awaitSample(func(u Usage) bool { return u.Processes == 1 })
	})
}

func TestAStopLeavesNoFileOpen(t *testing.T) {
	eachKernel(t, func(t *testing.T, tracker *Tracker) {
		s := run(t, tracker, `exec perl -e 'select undef, undef, undef, 0.001 while 1'`)
		s.awaitSample(func(Usage) bool { return s.statFile.path != "" })
		s.stop(time.Hour)
		s.sample()
		require.Zero(t, s.statFile)
		require.Zero(t, s.cgroupFile)
	})
}

func TestTheChildOfAStrangerWithAMembersOldPIDIsNoMember(t *testing.T) {
	tracker := NewTracker(self)
	s := run(t, tracker, "exec sleep 3600")
	s.awaitQuiet()

	stranger := exec.CommandContext(t.Context(), "sh", "-c", "sleep 3600 & echo forked; wait")
	stranger.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	output, err := stranger.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, stranger.Start())
	defer func() {
		_ = syscall.Kill(-stranger.Process.Pid, syscall.SIGKILL)
		_ = stranger.Wait()
	}()
	_, err = bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)

	// This is what the tracker knows if a member had the stranger's pid at the last scan.
	tracker.attributions[stranger.Process.Pid] = attribution{start: 1, component: s.Process}
	require.NoError(t, tracker.scan(false))
	require.Len(t, s.sampled(), 1)
}
