package sandbox

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFileIsHiddenFromARunningProcess(t *testing.T) {
	walls, dir := wallsWith(t, 0), t.TempDir()
	device, own := dir+"/device", dir+"/own"
	for _, walls.User = range []bool{walls.User, true} {
		if walls.try() != nil {
			t.Skip("this machine has no user namespaces")
		}
		s := Sandbox{Walls: walls, Hidden: []string{t.TempDir()}}
		pid, err := s.ForkExec("/bin/sleep", []string{"sleep", "60"}, &syscall.ProcAttr{Dir: "/", Sys: &syscall.SysProcAttr{}})
		require.NoError(t, err)
		t.Cleanup(func() {
			_ = syscall.Kill(pid, syscall.SIGKILL)
			reap(pid)
		})
		require.NoError(t, os.WriteFile(device, nil, 0o644))
		require.NoError(t, os.WriteFile(own, nil, 0o644))

		require.NoError(t, walls.HideFrom(pid, []string{device, dir + "/absent"}))
		_, err = os.ReadFile(fmt.Sprint("/proc/", pid, "/root", device))
		require.ErrorIs(t, err, os.ErrPermission)
		_, err = os.ReadFile(fmt.Sprint("/proc/", pid, "/root", own))
		require.NoError(t, err)
	}

	require.NoError(t, walls.HideFrom(os.Getpid(), []string{device}))
	_, err := os.ReadFile(device)
	assert.NoError(t, err, "nothing is hidden outside a sandbox")
}
