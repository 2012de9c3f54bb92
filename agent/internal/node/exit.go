package node

import (
	"context"
	"time"

	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
)

func (o *owner) handleExit(ctx context.Context) {
	r, exit := o.snapshot(), o.process.Exit()
	cause, settling := exit.String(), r.Status.State == api.StateSettling
	switch {
	case r.Boot != o.node.Facts.Machine:
		cause = "was lost in a reboot"
	case exit.Success() && settling && r.Policy.Restart == api.RestartAlways:
		cause += ` within its settle_time, though restart = "always" says that it should stay up`
	}
	if !exit.Success() {
		o.noteAbnormalEnd(cause)
	}
	// What it left behind would be doubled by a restart.
	if _, err := o.stop(ctx, r); err == nil {
		o.conclude(exit.Success(), cause, api.HideValues(o.output.Tail(r.LogOffset), r.Env), settling)
	}
}

// noteAbnormalEnd tells the domain at once, and returns cause as it may be shown.
func (o *owner) noteAbnormalEnd(cause string) string {
	cause = api.HideValues(cause, o.snapshot().Env)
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
func (o *owner) stop(ctx context.Context, r record) (killed bool, err error) {
	if killed, err = o.process.Stop(ctx, r.Policy.StopTimeout); killed {
		o.emit(api.Event{Kind: api.EventForcedKill, Cause: "did not stop within " + r.Policy.StopTimeout.String() + ", and was killed"})
	}
	return killed, err
}

// conclude records the end of one run, and what follows from it.
func (o *owner) conclude(success bool, cause, output string, settling bool) {
	if time.Since(o.launched) >= steadyRun {
		o.streak = 0
	}
	next, delay := afterExit(o.snapshot().Policy.Restart, settling, success, o.streak)
	o.streak, o.due, o.bootDelay = o.streak+1, time.Now().Add(delay+o.bootDelay), 0
	o.log("component ended", "cause", cause, "next", next)
	o.update(func(r *record) {
		o.process, o.reading = nil, reading{}
		r.Status.State, r.Launched, r.Process = next, false, process.Identity{}
		if !success || next == api.StateFailed {
			r.Status.Crashes, r.Status.Cause, r.Status.Log = r.Status.Crashes+1, cause, output
		}
	})
}

// end carries out a tombstone.
func (o *owner) end(ctx context.Context) {
	r := o.snapshot()
	ended := api.Ended{ID: r.ID}
	var err error
	if o.process != nil {
		// An agent that comes after this one must not take the exit for a crash.
		o.saveOrLog()
		if ended.Killed, err = o.stop(ctx, r); err != nil {
			return
		}
		o.log("component stopped", "killed", ended.Killed)
	}
	if r.Status.WorkDir != "" {
		if ended.KeptDir, err = o.node.workDirs.leave(r.Assignment); err != nil {
			o.log("cannot tidy the working directory", "error", err)
		}
	}
	// While the record is there, a later agent would take the instance up again.
	for {
		if err = o.node.store.Commit([]store.Write{{Table: instancesTable, Key: r.ID}}); err == nil {
			o.node.release(ended)
			return
		}
		o.log("cannot remove the component's record", "error", err)
		if pause(ctx, maxBackoff); ctx.Err() != nil {
			return
		}
	}
}
