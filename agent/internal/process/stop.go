package process

import (
	"context"
	"os"
	"syscall"
	"time"
)

const (
	firstStopPoll   = 5 * time.Millisecond
	slowestStopPoll = 200 * time.Millisecond
	// drainPoll is the longest pause between looks at a process that is emptying its pipe.
	drainPoll = 25 * time.Millisecond
)

// Stop ends the process and all that it started. Each process gets first when its turn
// comes, which type turns decides. After half of timeout those that have had their turn get
// SIGTERM, after three quarters all do, and after all of it SIGKILL follows. Stop returns
// when no process is left, or ctx ends.
func (p *Process) Stop(ctx context.Context, first syscall.Signal, timeout time.Duration) (killed bool, err error) {
	return p.stop(ctx, newTurns(p.Identity, first, timeout, time.Now()))
}

// ContinueStop carries on a Stop that an earlier agent began. It does not repeat the first
// signal, as to many programs a second one means "abort now".
func (p *Process) ContinueStop(ctx context.Context, first syscall.Signal, timeout time.Duration, began time.Time) (killed bool, err error) {
	if now := time.Now(); began.After(now) {
		began = now // the clock has been set back
	}
	t := newTurns(p.Identity, first, timeout, began)
	t.resumed = true
	return p.stop(ctx, t)
}

func (p *Process) stop(ctx context.Context, t *turns) (killed bool, err error) {
	mainEnded := p.done
	for poll := firstStopPoll; ; poll = min(2*poll, slowestStopPoll) {
		members, err := p.tracker.members(p)
		if err == nil && len(members) == 0 {
			// A process can fork and exit while /proc is being read.
			members, err = p.tracker.members(p)
		}
		if err == nil && len(members) == 0 && p.tracker.cgroups.remove(p.instance) {
			p.tracker.remove(p)
			return killed, nil
		}

		// Parents come first, or a shell would see its child die and start the next command.
		members = oldestFirst(members)
		if time.Since(t.began) >= t.timeout {
			for _, member := range members {
				member.send(syscall.SIGKILL)
			}
			if !killed && len(members) > 0 {
				killed, poll = true, firstStopPoll
			}
		} else if err == nil {
			signals, draining := t.next(members, time.Now())
			for _, member := range members {
				if signal, due := signals[member.Identity]; due {
					member.send(signal, syscall.SIGCONT) // a stopped process would not act on it
					poll = firstStopPoll
				} else if member.state == 'T' {
					member.send(syscall.SIGCONT) // its parent may be waiting for it
				}
			}
			if draining {
				poll = min(poll, drainPoll)
			}
		}
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-mainEnded:
			mainEnded = nil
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
