package process

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"terraform-provider-rh/internal/api"
)

// checkOutputWait is how long a process that a check has left behind can hold up its result.
const checkOutputWait = 50 * time.Millisecond

// refusedKill matches what shells and kill itself print for a signal that they may not send.
var refusedKill = regexp.MustCompile(`kill.*Operation not permitted`)

// RunCheck runs a component's health check to its end, or kills it when ctx ends, and then kills
// all that it has started. It returns the end of the output.
func RunCheck(ctx context.Context, spec Spec) (output string, err error) {
	mark := "check-" + spec.Env[api.VarInstance]
	spec.Env[VarHook] = mark
	var streams tail
	group, err := runToEnd(ctx, spec, &streams, nil, checkOutputWait)
	if group != 0 {
		_ = syscall.Kill(-group, syscall.SIGKILL)
		killMarked(pidsAfter(group), spec.Account.UID, mark) // These have left the group.
	}
	if exit, exited := errors.AsType[exitError](err); exited {
		err = errors.New("its command " + Exit{status: &exit.status}.String())
		if spec.Sandbox != nil && refusedKill.Match(streams) {
			err = fmt.Errorf("%w (isolation lets it signal only what it has started, so write test -d /proc/PID for kill -0 PID)", err)
		}
	}
	if err == nil {
		return "", nil
	}
	return streams.quotable(), err
}

// pidsAfter returns the pids that the kernel has given out since first. They are few, and to read
// all of /proc after every check would cost more than the check.
func pidsAfter(first int) (pids []int) {
	load, _ := os.ReadFile("/proc/loadavg") // Its last field is the newest pid.
	line := strings.TrimSpace(string(load))
	last, _ := strconv.Atoi(line[strings.LastIndexByte(line, ' ')+1:])
	if last < first { // The numbers have wrapped around.
		pids, _ = listPIDs()
	}
	for pid := first + 1; pid <= last; pid++ {
		pids = append(pids, pid)
	}
	return pids
}

// Age returns how long ago the process started.
func (id Identity) Age() time.Duration {
	return time.Duration(ticksSinceBoot()-id.Start) * (time.Second / ticksPerSecond)
}

// FindSocket returns one of the inodes that a process of the component has open, or 0. Where the
// kernel hides a process's files, as for a program with capabilities, the first is taken to be its own.
func (p *Process) FindSocket(inodes []uint32) uint32 {
	inode := findSocket(p.PID, inodes)
	if inode != 0 {
		return inode
	}
	members, _ := p.tracker.members(p)
	for i := 0; i < len(members) && inode == 0; i++ {
		inode = findSocket(members[i].PID, inodes)
	}
	return inode
}

func findSocket(pid int, inodes []uint32) uint32 {
	files, err := listNames(procFile(pid, "fd"))
	for i := 0; i < len(files) && !errors.Is(err, fs.ErrPermission); i++ {
		var target string
		var inode uint32
		target, err = os.Readlink(procFile(pid, "fd/"+files[i]))
		_, _ = fmt.Sscanf(target, "socket:[%d]", &inode)
		if slices.Contains(inodes, inode) {
			return inode
		}
	}
	if errors.Is(err, fs.ErrPermission) {
		return inodes[0]
	}
	return 0
}
