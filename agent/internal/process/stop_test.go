package process

import (
	"compress/gzip"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestRecorder is no test. It is a program for the tests below, which feeds a gzip child
// and on a signal takes its time to close that.
func TestRecorder(t *testing.T) {
	if os.Getenv("RECORDER") == "" {
		t.Skip("the tests of Stop run this")
	}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGUSR1)
	file, err := os.Create("out.gz")
	require.NoError(t, err)
	child := exec.Command("gzip")
	child.Stdout = file
	input, err := child.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	_, _ = io.WriteString(input, "first\n")
	_, _ = os.Stdout.WriteString("ready\n")
	<-signals
	time.Sleep(2 * drainPause)
	require.Empty(t, signals, "a second signal")
	_, _ = io.WriteString(input, "last\n")
	require.NoError(t, input.Close())
	if os.Getenv("RECORDER") == "waits" {
		require.NoError(t, child.Wait())
	}
}

// runBash runs a script in dir, in which $record is the command line of TestRecorder.
func runBash(t *testing.T, dir, text string) script {
	program, err := os.Executable()
	require.NoError(t, err)
	s := run(t, NewTracker(self), text, func(spec *Spec) {
		spec.Command[0], spec.Dir = "bash", dir
		spec.Env["RECORDER"], spec.Env["record"] = "waits", program+" -test.run ^TestRecorder$"
	})
	s.words(1)
	return s
}

// isRecording reports whether gzip has been started and all processes are asleep. One stage of
// a pipeline can say that it is ready before the shell has connected the next.
func (s script) isRecording() bool {
	members, _ := s.tracker.members(s.Process)
	hasGzip := slices.ContainsFunc(members, func(m stat) bool {
		name, _ := os.ReadFile(procFile(m.PID, "comm"))
		return string(name) == "gzip\n"
	})
	return hasGzip && !slices.ContainsFunc(members, func(m stat) bool { return m.state != 'S' })
}

// untilSignalled is a foreground command that says when it is ready for its signal.
const untilSignalled = `sh -c "echo ready >&2; exec sleep 3600"`

func TestARecordingIsWholeAfterAStop(t *testing.T) {
	const closeSlowly = `trap "sleep 0.5; echo last >&3; exec 3>&-; wait; exit" INT TERM USR1; echo first >&3; `
	for name, text := range map[string]string{
		"a program":                        `exec $record`,
		"a program that does not wait":     `RECORDER=leaves exec $record`,
		"behind two shells":                `sh -c '$record; true'; true`,
		"a script with a FIFO":             `exec sh -c 'mkfifo p; gzip <p >out.gz & exec 3>p; eval "$0"' '` + closeSlowly + untilSignalled + `'`,
		"a script with a substitution":     `exec 3> >(gzip >out.gz); ` + closeSlowly + untilSignalled,
		"a script at the head of a pipe":   `{ exec 3>&1; ` + closeSlowly + untilSignalled + `; } | cat | gzip >out.gz`,
		"a trap after a pipeline":          `trap 'echo last | gzip >>out.gz; exit' $signal; { echo first; ` + untilSignalled + `; } | gzip >out.gz`,
		"a pipeline with no handler":       `{ echo first; echo last; ` + untilSignalled + `; } | gzip >out.gz`,
		"a script that passes a signal on": `$record & trap 'kill $!; wait; exit' INT TERM USR1; wait`,
	} {
		for _, first := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGUSR1} {
			t.Run(name+"/"+first.String(), func(t *testing.T) {
				t.Parallel()
				dir := t.TempDir()
				s := runBash(t, dir, "signal="+strconv.Itoa(int(first))+"; "+text)
				require.Eventually(t, s.isRecording, time.Minute, 10*time.Millisecond)
				killed, err := s.Stop(t.Context(), first, time.Hour)
				require.NoError(t, err)
				assert.False(t, killed)
				file, err := os.Open(filepath.Join(dir, "out.gz"))
				require.NoError(t, err)
				defer file.Close()
				unpacked, err := gzip.NewReader(file)
				require.NoError(t, err)
				recording, err := io.ReadAll(unpacked)
				require.NoError(t, err)
				assert.Equal(t, "first\nlast\n", string(recording))
			})
		}
	}
}

// With an hour's timeout, a stop that waited for any part of it would outlast the test.
func TestShellsStopWithoutWaitingForTheTimeout(t *testing.T) {
	for _, text := range []string{
		untilSignalled + ` | cat`,
		`sleep 3600 | sleep 3600 | ` + untilSignalled,
		`while :; do ` + untilSignalled + ` | cat; done`,
		`echo 'while :; do ` + untilSignalled + ` | cat; done' >script; exec bash script`,
		`sleep 3600 & ` + untilSignalled + ` & wait`,
		`x=$(` + untilSignalled + `); sleep 3600`,
		`trap "" INT; trap exit TERM; ` + untilSignalled + `; sleep 3600`,
		`mkfifo p; cat <>p | ` + untilSignalled + ` >p`,
		`(sleep 0.1; kill -STOP $$; echo ready) & sleep 3600; true`,
	} {
		t.Run(text, func(t *testing.T) {
			t.Parallel()
			assert.False(t, runBash(t, t.TempDir(), text).stop(time.Hour))
		})
	}
}

func TestTheFirstSignalIsTheChosenOne(t *testing.T) {
	s := run(t, NewTracker(self), `trap 'echo HUP; exit' HUP; echo ready; exec 2>/dev/null; while :; do sleep 0.01; done`)
	s.words(1)
	_, err := s.Stop(t.Context(), syscall.SIGHUP, time.Hour)
	require.NoError(t, err)
	assert.Equal(t, []string{"ready", "HUP"}, s.words(2))
}

func TestTheChildOfAStubbornProcessGetsSIGTERMBeforeSIGKILL(t *testing.T) {
	parent, child := stat{Identity: Identity{PID: -2, Start: 1}}, stat{Identity: Identity{PID: -3, Start: 2}, parent: -2}
	began := time.Now()
	turns := newTurns(parent.Identity, syscall.SIGINT, 20*time.Second, began)
	got := map[int]map[Identity]syscall.Signal{}
	for second := range 20 {
		if signals, _ := turns.next([]stat{parent, child}, began.Add(time.Duration(second)*time.Second)); len(signals) > 0 {
			got[second] = signals
		}
	}
	assert.Equal(t, map[int]map[Identity]syscall.Signal{
		0: {parent.Identity: syscall.SIGINT}, 10: {parent.Identity: syscall.SIGTERM}, 15: {child.Identity: syscall.SIGTERM},
	}, got)
}
