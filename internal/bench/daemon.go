//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// scratchDir makes the folder of one measurement. cleanUp ends all that was started,
// and adds the daemon's last output to a failure.
func scratchDir() (dir string, cleanUp func(failure *error), err error) {
	dir, err = os.MkdirTemp("", "rh-bench")
	return dir, func(failure *error) {
		endAll()
		if output, _ := os.ReadFile(dir + "/output"); *failure != nil {
			*failure = fmt.Errorf("%w\n%s", *failure, output[max(0, len(output)-2000):])
		}
		*failure = errors.Join(*failure, os.RemoveAll(dir))
	}, err
}

// nobody runs the supervisors where the benchmark is root, so that neither
// changes the machine's cgroups.
const nobody = 65534

// copyProgram is needed since that user may not be able to reach the program's own folder.
func copyProgram(from, to string) error {
	binary, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, binary, 0o755)
}

// startDaemon runs a program in dir, with its output in a file there.
func startDaemon(dir, program string, args ...string) (*os.Process, error) {
	err := copyProgram(program, dir+"/supervisor")
	if err != nil {
		return nil, err
	}
	output, err := os.Create(dir + "/output")
	if err != nil {
		return nil, err
	}
	defer output.Close()
	cmd := exec.Command(dir+"/supervisor", args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}, output, output
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		if err := os.Chown(dir, nobody, nobody); err != nil {
			return nil, err
		}
	}
	unix.Sync() // so that writing the copy does not slow the supervisor's own syncs
	err = cmd.Start()
	return cmd.Process, err
}

// endAll ends every other process. As pid 1, this program sees only its own offspring.
func endAll() {
	if os.Getpid() != 1 {
		panic("not in a pid namespace of its own")
	}
	for left := listProcesses(); len(left) > 0; left = listProcesses() {
		for _, p := range left {
			_ = unix.Kill(p.PID, unix.SIGKILL)
		}
		_, _ = unix.Wait4(-1, nil, 0, nil)
	}
}

// kill returns once the daemon has gone, as by kill -9.
func kill(daemon *os.Process) error {
	if err := daemon.Kill(); err != nil {
		return err
	}
	_, err := daemon.Wait()
	return err
}
