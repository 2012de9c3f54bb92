package node

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/dedup"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

func TestReplicasShareTheirLargeValuesInMemoryAndOnDisk(t *testing.T) {
	a, long := newAlone(t), strings.Repeat("s", 65_000)
	base := []map[string]string{{"NODE": long, "BOTH": "node"}, {"RH_PROP_P": long, "BOTH": "component"}}
	command := []string{"sh", "-c", `echo $OWN $BOTH ${#NODE} ${#0} >> seen; echo $RH_PROP_P; exec sleep 3600 #` + long[:60_000], "$(RH_PROP_P)"}
	var work nodeapi.Assignments
	for i := range 10 {
		work.Instances = append(work.Instances, model.Assignment{
			ID: fmt.Sprint("id", i), Waveform: "w", Component: fmt.Sprintf("c[%d]", i), Goal: model.GoalRun, Command: command, BaseEnv: base,
			Env: map[string]string{"OWN": fmt.Sprint(i)}, Policy: model.Policy{Restart: api.RestartOnFailure, SettleTime: time.Nanosecond, StopTimeout: time.Minute},
		})
	}
	dedup.Pack(&work)
	sent, err := json.Marshal(work)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(sent, &work))
	require.NoError(t, a.shared.Unpack(&work))
	a.apply(a.ctx, work)
	awaitLaunches := func(count int) {
		a.await(func() bool {
			seen, _ := os.ReadFile(filepath.Join(a.Dir, "work", "w", "c[7]", "seen"))
			output, _ := a.logs.Of("w", "c[7]").Read(api.LogQuery{Lines: -1})
			return string(seen) == strings.Repeat("7 component 65000 65000\n", count) && len(output.Text) > count*len(long)
		})
	}
	for _, instance := range work.Instances {
		a.awaitState(instance.Component, api.StateRunning)
	}
	awaitLaunches(1)
	pid := a.awaitState("c[7]", api.StateRunning).PID

	a.stop()
	a.boot("first")
	assert.Equal(t, pid, a.awaitState("c[7]", api.StateRunning).PID)
	stored, copies := 0, map[uintptr]bool{}
	require.NoError(t, a.store.Snapshot(func(_, _ string, value []byte) error { stored += len(value); return nil }))
	assert.Less(t, stored, 4*len(long))
	for _, in := range a.allInstances() {
		copies[reflect.ValueOf(in.record().BaseEnv[0]).Pointer()] = true
	}
	assert.Len(t, copies, 1)

	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	awaitLaunches(2)
	assert.NotContains(t, a.awaitState("c[7]", api.StateRunning).Log, long[:10], "shared values are hidden in its output too")
}

// The domain refuses plans by this rule, so it has to be the kernel's to the byte.
func TestTheExecLimitIsTheKernels(t *testing.T) {
	const program = "/bin/true"
	run := func(arguments ...string) error {
		env := map[string]string{"PATH": "", "USER": "", "LOGNAME": ""}
		_, err := process.RunHook(t.Context(), process.Account{}, append([]string{program}, arguments...), env)
		return err
	}
	if os.Getpagesize() == 4096 {
		require.NoError(t, run(strings.Repeat("s", api.MaxExecStringBytes)))
		require.ErrorContains(t, run(strings.Repeat("s", api.MaxExecStringBytes+1)), "131071 for one")
	}
	// The kernel counts the program's path once more, without a pointer.
	room := process.ExecLimit() - api.EnvBytes(map[string]string{"PATH": "", "USER": "", "LOGNAME": ""}) - api.CommandBytes([]string{program}) - int64(len(program)+1)
	var arguments []string
	for ; room > 100_000; room -= api.ArgumentBytes(50_000) {
		arguments = append(arguments, strings.Repeat("s", 50_000))
	}
	last := strings.Repeat("s", int(room-api.ArgumentBytes(0)))
	require.NoError(t, run(append(arguments, last)...))
	require.ErrorContains(t, run(append(arguments, last+"s")...), fmt.Sprint("the kernel allows ", process.ExecLimit()))
}
