package process

import (
	"slices"
	"syscall"
	"time"
)

// drainPause is how long the reader of a pipe may sleep, after the writer has ended,
// before it is taken to have no intention of ending by itself.
const drainPause = 250 * time.Millisecond

// turns decides when each process of a component that is being stopped is signalled.
//
//   - The main process comes first, so that it can close its children in its own order.
//   - A shell acts on no signal until its foreground command has ended, so that command's
//     turn comes with the shell's.
//   - The turn of a process that has lost its parent comes once the main process has ended.
//   - A process whose input is a pipe waits for the writer to end, and then for as long as
//     it is busy. In "record | gzip", gzip therefore finishes its file and needs no signal.
type turns struct {
	main    Identity
	first   syscall.Signal
	timeout time.Duration
	began   time.Time
	// resumed is set until the first look at a stop that an earlier agent began.
	resumed bool

	// sent has an entry for each process whose turn has come: its latest signal, or 0
	// while it waits for its input to end.
	sent  map[Identity]syscall.Signal
	pipes map[pipe]pipeActivity
	// doubtful holds, for a child that may or may not be in the foreground, where its shell
	// slept before it was signalled.
	doubtful map[Identity]string
}

// pipeActivity is when a pipe last had a writer that is being stopped, and a busy reader.
type pipeActivity struct{ written, read time.Time }

func newTurns(main Identity, first syscall.Signal, timeout time.Duration, began time.Time) *turns {
	return &turns{
		main: main, first: first, timeout: timeout, began: began,
		sent: map[Identity]syscall.Signal{}, pipes: map[pipe]pipeActivity{}, doubtful: map[Identity]string{},
	}
}

// next returns the signals to send now. draining is set if a process was spared because it
// may be emptying its pipe. members must be sorted with the oldest first.
func (t *turns) next(members []stat, now time.Time) (signals map[Identity]syscall.Signal, draining bool) {
	signals = map[Identity]syscall.Signal{}
	elapsed, tree := now.Sub(t.began), newTree(members)
	lastCall := elapsed >= t.timeout/4*3
	mainEnded := !slices.ContainsFunc(members, func(m stat) bool { return m.Identity == t.main })
	for _, m := range members {
		if m.Identity == t.main || lastCall || mainEnded && !tree.hasParent(m) || t.provesForeground(m, tree) {
			t.giveTurn(m)
		}
	}
	for _, m := range members {
		previous, hasTurn := t.sent[m.Identity]
		// Each signal goes out once, so that what a handler starts can finish.
		if !hasTurn || previous == syscall.SIGTERM || previous != 0 && elapsed < t.timeout/2 {
			continue
		}
		if previous == 0 && m.Identity != t.main && !lastCall {
			if t.awaitsWriter(m, tree, now) {
				continue
			}
			if t.isDraining(m, tree, now) {
				draining = true
				continue
			}
		}

		signal := t.first
		if elapsed >= t.timeout/2 || t.wouldMiss(m, tree) {
			signal = syscall.SIGTERM
		}
		t.sent[m.Identity] = signal
		if !t.resumed || signal != t.first {
			signals[m.Identity] = signal
		}
		if previous == 0 {
			t.passOn(m, tree)
		}
	}
	t.resumed = false
	return signals, draining
}

func (t *turns) giveTurn(m stat) {
	if _, hasTurn := t.sent[m.Identity]; !hasTurn {
		t.sent[m.Identity] = 0
	}
}

// wouldMiss reports whether the first signal would have no effect on a process.
func (t *turns) wouldMiss(m stat, tree tree) bool {
	if t.resumed && m.Identity == t.main {
		return false // It has had the signal, and may ignore a second one while it closes down.
	}
	if m.ignores(t.first) {
		return true
	}
	// Without a trap, bash forgets a SIGINT and goes on to its next command if the
	// last stage of its pipeline exits by itself, which is what that stage is left to do.
	return t.first == syscall.SIGINT && tree.runsPipeline(m) && hasNoTrap(m)
}

// passOn gives the foreground command of a shell its turn. It is called before the shell is signalled.
func (t *turns) passOn(shell stat, tree tree) {
	for _, child := range tree.foregroundOf(shell) {
		// One that catches SIGQUIT, as Go programs do, has lost the sign of a background job.
		if site := sleepSite(shell.PID); child.catches(syscall.SIGQUIT) && site != "" && !t.resumed {
			t.doubtful[child.Identity] = site
		} else {
			t.giveTurn(child)
		}
	}
}

// provesForeground settles a doubt once the shell has taken its signal. A shell that was in
// "wait" has gone on to its trap. One with a foreground command is back where it slept before.
func (t *turns) provesForeground(m stat, tree tree) bool {
	before, doubtful := t.doubtful[m.Identity]
	if !doubtful {
		return false
	}
	if !tree.hasParent(m) {
		return true
	}
	site := sleepSite(m.parent)
	if site != "" {
		delete(t.doubtful, m.Identity)
	}
	return site == before
}

// awaitsWriter reports whether the input of m is a pipe whose writer is being stopped. A
// writer that is itself waiting counts only if it is older, so that no two wait for each other.
func (t *turns) awaitsWriter(m stat, tree tree, now time.Time) bool {
	input, isPipe := tree.inputOf(m)
	if !isPipe {
		return false
	}
	awaits := slices.ContainsFunc(tree.members, func(writer stat) bool {
		signal, hasTurn := t.sent[writer.Identity]
		return hasTurn && (signal != 0 || writer.compare(m.Identity) < 0) && tree.writesTo(writer, input)
	})
	// The writer of an orphan's pipe may have ended before the first look.
	if _, seen := t.pipes[input]; awaits || !seen && !tree.hasParent(m) {
		t.pipes[input] = pipeActivity{written: now}
	}
	return awaits
}

// isDraining reports whether m, or a child with the same input, may still be working on
// what a writer that has ended left in its pipe.
func (t *turns) isDraining(m stat, tree tree, now time.Time) bool {
	input, _ := tree.inputOf(m)
	activity, hadWriter := t.pipes[input]
	if !hadWriter {
		return false
	}
	busy := slices.ContainsFunc(tree.members, func(reader stat) bool {
		own, _ := tree.inputOf(reader)
		return own == input && (reader.state == 'R' || reader.state == 'D')
	})
	if busy || activity.read.IsZero() {
		activity.read = now
		t.pipes[input] = activity
	}
	return now.Sub(activity.read) < drainPause && now.Sub(activity.written) < t.timeout/4
}
