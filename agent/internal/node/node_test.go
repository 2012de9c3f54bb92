package node

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/filestore"
	"terraform-provider-rh/agent/internal/host"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/bundle"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/token"
)

// alone is a node with real processes, whose domain never answers. All that it
// can measure of its machine is the mounts.
type alone struct {
	*testing.T
	*Node
	config Config
	ctx    context.Context
	stop   func()
}

func newAlone(t *testing.T) *alone {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = silent.Close() })
	return newAloneWith(t, silent.Addr().String())
}

// newRefused is like newAlone, but its domain hangs up, so that no launch waits for an answer.
func newRefused(t *testing.T) *alone {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	return newAloneWith(t, listener.Addr().String())
}

func newAloneWith(t *testing.T, domain string) *alone {
	a := &alone{T: t, config: Config{
		Dir: t.TempDir(), Machine: host.Machine(t.TempDir()), Account: process.Account{UID: os.Geteuid(), GID: os.Getegid()},
		Domain: client.ForNode(client.NewEndpoints(domain), ""), Log: slog.New(slog.DiscardHandler),
	}}
	require.NoError(t, os.MkdirAll(filepath.Join(string(a.config.Machine), "proc/self"), 0o755))
	a.boot("first")
	t.Cleanup(func() { a.powerOff() })
	return a
}

func (a *alone) boot(id string) {
	a.config.Facts.Machine = id
	n, err := Open(a.config)
	require.NoError(a, err)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- n.Run(ctx) }()
	a.Node, a.ctx, a.stop = n, ctx, func() { cancel(); require.NoError(a, <-done) }
	a.await(func() bool { return a.report().Load.Errors != nil })
}

func (a *alone) powerOff() {
	a.stop()
	for _, in := range a.allInstances() {
		if in.process != nil {
			_, _ = in.process.Stop(context.Background(), syscall.SIGINT, 0)
		}
	}
}

func (a *alone) assign(component, script string, policy model.Policy) {
	policy.SettleTime, policy.StopTimeout = max(policy.SettleTime, time.Nanosecond), time.Minute
	a.apply(a.ctx, nodeapi.Assignments{Instances: []model.Assignment{{
		ID: rand.Text(), Waveform: "w", Component: component, Goal: model.GoalRun, Policy: policy, Command: []string{"sh", "-c", script},
	}}})
}

func (a *alone) await(condition func() bool) {
	a.Helper()
	require.Eventually(a, condition, time.Minute, 5*time.Millisecond)
}

func (a *alone) awaitState(component string, state api.State) (found nodeapi.InstanceReport) {
	a.Helper()
	a.await(func() bool {
		for _, found = range a.report().Instances {
			if found.Component == component && found.State == state && (found.PID != 0) == (state == api.StateRunning) {
				return true
			}
		}
		return false
	})
	return found
}

func (a *alone) mount(table string) {
	require.NoError(a, os.WriteFile(filepath.Join(string(a.config.Machine), "proc/self/mountinfo"), []byte(table), 0o644))
}

func TestComponentsComeBackAfterARebootInStartOrder(t *testing.T) {
	a := newAlone(t)
	journal := filepath.Join(t.TempDir(), "journal")
	script := "echo $PWD >> " + journal + "; exec sleep 3600"
	for component, order := range map[string]int64{"late": 9, "early": 1} {
		a.assign(component, script, model.Policy{Restart: api.RestartOnFailure, StartOrder: order, SettleTime: time.Second})
	}
	a.assign("job", "exec sleep 3600", model.Policy{Restart: api.RestartNever, StartOrder: 1})
	for _, component := range []string{"late", "early", "job"} {
		a.awaitState(component, api.StateRunning)
	}
	a.powerOff()
	require.NoError(t, os.Remove(journal))

	a.boot("second")
	assert.Equal(t, "was lost in a reboot", a.awaitState("job", api.StateFailed).Cause)
	var lines []string
	a.await(func() bool {
		text, _ := os.ReadFile(journal)
		lines = strings.Fields(string(text))
		return len(lines) == 2
	})
	assert.Equal(t, []string{"early", "late"}, []string{filepath.Base(lines[0]), filepath.Base(lines[1])})
}

func TestWhatAShutdownEndedCleanlyComesBackOnlyAfterAReboot(t *testing.T) {
	for boot, want := range map[string]api.State{"first": api.StateFinished, "second": api.StateRunning} {
		a := newAlone(t)
		a.assign("c", "test -e ran && exec sleep 3600; echo > ran; sleep 0.2", model.Policy{Restart: api.RestartOnFailure})
		a.awaitState("c", api.StateFinished)
		a.stop()
		a.boot(boot)
		a.awaitState("c", want)
	}
}

func TestAnExitIsNotForgottenWhileItsLeftoversAreStopped(t *testing.T) {
	a := newAlone(t)
	a.assign("job", "(trap '' INT TERM; echo > ready; until test -e go; do sleep 0.05; done) & until test -e ready; do sleep 0.05; done", model.Policy{Restart: api.RestartOnFailure})
	a.await(func() bool { return !a.allInstances()[0].record().StopBegan.IsZero() })
	a.stop()
	a.boot("first")
	require.NoError(t, os.WriteFile(filepath.Join(a.Dir, "work", "w", "job", "go"), nil, 0o644))
	assert.Zero(t, a.awaitState("job", api.StateFinished).Crashes)
}

func TestALaunchThatAnAgentDidNotLiveToMakeIsNoCrash(t *testing.T) {
	a := newAlone(t)
	r := supervise.Record{Launched: true, Boot: "first", Status: api.InstanceStatus{State: api.StateSettling, WorkDir: t.TempDir()}, Assignment: model.Assignment{
		ID: rand.Text(), Waveform: "w", Component: "c", Goal: model.GoalRun, Command: []string{"sleep", "3600"}, Policy: model.Policy{Restart: api.RestartOnFailure},
	}}
	require.NoError(t, a.store.Commit([]store.Write{put(instancesTable, r.ID, r)}))
	a.stop()
	a.boot("first")
	assert.Zero(t, a.awaitState("c", api.StateRunning).Crashes)
}

func TestNothingIsLaunchedUnderAMissingMount(t *testing.T) {
	a := newAlone(t)
	const mounted = "2 1 0:2 / /mnt/iq rw - nfs nas:/iq rw\n"
	a.mount(mounted)
	a.assign("c", "exec sleep 3600", model.Policy{Restart: api.RestartOnFailure, RequiresMounts: []string{"/mnt/iq"}})
	first := a.awaitState("c", api.StateRunning)

	a.mount("")
	require.NoError(t, syscall.Kill(first.PID, syscall.SIGKILL))
	assert.Equal(t, "is waiting for a mount at /mnt/iq", a.awaitState("c", api.StateWaiting).Cause)
	a.mount(mounted)
	assert.NotEqual(t, first.PID, a.awaitState("c", api.StateRunning).PID)
}

func TestUnsentEventsOutliveTheAgent(t *testing.T) {
	a := newAlone(t)
	a.assign("c", "exit 3", model.Policy{Restart: api.RestartNever})
	a.awaitState("c", api.StateFailed)
	a.stop()
	a.boot("first")
	events := a.report().Events
	require.Len(t, events, 1)
	assert.Equal(t, "exited with status 3", events[0].Cause)
}

func TestADamagedRecordStopsTheAgent(t *testing.T) {
	config := Config{Dir: t.TempDir(), Account: process.Account{GID: os.Getegid()}}
	st, err := store.Open(filepath.Join(config.Dir, "node.db"))
	require.NoError(t, err)
	require.NoError(t, st.Commit([]store.Write{{Table: instancesTable, Key: "x", Value: []byte(`{"id"`)}}))
	require.NoError(t, st.Close())
	_, err = Open(config)
	assert.ErrorContains(t, err, "cannot read record x")
}

func TestTheCacheKeepsWhatIsInUse(t *testing.T) {
	c, err := openCache(t.TempDir(), process.Account{GID: os.Getegid()}, nil)
	require.NoError(t, err)
	add := func(contents ...string) bundle.Manifest {
		var m bundle.Manifest
		for _, content := range contents {
			m.Files = append(m.Files, bundle.File{Name: content, Hash: token.Fingerprint([]byte(content))})
			require.NoError(t, c.files.Put(filestore.One(token.Fingerprint([]byte(content)), strings.NewReader(content))))
		}
		return m
	}
	old, current := add("old", "shared"), add("new", "shared")
	require.NoError(t, c.assemble(old.Hash(), old, c.download(t.Context(), old.Hash(), nil)))
	require.NoError(t, c.assemble(current.Hash(), current, c.download(t.Context(), current.Hash(), nil)))
	inUse := func() map[string]bool { return map[string]bool{current.Hash(): true} }

	require.NoError(t, c.prune(inUse, false))
	assert.True(t, c.has(old.Hash()), "a second try may still want it")
	require.NoError(t, c.prune(inUse, false))
	assert.False(t, c.has(old.Hash()))
	assert.True(t, c.has(current.Hash()))
	assert.Equal(t, old.Files[:1], c.files.Missing(old))
	assert.Empty(t, c.files.Missing(current))

	superseded, arriving := add("superseded"), add("arriving")
	require.NoError(t, c.assemble(superseded.Hash(), superseded, c.download(t.Context(), superseded.Hash(), nil)))
	c.beginFetch(arriving)
	require.NoError(t, c.prune(inUse, true))
	assert.Len(t, c.files.Missing(superseded), 1, "it goes at once when room is short")
	assert.Empty(t, c.files.Missing(arriving))
	assert.True(t, c.has(current.Hash()))
}
