//go:build linux

package main

import (
	"context"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// isolated runs work in a copy of this program that has only a loopback
// interface, so that Nomad can reach nothing, and its own pids, so that nothing
// outlives it.
func isolated(ctx context.Context, work func() error) error {
	if os.Getpid() == 1 {
		if err := furnish(); err != nil {
			return err
		}
		return work()
	}
	cmd := exec.CommandContext(ctx, "/proc/self/exe", os.Args[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWNS}
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		cmd.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		cmd.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN}
	}
	return cmd.Run()
}

// furnish gives the new namespaces their /proc and their loopback.
func furnish() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return err
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// nobody runs the supervisors where the benchmark is root, so that neither
// changes the machine's cgroups.
const nobody = 65534

// startDaemon runs a program in dir, with its output in a file there.
func startDaemon(dir, program string, args ...string) error {
	// A copy, as that user may not be able to reach the program's folder.
	binary, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	if err := os.WriteFile(dir+"/supervisor", binary, 0o755); err != nil {
		return err
	}
	output, err := os.Create(dir + "/output")
	if err != nil {
		return err
	}
	defer output.Close()
	cmd := exec.Command(dir+"/supervisor", args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}, output, output
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		if err := os.Chown(dir, nobody, nobody); err != nil {
			return err
		}
	}
	unix.Sync() // so that writing the copy does not slow the supervisor's own syncs
	return cmd.Start()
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
