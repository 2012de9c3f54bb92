// Package rollout takes a waveform from one version to the next, or back.
//
// A roll-out is in one state.Phase at a time:
//
//	takeover          Adopting ──► Deploying, or RollingBack
//	create, update    Deploying ──► CleaningUp, or RollingBack
//	restart           the same
//	reprogramming     the same, in step with other waveforms
//	lost node         Replacing
//	destroy           any phase ──► Destroying
//
// Within a phase it keeps no position but the number of its batch. Each call of Advance works out the next orders from
// the instances as they are, so a roll-out goes on after a restart of the domain.
// The guide to the architecture has a diagram and the invariants.
package rollout

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"terraform-provider-rh/agent/internal/domain/liveness"
	"terraform-provider-rh/agent/internal/domain/queue"
	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// Controller drives all roll-outs. The state of each is in its waveform.
type Controller struct {
	*state.DB
	Scheduler *schedule.Scheduler
	Queue     *queue.Queue
	Liveness  *liveness.Monitor
	// awaitingSearch names the waveforms whose replacement needs a search, the earliest first.
	awaitingSearch []string
	// searchBegan is when the first of them had its turn.
	searchBegan time.Time
}

// Begin starts the roll-out of a create, an update or a takeover, or refuses it and changes no record.
func (ctl *Controller) Begin(key string, o *state.Operation, change api.Change) error {
	w := ctl.Waveforms.Rows[change.Name]
	if w == nil {
		w = &state.Waveform{Name: change.Name, Ref: api.Ref{ID: o.Ref.ID}, Instances: map[string]*state.Instance{}}
	}
	next := ctl.Scheduler.CurrentView().NewVersion(change.Proposal, schedule.LayoutOf(change))
	if !maps.Equal(next.Revisions, change.Revisions) {
		return api.Errorf(api.CodePlanAgain, "The env, the blacklist or the address of a node, or the address of a connection, has changed since the plan, so %s %s would not restart as shown. "+
			"Nothing was changed. Run plan again.", change.Waveform.Kind(), change.Name)
	}
	if err := cmp.Or(ctl.Scheduler.CurrentView().CheckLaunches(next), ctl.Scheduler.CurrentView().CheckAccelerators(next), ctl.Scheduler.AssignPorts(next, ctl.Scheduler.RunningVersion(change.Proposal))); err != nil {
		return err
	}
	transition, err := ctl.transitionTo(w, next)
	if err != nil {
		return err
	}
	var found *state.Version
	if change.Takeover != nil {
		found, w.Claim = ctl.Scheduler.CurrentView().FoundVersion(change.Proposal), change.Takeover.Claim
	}
	schedule.InheritTuning(next, cmp.Or(found, w.Current))
	w.Rollout = &state.Rollout{
		Phase: state.Deploying, Operations: []string{key}, Next: next, Found: found, Repair: change.Repair, Transition: transition, TakenPorts: map[string][]int{},
	}
	w.Rollout.SetTimeout(ctl.Now, change.Timeout)
	ctl.Operations.Put(key, o)
	ctl.EmitDeployment(w, "is being deployed on "+state.NodesOf(next.Placement))
	if found != nil {
		w.Rollout.Phase = state.Adopting
		ctl.ensureFoundInstances(w, found, change.Takeover.Running)
	} else {
		w.Claim = cmp.Or(change.Reclaim, w.Claim)
		ctl.reclaim(w, ctl.OrphansOf(w.Name))
		ctl.noteHealth(w)
		ctl.ensureInstances(w, next)
	}
	ctl.Advance(w)
	return nil
}

// transitionTo works out how an update's two versions overlap, and checks that again as the plan did.
func (ctl *Controller) transitionTo(w *state.Waveform, next *state.Version) (state.Transition, error) {
	view := ctl.Scheduler.CurrentView()
	plan := view.PlanTransition(w, next, func(part string) bool { return next.Revisions[part] != w.Current.Revisions[part] })
	if refusal := view.CheckTransition(w, next, plan); refusal != nil {
		// The room may be held by another roll-out, which will give it back.
		refusal.Retryable = ctl.Scheduler.ProjectedView().CheckTransition(w, next, plan) == nil
		return state.Transition{}, refusal
	}
	return plan.Transition, nil
}

// BeginDestroy takes over from any roll-out under way.
func (ctl *Controller) BeginDestroy(key string, w *state.Waveform) {
	if w.Rollout == nil {
		w.Rollout = &state.Rollout{TakenPorts: map[string][]int{}}
	}
	if r := w.Rollout; r.Phase != state.Destroying {
		dropNodeOperation(r)
		ctl.closeOperations(r, &api.Problem{Message: "The " + string(w.Kind()) + " was destroyed before this change was through."}, nil)
		r.Phase, r.Failure, r.Operations = state.Destroying, nil, nil
		r.Batches, r.Batch, r.LastBatch, r.Restart = nil, 0, 0, nil
	}
	ctl.reclaim(w, slices.DeleteFunc(ctl.OrphansOf(w.Name), func(o state.Orphan) bool { return o.WaveformID != w.Ref.ID }))
	w.Rollout.Operations = append(w.Rollout.Operations, key)
	ctl.EmitDeployment(w, "is being destroyed")
	ctl.Waveforms.Put(w.Name, w)
	ctl.Advance(w)
}

// Advance takes a roll-out as far as the nodes' reports allow.
func (ctl *Controller) Advance(w *state.Waveform) {
	r := w.Rollout
	if r == nil || ctl.Alarm && r.Phase != state.Destroying {
		return
	}
	ctl.correctTimes(w)
	if r.MayFail() {
		if failure := ctl.detectFailure(w); failure != nil {
			ctl.rollBack(w, failure)
		}
	} else if r.Phase == state.Replacing {
		_ = ctl.avoidTakenPorts(w) // If no port is free, the instance fails and says so.
	}
	r.Waiting = ctl.step(w)
	if r.Waiting != nil && r.MayFail() && ctl.Now.After(r.Deadline) {
		ctl.rollBack(w, &api.Problem{Message: "The timeout passed while waiting for " + ctl.DescribeWait(r.Waiting) + "."})
		r.Waiting = ctl.step(w)
	}
	if r.Waiting == nil {
		ctl.finish(w)
	} else if node := w.BlockedBy(); node != "" && r.Phase == state.RollingBack && !ctl.Operations.Rows[r.Operations[0]].Done {
		ctl.closeOperations(r, &api.Problem{Path: r.Failure.Path, Message: r.Failure.Message + "\n\nThe rollback waits for " + ctl.DescribeWait(r.Waiting) + ". " + state.FenceAdvice(node)}, nil)
	}
}

func (ctl *Controller) detectFailure(w *state.Waveform) *api.Problem {
	if refusal, ok := errors.AsType[*api.Error](ctl.avoidTakenPorts(w)); ok {
		return &refusal.Problem
	}
	// Fail before anything is stopped, if an instance that must end is on a node which is down.
	target := w.Target()
	if refusal := ctl.Scheduler.CurrentView().Unstoppable(w, &target.Spec, func(in *state.Instance) bool { return in.Ending || target.Instances[in.Component] == in.ID }); refusal != nil {
		return &refusal.Problem
	}
	if refusal := ctl.refusedAllocation(w); refusal != nil {
		return refusal
	}
	in := cmp.Or(ctl.firstFaulty(w, target), ctl.checkBystanders(w))
	switch {
	// Once a process is adopted, a fault in it is not blamed on the takeover.
	case in == nil, w.Rollout.Phase == state.Adopting && w.Current != nil:
		return nil
	case in.IsHost():
		return &api.Problem{Path: api.Path{"sad_file"}, Message: in.DescribeFailure()}
	}
	problem := &api.Problem{Path: api.Path{"components", api.ComponentName(in.Component)}, Message: in.DescribeFailure()}
	if !in.Awaited {
		problem.Message += "\n\nIt was not restarted, but it was healthy before this change."
	}
	return problem
}

func (ctl *Controller) firstFaulty(w *state.Waveform, v *state.Version) *state.Instance {
	wanted, _ := w.InStartOrder(v)
	if i := slices.IndexFunc(wanted, func(in *state.Instance) bool { return ctl.faulty(w, in) }); i >= 0 {
		return wanted[i]
	}
	return nil
}

func (ctl *Controller) rollBack(w *state.Waveform, failure *api.Problem) {
	// The rest of the message is a component's output, which must not go into an event.
	cause, _, _ := strings.Cut(failure.Message, "\n")
	if isRestart(w.Rollout) {
		ctl.EmitDeployment(w, "restarts no more: "+cause)
		keepRestarted(w)
	} else {
		ctl.EmitDeployment(w, "is being rolled back: "+cause)
	}
	failure = withExits(w, failure)
	w.Rollout.Phase, w.Rollout.Failure = state.RollingBack, failure
	ctl.Waveforms.Put(w.Name, w)
	ctl.releaseReclaimed(w)
	if w.Current != nil {
		ctl.loseSupersededParts(w)
		ctl.ensureInstances(w, w.Current)
	}
	ctl.failReprogramming(w, failure)
}
