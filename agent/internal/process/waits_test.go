package process

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// A named pipe makes a call wait as a slow file does: an open until it has a writer, and then a read.
func TestFileWaitsNameTheFile(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "slow")
	require.NoError(t, unix.Mkfifo(file, 0o600))
	start := func(name string) *Process {
		command := exec.Command("cat", name)
		command.Dir = dir
		_, err := command.StdinPipe()
		require.NoError(t, err)
		require.NoError(t, command.Start())
		t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
		return &Process{tracker: &Tracker{}, members: []stat{{Identity: Identity{PID: command.Process.Pid}}}}
	}
	awaitFile := func(p *Process) {
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			assert.Equal(c, []FileWait{{Path: file, Threads: 1}}, p.FileWaits())
		}, time.Minute, 10*time.Millisecond)
	}
	onPipe, absolute, relative := start("-"), start(file), start("slow")
	awaitFile(absolute)
	awaitFile(relative)

	writer, err := os.OpenFile(file, os.O_WRONLY, 0)
	require.NoError(t, err)
	defer writer.Close()
	awaitFile(relative)

	require.Eventually(t, func() bool {
		return fileWaitOf(procFile(onPipe.members[0].PID, "")).Path != ""
	}, time.Minute, 10*time.Millisecond)
	assert.Empty(t, onPipe.FileWaits())
}
