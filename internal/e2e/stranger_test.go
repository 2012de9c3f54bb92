package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"
)

const nobody = 65534

// runAs is the user whose processes the agents take over.
func runAs() *syscall.Credential {
	if os.Geteuid() != 0 {
		return nil
	}
	return &syscall.Credential{Uid: nobody, Gid: nobody}
}

// strangers is a folder in which a test starts processes behind the agents' backs.
type strangers struct {
	t   *testing.T
	dir string
}

func (f *fleet) strangers() strangers {
	s := strangers{f.t, filepath.Join(f.dir, "strangers")}
	require.NoError(f.t, os.Mkdir(s.dir, 0o700))
	require.NoError(f.t, os.Chmod(s.dir, 0o777))
	f.t.Cleanup(func() {
		for _, a := range f.agents {
			a.stop(syscall.SIGTERM) // or it would restart them
		}
		for _, pid := range s.pids("") {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	})
	return s
}

// start runs a command as the leader of a session.
func (s strangers) start(user *syscall.Credential, command ...string) int {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=" + os.Getenv("PATH"), "API_KEY=hunter2-secret"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: user}
	require.NoError(s.t, cmd.Start())
	go func() { _ = cmd.Wait() }()
	return cmd.Process.Pid
}

// pids returns the processes in the folder whose command line starts so.
func (s strangers) pids(command string) []int {
	procs, err := procfs.AllProcs()
	require.NoError(s.t, err)
	var pids []int
	for _, proc := range procs {
		cwd, _ := proc.Cwd()
		if line, _ := proc.CmdLine(); cwd == s.dir && strings.HasPrefix(strings.Join(line, " "), command) {
			pids = append(pids, proc.PID)
		}
	}
	return pids
}

// await returns the one process with that command, once it is none of those given.
func (s strangers) await(command string, not int) int {
	s.t.Helper()
	var pids []int
	eventually(s.t, command, func() bool { pids = s.pids(command); return len(pids) == 1 && pids[0] != not })
	return pids[0]
}

// recycle ends a process and starts another under its pid, or skips the test.
func (s strangers) recycle(pid int, command ...string) {
	require.NoError(s.t, syscall.Kill(pid, syscall.SIGKILL))
	eventually(s.t, "the pid to be free", func() bool { return syscall.Kill(pid, 0) != nil })
	helper := filepath.Join(s.t.TempDir(), "with_pid")
	if output, err := exec.Command("cc", "-o", helper, "testdata/with_pid.c").CombinedOutput(); err != nil {
		s.t.Skip("this machine's headers have no clone3:", string(output))
	}
	cmd := exec.Command(helper, append([]string{strconv.Itoa(pid), strconv.Itoa(nobody)}, command...)...)
	cmd.Dir = s.dir
	if cmd.Run() != nil {
		s.t.Skip("cannot choose a pid here")
	}
	require.Equal(s.t, pid, s.await(strings.Join(command, " "), 0))
}

func importing(address, id string, args ...any) string {
	return fmt.Sprintf("import {\n to = %s\n id = %q\n}", address, fmt.Sprintf(id, args...))
}

// generate has Terraform write the configuration for the import blocks, and returns it.
func (w *workspace) generate() string {
	w.t.Helper()
	w.must("plan", "-generate-config-out=generated.tf")
	return strings.Join(strings.Fields(readFile(w.t, filepath.Join(w.dir, "generated.tf"))), " ")
}

// needs skips the test on a Terraform that lacks a command.
func (w *workspace) needs(command string) {
	if _, err := w.try(command, "-help"); err != nil {
		w.t.Skip("this Terraform has no command", command)
	}
}
