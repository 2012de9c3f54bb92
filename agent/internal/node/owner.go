package node

import (
	"context"
	"log/slog"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"terraform-provider-rh/agent/internal/logfile"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

// owner is the one goroutine that launches, watches and ends an instance.
type owner struct {
	node   *Node
	output logfile.Log
	wake   chan struct{}
	// flooding is set while a goroutine follows the log.
	flooding atomic.Bool
	// trimFailed belongs to the goroutine that measures.
	trimFailed bool

	// mu guards what the node's other goroutines write and read.
	mu         sync.Mutex
	record     record
	unsaved    bool
	process    *process.Process
	reading    reading
	takenPorts []int
	thawed     time.Time
	// seenFinished is set if the domain's record says that the instance has finished.
	seenFinished bool
	// interrupt cancels the work that would hold up the instance's end.
	interrupt context.CancelFunc

	launched, concluded time.Time
	// saveFailed is set while the store is behind the record.
	saveFailed bool
	// due is when the present state ends, if it is one that ends by itself.
	due       time.Time
	streak    streak
	bootDelay time.Duration
	// wires are those last acted on, and recheck when to do so again, if ever.
	wires   []api.Wire
	recheck time.Time
}

func newOwner(n *Node, r record) *owner {
	return &owner{node: n, record: r, output: n.logs.Of(r.Waveform, r.Component), wake: make(chan struct{}, 1)}
}

// log writes at the level of an error if the last attribute is one.
func (o *owner) log(message string, attributes ...any) {
	level := slog.LevelInfo
	if _, failed := attributes[len(attributes)-1].(error); failed {
		level = slog.LevelError
	}
	r := o.snapshot()
	o.node.Log.Log(context.Background(), level, message, append([]any{"waveform", r.Waveform, "component", r.Component}, attributes...)...)
}

func (o *owner) order(a api.Assignment) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.seenFinished = a.Seen == api.StateFinished
	r := &o.record
	next := r.Assignment
	next.Goal, next.Policy, next.Control, next.Slots, next.Suspension = max(a.Goal, r.Goal), a.Policy, a.Control, a.Slots, a.Suspension
	next.Keepsake = a.Keepsake
	if !reflect.DeepEqual(next, r.Assignment) {
		r.Assignment, o.unsaved = next, true
		nudge(o.wake)
	}
}

// interruptible returns a context that also ends with the order to end.
func (o *owner) interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.interrupt = cancel; o.record.Ending {
		cancel()
	}
	return ctx, cancel
}

func (o *owner) orderEnd() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.record.Ending {
		return
	}
	o.record.Ending, o.unsaved = true, true
	if o.interrupt != nil {
		o.interrupt()
	}
	nudge(o.wake)
}

func (o *owner) snapshot() record {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.record
}

func (o *owner) report() api.InstanceReport {
	o.mu.Lock()
	defer o.mu.Unlock()
	r := o.record
	report := api.InstanceReport{ID: r.ID, Waveform: r.Waveform, Component: r.Component, InstanceStatus: r.Status, Cores: o.reading.steadyCores, TakenPorts: o.takenPorts}
	report.IORate = o.reading.ioRate
	if r.Exit == nil {
		report.PID = r.Process.PID
	}
	if r.Session.Fault != "" {
		report.State, report.Cause, report.Log = api.StateFaulted, r.Session.Fault, ""
		if r.Session.Unconnected {
			report.State = api.StateUnconnected
		}
	}
	if r.Frost != nil && !r.Status.State.Over() {
		report.State, report.Released, report.Cause, report.Log = api.StateSuspended, r.Frost.allReleased(), r.Frost.Trouble, ""
	} else if o.reading.Paused && r.Status.State == api.StateRunning && time.Since(o.thawed) > thawGrace {
		report.State, report.Cause, report.Log = api.StatePaused, "was stopped from outside, as by SIGSTOP", ""
	}
	return report
}

// update changes the record. The loop in run saves it and tells the domain.
func (o *owner) update(change func(*record)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change(&o.record)
	o.unsaved = true
}

func (o *owner) enter(state api.State) { o.update(func(r *record) { r.Status.State = state }) }

func (o *owner) fail(cause string) {
	o.log("component failed", "cause", cause)
	o.update(func(r *record) { r.Status.State, r.Status.Cause = api.StateFailed, cause })
}

func (o *owner) run(ctx context.Context) {
	o.recover(ctx)
	defer o.handOver()
	for o.save(); ctx.Err() == nil; o.save() {
		switch r := o.snapshot(); {
		case r.Ending:
			o.end(ctx)
			return
		case r.Status.State == api.StatePending:
			o.fetch(ctx)
		case r.Status.State == api.StateFetched && r.Goal >= api.GoalStage:
			o.stage(ctx)
		case r.Status.State == api.StateStaged && r.Goal == api.GoalRun && r.Adopt != nil && r.Boot == "":
			o.adopt()
		case r.Status.State == api.StateStaged && r.Goal == api.GoalRun:
			o.launch(ctx, api.StateSettling)
		case r.Exit != nil:
			o.handleExit(ctx)
		default:
			o.keepSuspension(ctx)
			o.watchHost(ctx)
			o.obey(ctx)
			o.save()
			o.wait(ctx)
		}
	}
}

// exited is never ready while the owner has no process.
func (o *owner) exited() <-chan struct{} {
	if o.process == nil {
		return nil
	}
	return o.process.Done()
}

func (o *owner) wait(ctx context.Context) {
	r := o.snapshot()
	state := r.Status.State
	var due <-chan time.Time
	if (state == api.StateSettling || state == api.StateRestarting || state == api.StateWaiting) && r.Frost == nil {
		due = time.After(time.Until(o.due))
	}
	var look <-chan time.Time
	switch {
	case r.Hosted() && r.Launched:
		look = time.After(hostPoll)
	case r.Frost != nil || r.Suspension != nil && !r.Suspension.Lifted && !state.Over():
		look = time.After(suspensionPoll)
	case !o.recheck.IsZero():
		look = time.After(time.Until(o.recheck))
	}
	var retry <-chan time.Time
	if o.saveFailed {
		retry = time.After(saveRetry)
	}
	select {
	case <-ctx.Done():
	case <-o.wake:
	case <-retry:
	case <-look:
	case <-o.exited():
		o.handleExit(ctx)
	case <-due:
		switch {
		case state != api.StateSettling:
			o.launch(ctx, api.StateRunning)
		case o.process == nil || o.process.Alive():
			o.enter(api.StateRunning)
		default:
			<-o.exited()
			o.handleExit(ctx)
		}
	}
}
