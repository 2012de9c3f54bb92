package domain

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
)

func (d *Core) beginRollout(key string, o *operation, change api.Change) error {
	w := d.waveforms.rows[change.Name]
	if w == nil {
		w = &waveform{Name: change.Name, Ref: api.Ref{ID: o.Ref.ID}, Instances: map[string]*instance{}}
	}
	next := d.viewNow().newVersion(change.Proposal, layoutOf(change))
	if !maps.Equal(next.Revisions, change.Revisions) {
		return api.Errorf(api.CodePlanAgain, "The env, the blacklist or the address of a node has changed since the plan, so waveform %s would not restart as shown. "+
			"Nothing was changed. Run plan again.", change.Name)
	}
	if err := cmp.Or(d.viewNow().checkLaunches(next), d.assignPorts(next, d.before(change.Proposal), nil)); err != nil {
		return err
	}
	var found *version
	if change.Takeover != nil {
		found, w.Claim = d.viewNow().foundVersion(change.Proposal), change.Takeover.Claim
	}
	next.inheritTuning(cmp.Or(found, w.Current))
	w.Rollout = &rollout{
		Phase: Deploying, Operations: []string{key}, Next: next, Found: found, Repair: change.Repair, TakenPorts: map[string][]int{},
		Deadline: d.Now.Add(min(change.Timeout, api.MaxDuration)),
	}
	d.operations.put(key, o)
	d.emitDeployment(w, "is being deployed on "+nodesOf(next.Placement))
	if found != nil {
		w.Rollout.Phase = Adopting
		d.staffFound(w, found, change.Takeover.Running)
	} else {
		w.Claim = cmp.Or(change.Reclaim, w.Claim)
		d.reclaim(w, d.orphans(w.Name))
		d.staff(w, next)
	}
	d.advance(w)
	return nil
}

// beginDestroy takes over from any roll-out under way.
func (d *Core) beginDestroy(key string, w *waveform) {
	if w.Rollout == nil {
		w.Rollout = &rollout{TakenPorts: map[string][]int{}}
	}
	if r := w.Rollout; r.Phase != Destroying {
		d.closeOperations(r, &api.Problem{Message: "The waveform was destroyed before this change was through."}, nil)
		r.Phase, r.Failure, r.Operations = Destroying, nil, nil
	}
	d.reclaim(w, slices.DeleteFunc(d.orphans(w.Name), func(o orphan) bool { return o.WaveformID != w.Ref.ID }))
	w.Rollout.Operations = append(w.Rollout.Operations, key)
	d.waveforms.put(w.Name, w)
	d.advance(w)
}

// advance takes a roll-out as far as the nodes' reports allow.
func (d *Core) advance(w *waveform) {
	r := w.Rollout
	if r == nil || d.alarm && r.Phase != Destroying {
		return
	}
	if r.mayFail() {
		if failure := d.detectFailure(w); failure != nil {
			d.turnBack(w, failure)
		}
	} else if r.Phase == Replacing {
		_ = d.dodgeTakenPorts(w) // with none to be had, the instance fails and says so
	}
	r.Waiting = d.step(w)
	if r.Waiting != nil && r.mayFail() && d.Now.After(r.Deadline) {
		d.turnBack(w, &api.Problem{Message: "The timeout passed while waiting for " + d.describeWait(r.Waiting) + "."})
		r.Waiting = d.step(w)
	}
	if r.Waiting == nil {
		d.finish(w)
	} else if node := w.blockedBy(); node != "" && r.Phase == RollingBack && !d.operations.rows[r.Operations[0]].Done {
		d.closeOperations(r, &api.Problem{Path: r.Failure.Path, Message: r.Failure.Message + "\n\nThe rollback waits for " + d.describeWait(r.Waiting) + ". " + fenceAdvice(node)}, nil)
	}
}

func (d *Core) detectFailure(w *waveform) *api.Problem {
	if refusal, ok := errors.AsType[*api.Error](d.dodgeTakenPorts(w)); ok {
		return &refusal.Problem
	}
	// Nothing is stopped for a version that could not be reached.
	target := w.target()
	if refusal := d.viewNow().unstoppable(w, &target.Spec, func(in *instance) bool { return in.Ending || target.Instances[in.Component] == in.ID }); refusal != nil {
		return &refusal.Problem
	}
	in := d.firstFaulty(w, target)
	switch {
	// What befalls a process once it is adopted is none of the takeover's doing.
	case in == nil, w.Rollout.Phase == Adopting && w.Current != nil:
		return nil
	case in.IsHost():
		return &api.Problem{Path: api.Path{"sad_file"}, Message: in.failure()}
	}
	return &api.Problem{Path: api.Path{"components", api.ComponentName(in.Component)}, Message: in.failure()}
}

func (d *Core) firstFaulty(w *waveform, v *version) *instance {
	wanted, _ := w.inStartOrder(v)
	if i := slices.IndexFunc(wanted, func(in *instance) bool { return d.faulty(w, in) }); i >= 0 {
		return wanted[i]
	}
	return nil
}

func (d *Core) turnBack(w *waveform, failure *api.Problem) {
	// The rest of the message is a component's output, which an event may not hold.
	cause, _, _ := strings.Cut(failure.Message, "\n")
	d.emitDeployment(w, "is being rolled back: "+cause)
	w.Rollout.Phase, w.Rollout.Failure = RollingBack, failure
	d.waveforms.put(w.Name, w)
	if w.Current != nil {
		d.staff(w, w.Current)
	} else {
		d.releaseReclaimed(w)
	}
}
