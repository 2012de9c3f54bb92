package node

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"log/slog"
	"net/netip"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/testcomponent"
)

// redhawkAssignment runs the test component, which has the property "gain".
func (a *alone) redhawkAssignment(name string) model.Assignment {
	entryPoint, err := filepath.Rel(filepath.Join(a.Dir, "work", "w", name), testcomponent.Build(a.T))
	require.NoError(a, err)
	gain := api.Property{ID: "gain", Shape: api.ShapeSimple, Type: "long", Tunable: true, Queryable: true}
	return model.Assignment{
		ID: name + rand.Text(), Waveform: "w", Component: name, Goal: model.GoalRun,
		Policy: model.Policy{Restart: api.RestartNever, SettleTime: time.Nanosecond, StopTimeout: time.Minute},
		Launch: &model.Launch{
			Program: api.Program{ID: name, NameBinding: name, Registers: true, Resource: true, Properties: []api.Property{gain}},
			Code:    api.Code{EntryPoint: entryPoint},
		},
	}
}

// setGain sends a Control whose version is the gain.
func (a *alone) setGain(component model.Assignment, gain string, wires ...model.Wire) {
	component.Control = &model.Control{Version: gain, Started: true, Wires: wires, Values: map[string]json.RawMessage{"gain": json.RawMessage(gain)}}
	a.apply(a.ctx, nodeapi.Assignments{Instances: []model.Assignment{component}})
}

func (a *alone) awaitApplied(component model.Assignment, version string) {
	a.Helper()
	a.await(func() bool {
		return slices.ContainsFunc(a.report().Instances, func(r nodeapi.InstanceReport) bool { return r.ID == component.ID && r.Applied == version })
	})
}

// awaitCalls waits until the agent has that many connections open to an object.
func (a *alone) awaitCalls(reference string, count int) {
	a.Helper()
	address, err := sca.Object(reference).Address()
	require.NoError(a, err)
	port := uint64(netip.MustParseAddrPort(address).Port())
	proc, err := procfs.NewDefaultFS()
	require.NoError(a, err)
	a.await(func() bool {
		sockets, _ := proc.NetTCP() //nolint:staticcheck // netlink is faster, which does not matter here
		open := 0
		for _, socket := range sockets {
			if socket.RemPort == port && socket.St == unix.BPF_TCP_ESTABLISHED {
				open++
			}
		}
		return open >= count
	})
}

// A call that waits out its time limit leaves a fault. So whatever is done while there
// is none has not waited for such a call.
func TestAHungComponentHoldsUpNothingElse(t *testing.T) {
	a := newRefused(t)
	hung, peer := a.redhawkAssignment("hung"), a.redhawkAssignment("peer")
	for _, component := range []model.Assignment{hung, peer} {
		a.setGain(component, "1")
		a.awaitApplied(component, "1")
	}
	running := a.awaitState("hung", api.StateRunning)
	require.NoError(t, syscall.Kill(running.PID, syscall.SIGSTOP))
	a.await(func() bool { return a.report().Instances[0].State == api.StatePaused })

	// Both now wait for the hung one: it is configured, and its peer is connected to it.
	wire := model.Wire{Key: "k", ID: "c", Uses: model.Plug{Instance: peer.ID, Port: "out"}, Provides: model.Plug{Instance: hung.ID, Port: "in"}}
	a.setGain(hung, "2")
	a.setGain(peer, "2", wire)
	a.awaitCalls(running.IOR, 2)

	a.setGain(peer, "3", wire)
	a.awaitApplied(peer, "3")
	answer := a.answer(a.ctx, nodeapi.Query{Values: map[string][]string{peer.ID: {"gain"}}})
	assert.JSONEq(t, "3", string(answer.Values[peer.ID]["gain"]))
	a.assign("other", "exec sleep 3600", model.Policy{Restart: api.RestartNever})
	a.awaitState("other", api.StateRunning)

	a.mu.Lock()
	hungInstance, peerInstance := a.instances[hung.ID], a.instances[peer.ID]
	a.mu.Unlock()
	assert.Empty(t, peerInstance.record().Session.Fault)
	a.apply(a.ctx, nodeapi.Assignments{Tombstones: []string{hung.ID}})
	a.await(func() bool { return len(a.report().Ended) == 1 })
	assert.Empty(t, hungInstance.record().Session.Fault)
	assert.Equal(t, "1", hungInstance.record().Status.Applied)
	assert.False(t, process.Identity(hungInstance.record().Process).Alive())
}

func TestAnAgentsOutputThatNobodyReadsHoldsUpNoComponent(t *testing.T) {
	a := newRefused(t)
	a.stop()
	unread, output := io.Pipe()
	t.Cleanup(func() { _ = unread.Close() })
	a.config.Log = slog.New(slog.NewTextHandler(output, nil))
	a.boot("first")
	a.assign("c", "exec sleep 3600", model.Policy{Restart: api.RestartAlways})
	a.crash()
	a.await(func() bool { return a.report().Instances[0].Crashes == 1 })
	a.awaitState("c", api.StateRunning)
}
