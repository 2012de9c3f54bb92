package node

import (
	"context"
	"maps"
	"time"

	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/wait"
)

func (o *owner) handleExit(ctx context.Context) {
	r := o.snapshot()
	settling := r.Status.State == api.StateSettling
	if r.Exit == nil {
		r.Exit = &exit{o.process.Exit().Success(), o.process.Exit().String()}
		switch {
		case r.Boot != o.node.Facts.Machine:
			r.Exit.Cause = "was lost in a reboot"
		case r.SpeaksCORBA() && r.Status.IOR == "" && !r.foreign():
			r.Exit.Success, r.Exit.Cause = false, r.Exit.Cause+" before it had registered"
		case r.Exit.Success && settling && r.Policy.Restart == api.RestartAlways:
			r.Exit.Cause += ` within its settle_time, though restart = "always" says that it should stay up`
		}
		if !r.Exit.Success {
			o.noteAbnormalEnd(r.Exit.Cause)
		}
		o.update(func(own *record) { own.Exit = r.Exit })
	}
	// What it left behind would be doubled by a restart.
	if _, err := o.stop(ctx); err == nil {
		o.conclude(r.Exit.Success, r.Exit.Cause, o.node.lastOutput(r), settling)
	}
}

// lastOutput is the end of a process's log, without the values of any component
// that runs in it. A host's Env holds those of its guests.
func (n *Node) lastOutput(r record) string {
	release := awaitCopyBudget(r.Assignment)
	defer release()
	values := n.environments.variables(r.Inherits)
	maps.Copy(values, r.values())
	if r.IsHost() {
		for _, o := range n.allOwners() {
			if guest := o.snapshot(); guest.Hosted() && guest.Launch.Host == r.ID {
				guest.addStringProperties(values)
			}
		}
	}
	return n.logs.Of(r.Waveform, r.Component).Tail(r.LogOffset, values)
}

// abort gives up on a process that still runs. The owner's loop then ends it.
func (o *owner) abort(cause string) {
	// If a call failed because the process died, how it died says more.
	select {
	case <-o.process.Done():
	case <-time.After(100 * time.Millisecond):
		cause = o.noteAbnormalEnd(cause)
		o.update(func(r *record) { r.Exit = &exit{Cause: cause} })
	}
}

// noteAbnormalEnd tells the domain at once, and returns cause as it may be shown.
func (o *owner) noteAbnormalEnd(cause string) string {
	cause = o.snapshot().showable(cause)
	o.emit(api.Event{Kind: api.EventAbnormalTermination, Cause: cause})
	return cause
}

func (o *owner) emit(event api.Event) {
	r := o.snapshot()
	event.Waveform, event.Component, event.ComponentID = r.Waveform, r.Component, r.ID
	if err := o.node.outbox.add(event, o.node.announce); err != nil {
		o.log("cannot record an event", "error", err)
	}
}

// stop returns when no process of the component is left.
func (o *owner) stop(ctx context.Context) (killed bool, err error) {
	r := o.snapshot()
	if r.StopBegan.IsZero() {
		// A later agent must neither take the exit for a crash nor signal again.
		o.update(func(r *record) { r.StopBegan = time.Now() })
		o.save()
		killed, err = o.process.Stop(ctx, r.Policy.StopTimeout)
	} else {
		killed, err = o.process.Resume(ctx, r.Policy.StopTimeout, r.StopBegan)
	}
	if err == nil && r.SpeaksCORBA() {
		o.node.removeHeap(r.Process.PID)
	}
	if killed {
		o.emit(api.Event{Kind: api.EventForcedKill, Cause: "did not stop within " + r.Policy.StopTimeout.String() + ", and was killed"})
	}
	return killed, err
}

// conclude records the end of one run, and what follows from it.
func (o *owner) conclude(success bool, cause, output string, settling bool) {
	if time.Since(o.launched) >= steadyRun {
		o.streak = streak{}
	}
	next, delay := afterExit(o.snapshot().Policy.Restart, settling, success, o.streak)
	o.streak, o.due, o.bootDelay, o.concluded = o.streak.after(success), time.Now().Add(delay+o.bootDelay), 0, time.Now()
	o.log("component ended", "cause", cause, "next", next)
	o.update(func(r *record) {
		o.forgetProcess(next)
		if !success || next == api.StateFailed {
			r.Status.Crashes, r.Status.Cause, r.Status.Log = r.Status.Crashes+1, cause, output
		}
	})
}

// forgetProcess is for use within update.
func (o *owner) forgetProcess(next api.State) {
	r := &o.record
	o.process, o.reading, o.recheck = nil, reading{}, time.Time{}
	r.Status.IOR, r.Status.Applied, r.Status.Started, r.Session = "", "", false, session{}
	r.Status.State, r.Launched, r.Process, r.Exit, r.StopBegan = next, false, process.Identity{}, nil, time.Time{}
}

// end carries out a tombstone.
func (o *owner) end(ctx context.Context) {
	r := o.snapshot()
	ended := api.Ended{ID: r.ID}
	var err error
	if r.SpeaksCORBA() {
		o.save()
		o.release(ctx)
	}
	if ctx.Err() != nil {
		return
	}
	if o.process != nil {
		if ended.Killed, err = o.stop(ctx); err != nil {
			return
		}
		o.log("component stopped", "killed", ended.Killed)
	}
	o.output.Close()
	if r.Status.WorkDir != "" {
		if ended.KeptDir, err = o.node.workDirs.leave(r.Assignment); err != nil {
			o.log("cannot tidy the working directory", "error", err)
		}
	}
	// While the record is there, a later agent would take the instance up again.
	for failing := false; ctx.Err() == nil; failing = true {
		err := o.node.deleteRecord(r.ID)
		if err == nil {
			o.node.release(ended)
			return
		}
		if !failing {
			o.log("cannot remove the component's record, and keeps trying", "error", err)
		}
		wait.For(ctx, saveRetry)
	}
}
