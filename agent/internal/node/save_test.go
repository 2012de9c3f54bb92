package node

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/api"
)

// fillDisk makes writes to the store fail, until the returned function is called. To that end
// it swaps the store's file descriptor for one that can only read.
func (a *alone) fillDisk() (free func()) {
	path := filepath.Join(a.Dir, "node.db")
	isStore := func(fd int) bool {
		target, _ := os.Readlink("/proc/self/fd/" + strconv.Itoa(fd))
		return target == path
	}
	fd := 0
	for ; !isStore(fd); fd++ {
		require.Less(a, fd, 1000)
	}
	writable, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	require.NoError(a, err)
	readOnly, err := os.Open(path)
	require.NoError(a, err)
	require.NoError(a, errors.Join(unix.Dup3(int(readOnly.Fd()), fd, unix.O_CLOEXEC), readOnly.Close()))
	free = sync.OnceFunc(func() {
		if isStore(fd) { // Otherwise the agent has been stopped meanwhile.
			require.NoError(a, unix.Dup3(writable, fd, unix.O_CLOEXEC))
		}
		require.NoError(a, unix.Close(writable))
	})
	a.Cleanup(free)
	return free
}

func (a *alone) stored() supervise.Record {
	records, err := readAll[supervise.Record](a.store, instancesTable)
	require.NoError(a, err)
	require.Len(a, records, 1)
	return records[0]
}

// endOnFullDisk runs a job that exits with status while nothing can be written.
func (a *alone) endOnFullDisk(status string, policy model.Policy, outcome api.State) (free func()) {
	a.assign("job", "until test -e go; do sleep 0.02; done; exit "+status, policy)
	a.await(func() bool {
		return a.report().Instances[0].State == api.StateRunning && a.stored().Status.State == api.StateRunning
	})
	free = a.fillDisk()
	require.NoError(a, os.Mkdir(filepath.Join(a.Dir, "work", "w", "job", "go"), 0o755))
	a.awaitState("job", outcome)
	require.Equal(a, api.StateRunning, a.stored().Status.State)
	return free
}

func TestAFailedWriteIsTriedAgain(t *testing.T) {
	a := newRefused(t)
	free := a.endOnFullDisk("0", model.Policy{Restart: api.RestartOnFailure}, api.StateFinished)
	free()
	a.await(func() bool { return a.stored().Status.State == api.StateFinished })
}

func TestAnEventThatCouldNotBeWrittenIsWrittenLater(t *testing.T) {
	a := newRefused(t)
	free := a.endOnFullDisk("3", model.Policy{Restart: api.RestartNever}, api.StateFailed)
	free()
	var events []api.Event
	a.await(func() bool {
		events, _ = readAll[api.Event](a.store, eventsTable)
		return len(events) > 0
	})
	assert.Equal(t, "exited with status 3", events[0].Cause)
}

func TestTheDomainTellsANewAgentOfAFinishThatWasNeverWritten(t *testing.T) {
	a := newAlone(t)
	free := a.endOnFullDisk("0", model.Policy{Restart: api.RestartOnFailure}, api.StateFinished)
	assignment := a.stored().Assignment
	a.stop()
	free()

	a.boot("first")
	assignment.Seen = api.StateFinished
	a.apply(a.ctx, nodeapi.Assignments{Instances: []model.Assignment{assignment}})
	assert.Zero(t, a.awaitState("job", api.StateFinished).Crashes)
}

func TestNothingIsLaunchedUntilTheLaunchIsOnRecord(t *testing.T) {
	a := newRefused(t)
	free := a.fillDisk()
	a.assign("job", "mkdir ran", model.Policy{Restart: api.RestartNever})
	assert.Contains(t, a.awaitState("job", api.StateWaiting).Cause, "its node cannot write its records")
	ran := filepath.Join(a.Dir, "work", "w", "job", "ran")
	assert.NoDirExists(t, ran)

	free()
	assert.Zero(t, a.awaitState("job", api.StateFinished).Crashes)
	assert.DirExists(t, ran)
}
