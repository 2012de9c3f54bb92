package process

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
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

// OwnsSocket returns a test of whether a process of the component has a socket open, by its inode. Where
// the kernel hides a process's files, as for a program with capabilities, every socket is taken to be its own.
func (p *Process) OwnsSocket() func(inode uint32) bool {
	own := openSockets{inodes: map[uint32]bool{}}
	own.add(p.PID)
	// Finding the other processes costs more, and is seldom needed.
	addOthers := sync.OnceFunc(func() {
		members, _ := p.tracker.members(p)
		for _, member := range members {
			if member.PID != p.PID {
				own.add(member.PID)
			}
		}
	})
	return func(inode uint32) bool {
		if !own.inodes[inode] {
			addOthers()
		}
		return own.hidden || own.inodes[inode]
	}
}

type openSockets struct {
	inodes map[uint32]bool
	hidden bool
}

func (s *openSockets) add(pid int) {
	files, err := listNames(procFile(pid, "fd"))
	for i := 0; i < len(files) && !errors.Is(err, fs.ErrPermission); i++ {
		var target string
		var inode uint32
		target, err = os.Readlink(procFile(pid, "fd/"+files[i]))
		found, _ := fmt.Sscanf(target, "socket:[%d]", &inode)
		if found == 1 {
			s.inodes[inode] = true
		}
	}
	s.hidden = s.hidden || errors.Is(err, fs.ErrPermission)
}
