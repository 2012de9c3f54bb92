package logkeeper

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"terraform-provider-rh/agent/internal/logfile"
	"terraform-provider-rh/internal/api"
)

// node is a data directory with an agent that can be stopped and started.
type node struct {
	*testing.T
	*Client
	dir       string
	stopAgent func()
}

var source = Source{Instance: "id", Waveform: "w", Component: "c"}

func newNode(t *testing.T) *node {
	// The path is longer than that of a socket may be.
	n := &node{T: t, dir: filepath.Join(t.TempDir(), strings.Repeat("d", 120))}
	require.NoError(t, os.Mkdir(n.dir, 0o700))
	n.startAgent()
	t.Cleanup(func() {
		n.stopAgent()
		n.await(func() bool { return len(n.keepers()) == 0 })
	})
	return n
}

func (n *node) startAgent() {
	c := NewClient(n.dir, slog.New(slog.DiscardHandler))
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() { c.Run(ctx); close(done) }()
	n.Client, n.stopAgent = c, func() { cancel(); <-done; c.Close() }
}

func (n *node) await(condition func() bool) {
	n.Helper()
	require.Eventually(n, condition, time.Minute, 10*time.Millisecond)
}

func (n *node) keepers() (pids []int) {
	all, _ := procfs.AllProcs()
	for _, p := range all {
		if dir, _ := p.Cwd(); dir == n.dir {
			pids = append(pids, p.PID)
		}
	}
	return pids
}

func (n *node) signalKeeper(signal syscall.Signal) {
	var pids []int
	n.await(func() bool { pids = n.keepers(); return len(pids) == 1 })
	require.NoError(n, syscall.Kill(pids[0], signal))
}

func (n *node) begin(s Source) *os.File {
	output, err := n.Begin(s, os.Geteuid())
	require.NoError(n, err)
	n.Cleanup(func() { _ = output.Close() })
	return output
}

func (n *node) launch(script string) *exec.Cmd {
	output := n.begin(source)
	defer output.Close()
	cmd := exec.CommandContext(n.Context(), "sh", "-c", script)
	cmd.Stdout, cmd.Stderr = output, output
	require.NoError(n, cmd.Start())
	return cmd
}

func (n *node) read(s Source) (text string, marks []string) {
	q := api.LogQuery{Lines: -1, Times: true}
	for more := true; more; {
		chunk, err := logfile.NewDir(n.dir).Of(s.Waveform, s.Component).Read(q)
		require.NoError(n, err)
		for _, stamp := range chunk.Stamps {
			if stamp.Mark != "" {
				marks = append(marks, stamp.Mark)
			}
		}
		text, q.After, more = text+string(chunk.Text), &chunk.End, chunk.Remaining > 0
	}
	return text, marks
}

func TestOpeningTheOutputAnewErasesNothing(t *testing.T) {
	n := newNode(t)
	for range 2 {
		require.NoError(t, n.launch("set -e; echo one; echo two >/dev/stderr; echo three >/dev/stdout; printf four").Wait())
		n.End(source, "exited")
	}
	text, marks := n.read(source)
	assert.Equal(t, strings.Repeat("one\ntwo\nthree\nfour", 2), text)
	assert.Equal(t, []string{"launched", "exited", "launched", "exited"}, marks)
	n.await(func() bool {
		left, _ := os.ReadDir(filepath.Join(n.dir, pipesDir))
		return len(left)+len(n.keepers()) == 0
	})
}

func TestTheKeeperOutlivesItsAgentAndEndsWithTheLastWriter(t *testing.T) {
	n := newNode(t)
	output := n.begin(source)
	n.stopAgent()
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM} {
		n.signalKeeper(signal)
	}
	// This is far more than the pipe holds, and than the log.
	_, err := output.WriteString(strings.Repeat("0123456789\n", 3<<20) + "end\n")
	require.NoError(t, errors.Join(err, output.Close()))
	n.await(func() bool { return len(n.keepers()) == 0 })
	text, _ := n.read(source)
	assert.True(t, strings.HasSuffix(text, "0123456789\nend\n"))
	assert.LessOrEqual(t, len(text), logfile.MaxBytes)
}

func TestAKeeperThatIsKilledLosesAndDoublesNothing(t *testing.T) {
	n := newNode(t)
	stop := filepath.Join(t.TempDir(), "stop")
	cmd := n.launch(`i=0; until test -e ` + stop + `; do test $i -lt 1000000 && echo $((i += 1)); done; echo end $i`)
	for range 4 {
		before := logfile.NewDir(n.dir).Of("w", "c").End()
		n.await(func() bool { return logfile.NewDir(n.dir).Of("w", "c").End() > before })
		killed := n.keepers()
		n.signalKeeper(syscall.SIGKILL)
		n.await(func() bool { return !slices.Equal(n.keepers(), killed) })
	}
	// The last lines are written, and their writer ends, before the agent has started another keeper.
	require.NoError(t, os.WriteFile(stop, nil, 0o600))
	require.NoError(t, cmd.Wait())
	n.End(source, "exited")

	text, _ := n.read(source)
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, line := range lines[:len(lines)-1] {
		if line != fmt.Sprint(i+1) {
			t.Fatalf("line %d is %q", i+1, line)
		}
	}
	assert.Equal(t, fmt.Sprint("end ", len(lines)-1), lines[len(lines)-1])
}

func TestOutputWaitsInItsPipeWhileNeitherAgentNorKeeperRuns(t *testing.T) {
	n := newNode(t)
	output := n.begin(source)
	n.stopAgent()
	n.signalKeeper(syscall.SIGKILL)
	n.await(func() bool { return len(n.keepers()) == 0 })
	_, err := output.WriteString("alone\n")
	require.NoError(t, err)
	n.startAgent()
	n.Resume(source)
	text, _ := n.read(source)
	assert.Equal(t, "alone\n", text)
}

func TestOneKeeperServesManyComponentsAndTwoCopiesOfOne(t *testing.T) {
	n := newNode(t)
	var complaints bytes.Buffer
	n.log = slog.New(slog.NewTextHandler(&complaints, nil))
	sourceOf := func(i int) Source { return Source{fmt.Sprint(i), "w", fmt.Sprint("c", i/2)} }
	outputs := make([]*os.File, 1000)
	var launches sync.WaitGroup
	for i := range outputs {
		launches.Go(func() { outputs[i] = n.begin(sourceOf(i)) })
	}
	launches.Wait()
	assert.Empty(t, complaints.String(), "every request has had its reply")
	assert.Len(t, n.keepers(), 1)
	for i, output := range outputs {
		_, err := fmt.Fprintln(output, i)
		require.NoError(t, errors.Join(err, output.Close()))
		n.End(sourceOf(i), "exited")
	}
	text, _ := n.read(sourceOf(298))
	assert.Equal(t, "298\n299\n", text)
}

func TestAFullDiskDropsOutputAndSaysSo(t *testing.T) {
	n := newNode(t)
	logs := filepath.Join(n.dir, "logs")
	require.NoError(t, os.Mkdir(logs, 0o700))
	if syscall.Mount("tmpfs", logs, "tmpfs", 0, "size=256k") != nil {
		t.Skip("this user cannot mount")
	}
	defer func() { assert.NoError(t, syscall.Unmount(logs, syscall.MNT_DETACH)) }()
	output := n.begin(source)
	require.Error(t, os.WriteFile(filepath.Join(logs, "filler"), make([]byte, 1<<20), 0o600))
	_, err := output.Write(make([]byte, 5<<20))
	require.NoError(t, err)
	n.await(func() bool { waiting, _ := unix.IoctlGetInt(int(output.Fd()), unix.TIOCINQ); return waiting == 0 })

	require.NoError(t, os.Remove(filepath.Join(logs, "filler")))
	_, err = output.WriteString("room again\n")
	require.NoError(t, err)
	n.End(source, "exited")
	text, marks := n.read(source)
	assert.Equal(t, "room again\n", text)
	assert.Equal(t, []string{"launched", "output is being dropped: no space left on device", "5242880 bytes of output were dropped", "exited"}, marks)
}
