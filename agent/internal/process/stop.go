package process

import (
	"context"
	"os"
	"slices"
	"syscall"
	"time"
)

const (
	firstStopPoll   = 5 * time.Millisecond
	slowestStopPoll = 200 * time.Millisecond
)

// Stop ends the process and all that it started: SIGINT at once, SIGTERM after
// half of timeout, and SIGKILL after all of it. It returns when none is left,
// or ctx ends.
func (p *Process) Stop(ctx context.Context, timeout time.Duration) (killed bool, err error) {
	return p.stop(ctx, timeout, time.Now(), 0)
}

// ContinueStop carries on a Stop that an earlier agent began. To many programs a second
// SIGINT means "abort now".
func (p *Process) ContinueStop(ctx context.Context, timeout time.Duration, began time.Time) (killed bool, err error) {
	if now := time.Now(); began.After(now) {
		began = now // the clock has been set back
	}
	return p.stop(ctx, timeout, began, syscall.SIGINT)
}

func (p *Process) stop(ctx context.Context, timeout time.Duration, began time.Time, sent syscall.Signal) (killed bool, err error) {
	for poll := firstStopPoll; ; poll = min(2*poll, slowestStopPoll) {
		members, err := p.tracker.members(p)
		if err == nil && len(members) == 0 {
			// A process can fork and exit while /proc is being read.
			members, err = p.tracker.members(p)
		}
		if err == nil && len(members) == 0 && p.cgroup.remove() {
			p.tracker.remove(p)
			return sent == syscall.SIGKILL, nil
		}

		due := syscall.SIGINT
		switch elapsed := time.Since(began); {
		case elapsed >= timeout && len(members) > 0:
			due = syscall.SIGKILL
		// A shell's background jobs ignore SIGINT, and there is nothing to wait for.
		case elapsed >= timeout/2 || sent == syscall.SIGTERM || !slices.ContainsFunc(members, stat.handlesInterrupt):
			due = syscall.SIGTERM
		}
		// SIGINT and SIGTERM go out once, so that what a handler starts can finish.
		if len(members) > 0 && (due != sent || due == syscall.SIGKILL) {
			// Parents first, or a shell would see its child die and start the next command.
			for _, member := range oldestFirst(members) {
				member.send(due, syscall.SIGCONT) // a stopped process would not act on it
			}
			if due != sent {
				sent, poll = due, firstStopPoll
			}
		}
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-time.After(poll):
		}
	}
}

// send never signals a later process with the same pid: the handle is taken before
// the identity is checked, and is a pidfd where the kernel has them.
func (id Identity) send(signals ...syscall.Signal) {
	handle, err := os.FindProcess(id.PID)
	if err != nil {
		return
	}
	defer func() { _ = handle.Release() }()
	if id.Alive() {
		for _, signal := range signals {
			_ = handle.Signal(signal)
		}
	}
}
