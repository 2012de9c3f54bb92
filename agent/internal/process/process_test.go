package process

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

type script struct {
	*Process
	t   *testing.T
	log string
}

func run(t *testing.T, text string) script {
	log := filepath.Join(t.TempDir(), "log")
	output, _, err := OpenLog(log, Account{})
	require.NoError(t, err)
	defer output.Close()
	p, err := Launch(Spec{
		Command: []string{"sh", "-c", text}, Env: map[string]string{"PATH": os.Getenv("PATH"), api.VarInstance: rand.Text()},
		Dir: t.TempDir(), Output: output,
	})
	require.NoError(t, err)
	t.Cleanup(func() { p.signal(9) })
	return script{p, t, log}
}

// lines waits until the script has printed n.
func (s script) lines(n int) []string {
	require.Eventually(s.t, func() bool { return len(strings.Fields(Tail(s.log, 0))) >= n }, time.Minute, 5*time.Millisecond)
	return strings.Fields(Tail(s.log, 0))
}

func (s script) stop(timeout time.Duration) bool {
	killed, err := s.Stop(s.t.Context(), timeout)
	require.NoError(s.t, err)
	return killed
}

func TestExitCauses(t *testing.T) {
	for text, want := range map[string]string{
		"true": "exited with status 0", "exit 3": "exited with status 3", "kill -SEGV $$": "was ended by SIGSEGV (segmentation fault)",
	} {
		s := run(t, text)
		<-s.Done()
		assert.Equal(t, want, s.Exit().String())
		assert.Equal(t, text == "true", s.Exit().Success())
	}
}

func TestStopEscalates(t *testing.T) {
	s := run(t, `trap 'echo INT' INT; trap 'echo TERM' TERM; echo ready; exec 2>/dev/null; while :; do sleep 0.01; done`)
	s.lines(1)
	assert.True(t, s.stop(2*time.Second))
	assert.Equal(t, []string{"ready", "INT", "TERM"}, s.lines(3))
}

func TestStopLetsAHandlerFinish(t *testing.T) {
	s := run(t, `trap 'sleep 0.3 && echo closed; exit' INT; echo ready; while :; do sleep 0.01; done`)
	s.lines(1)
	assert.False(t, s.stop(time.Hour))
	assert.Equal(t, []string{"ready", "closed"}, s.lines(2))
}

func TestStopEndsTheWholeTreeAndNothingElse(t *testing.T) {
	const child = `sh -c 'echo $$; exec sleep 3600'`
	bystander := run(t, "exec sleep 3600")
	// A background job, an orphan with no environment, a daemon, and a child that left the session with none.
	s := run(t, child+" & (env -i "+child+" &); (setsid "+child+" &); setsid env -i "+child+" & wait")
	var children []Identity
	for _, line := range s.lines(4) {
		pid, _ := strconv.Atoi(line)
		stat, err := readStat(pid)
		require.NoError(t, err)
		children = append(children, Identity{pid, stat.Starttime})
	}
	assert.False(t, s.stop(time.Hour))
	for _, id := range children {
		assert.False(t, id.Alive())
	}
	assert.True(t, bystander.Alive())
}

func TestALaterAgentFindsAndAdoptsAProcess(t *testing.T) {
	s := run(t, "echo ready; sleep 3600; true")
	s.lines(1)
	found, err := Find(s.instance)
	require.NoError(t, err)
	require.Equal(t, s.Identity, found)

	adopted := script{Adopt(found, s.instance), t, s.log}
	adopted.stop(time.Minute)
	<-adopted.Done()
	assert.Contains(t, adopted.Exit().String(), "lost")
}

func TestARecycledPidIsNotSignalled(t *testing.T) {
	stranger := run(t, "exec sleep 3600")
	earlier := script{Adopt(Identity{stranger.PID, stranger.Start - 1}, "gone"), t, ""}
	<-earlier.Done()
	earlier.stop(0)
	assert.True(t, stranger.Alive())
}

func TestTailIsOfThisRunAndBounded(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	require.NoError(t, os.WriteFile(log, []byte("earlier\nnow\n"), 0o600))
	assert.Equal(t, "now", Tail(log, 8))
	require.NoError(t, os.WriteFile(log, []byte(strings.Repeat("line\n", 1000)), 0o600))
	assert.Equal(t, tailLines, strings.Count(Tail(log, 0), "line"))
}
