package node

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"sync"
	"time"

	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

// owner is the one goroutine that launches, watches and ends an instance.
type owner struct {
	node *Node
	log  *slog.Logger
	wake chan struct{}

	// mu guards what the node's other goroutines write and read.
	mu          sync.Mutex
	record      record
	unsaved     bool
	cores       *float64
	takenPorts  []int
	cancelFetch context.CancelFunc

	process  *process.Process
	launched time.Time
	// due is when the present state ends, if it is settling or restarting.
	due    time.Time
	streak int
}

func newOwner(n *Node, r record) *owner {
	return &owner{node: n, record: r, wake: make(chan struct{}, 1), log: n.Log.With("waveform", r.Waveform, "component", r.Component)}
}

func (o *owner) order(goal api.Goal, policy api.Policy) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if goal > o.record.Goal || policy != o.record.Policy {
		o.record.Goal, o.record.Policy, o.unsaved = max(goal, o.record.Goal), policy, true
		nudge(o.wake)
	}
}

func (o *owner) orderEnd() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.record.Ending {
		return
	}
	o.record.Ending, o.unsaved = true, true
	if o.cancelFetch != nil {
		o.cancelFetch()
	}
	nudge(o.wake)
}

func (o *owner) snapshot() record {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.record
}

func (o *owner) setCores(of process.Identity, cores float64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.record.Process == of {
		o.cores = &cores
	}
}

func (o *owner) report() api.InstanceReport {
	o.mu.Lock()
	defer o.mu.Unlock()
	r := o.record
	report := api.InstanceReport{ID: r.ID, Waveform: r.Waveform, Component: r.Component, InstanceStatus: r.Status, Cores: o.cores, TakenPorts: o.takenPorts}
	report.PID = r.Process.PID
	return report
}

// update changes the record. The loop in run saves it and tells the domain.
func (o *owner) update(change func(*record)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change(&o.record)
	o.unsaved = true
	if o.record.Process.PID == 0 {
		o.cores = nil
	}
}

func (o *owner) enter(state api.State) { o.update(func(r *record) { r.Status.State = state }) }

func (o *owner) fail(cause string) {
	o.log.Warn("component failed", "cause", cause)
	o.update(func(r *record) { r.Status.State, r.Status.Cause = api.StateFailed, cause })
}

func (o *owner) save() error {
	o.mu.Lock()
	r, unsaved := o.record, o.unsaved
	o.unsaved = false
	o.mu.Unlock()
	if !unsaved {
		return nil
	}
	defer o.node.announce()
	return r.write(o.node.recordsDir())
}

// saveOrLog is for changes that have happened whether they are recorded or not.
func (o *owner) saveOrLog() {
	if err := o.save(); err != nil {
		o.log.Error("cannot record the component's state", "error", err)
	}
}

func (o *owner) run(ctx context.Context) {
	o.recover(ctx)
	for o.saveOrLog(); ctx.Err() == nil; o.saveOrLog() {
		switch r := o.snapshot(); {
		case r.Ending:
			o.end(ctx)
			return
		case r.Status.State == api.StatePending:
			o.fetch(ctx)
		case r.Status.State == api.StateFetched && r.Goal >= api.GoalStage:
			o.stage()
		case r.Status.State == api.StateStaged && r.Goal == api.GoalRun:
			o.launch(api.StateSettling)
		default:
			o.wait(ctx, r.Status.State)
		}
	}
}

func (o *owner) wait(ctx context.Context, state api.State) {
	var exited <-chan struct{}
	if o.process != nil {
		exited = o.process.Done()
	}
	var due <-chan time.Time
	if state == api.StateSettling || state == api.StateRestarting {
		due = time.After(time.Until(o.due))
	}
	select {
	case <-ctx.Done():
	case <-o.wake:
	case <-exited:
		o.handleExit(ctx)
	case <-due:
		switch {
		case state == api.StateRestarting:
			o.launch(api.StateRunning)
		case o.process.Alive():
			o.enter(api.StateRunning)
		default:
			<-exited
			o.handleExit(ctx)
		}
	}
}

func (o *owner) end(ctx context.Context) {
	r := o.snapshot()
	ended := api.Ended{ID: r.ID}
	if o.process != nil {
		// An agent that comes after this one must not take the exit for a crash.
		o.saveOrLog()
		var err error
		if ended.Killed, err = o.process.Stop(ctx, r.Policy.StopTimeout); err != nil {
			return
		}
		o.log.Info("component stopped", "killed", ended.Killed)
	}
	if r.Status.WorkDir != "" {
		var err error
		if ended.KeptDir, err = o.node.workDirs.leave(r.Assignment); err != nil {
			o.log.Error("cannot tidy the working directory", "error", err)
		}
	}
	// While the record is there, a later agent would take the instance up again.
	for {
		err := os.Remove(recordPath(o.node.recordsDir(), r.ID))
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			break
		}
		o.log.Error("cannot remove the component's record", "error", err)
		if pause(ctx, maxBackoff); ctx.Err() != nil {
			return
		}
	}
	o.node.release(ended)
}
