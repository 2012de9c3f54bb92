package domain

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

func (d *Domain) beginRollout(key string, o *operation, change api.Change) error {
	w := d.waveforms.rows[change.Name]
	if w == nil {
		w = &waveform{Name: change.Name, Ref: api.Ref{ID: o.Ref.ID}, Instances: map[string]*instance{}}
	}
	next := d.viewNow().newVersion(*change.Waveform, change.Placement)
	if !maps.Equal(next.Revisions, change.Revisions) {
		return api.Errorf(api.CodePlanAgain, "The env, the blacklist or the address of a node has changed since the plan, so waveform %s would not restart as shown. "+
			"Nothing was changed. Run plan again.", change.Name)
	}
	if err := d.assignPorts(next, w.Current, nil); err != nil {
		return err
	}
	w.Rollout = &rollout{
		Operations: []string{key}, Next: next, Repair: change.Repair, TakenPorts: map[string][]int{},
		Deadline: time.Now().Add(min(change.Timeout, api.MaxDuration)),
	}
	d.operations.put(key, o)
	d.emitDeployment(w, "is being deployed on "+nodesOf(next.Placement))
	d.staff(w, next)
	d.advance(w)
	return nil
}

// beginDestroy takes over from any roll-out under way.
func (d *Domain) beginDestroy(key string, w *waveform) {
	if w.Rollout == nil {
		w.Rollout = &rollout{TakenPorts: map[string][]int{}}
	}
	if r := w.Rollout; !r.Destroy {
		d.closeOperations(r, &api.Problem{Message: "The waveform was destroyed before this change was through."}, nil)
		r.Destroy, r.Failure, r.Operations = true, nil, nil
	}
	w.Rollout.Operations = append(w.Rollout.Operations, key)
	d.waveforms.put(w.Name, w)
	d.advance(w)
}

// advance takes a roll-out as far as the nodes' reports allow.
func (d *Domain) advance(w *waveform) {
	r := w.Rollout
	if r == nil {
		return
	}
	if r.mayFail() {
		if failure := d.detectFailure(w); failure != nil {
			d.turnBack(w, failure)
		}
	}
	r.waiting = d.step(w)
	if r.waiting != "" && r.mayFail() && time.Now().After(r.Deadline) {
		d.turnBack(w, &api.Problem{Message: "The timeout passed while waiting for " + r.waiting + "."})
		r.waiting = d.step(w)
	}
	if r.waiting == "" {
		d.finish(w)
	}
}

func (r *rollout) mayFail() bool { return !r.Destroy && r.Failure == nil && !r.Settled }

func (d *Domain) detectFailure(w *waveform) *api.Problem {
	if refusal, ok := errors.AsType[*api.Error](d.dodgeTakenPorts(w)); ok {
		return &refusal.Problem
	}
	wanted, _ := w.inStartOrder(w.Rollout.Next)
	if i := slices.IndexFunc(wanted, (*instance).faulty); i >= 0 {
		return &api.Problem{Path: api.Path{"components", wanted[i].Component}, Message: wanted[i].failure()}
	}
	return nil
}

func (d *Domain) turnBack(w *waveform, failure *api.Problem) {
	// The rest of the message is a component's output, which an event may not hold.
	cause, _, _ := strings.Cut(failure.Message, "\n")
	d.emitDeployment(w, "is being rolled back: "+cause)
	w.Rollout.Failure = failure
	d.waveforms.put(w.Name, w)
	if w.Current != nil {
		d.staff(w, w.Current)
	}
}

// step gives the next orders, and says what they wait for. Empty means done.
func (d *Domain) step(w *waveform) string {
	target := w.target()
	wanted, obsolete := w.inStartOrder(target)

	// Nothing is stopped for a version whose files have not all arrived.
	if w.Rollout.mayFail() {
		fetching := slices.DeleteFunc(slices.Clone(wanted), func(in *instance) bool { return in.Goal != api.GoalFetch })
		if waiting := d.await(fetching, "to fetch files"); waiting != "" {
			return waiting
		}
	}

	// What is over has no process. It is kept to the end, so that a rollback
	// does not run a finished job again.
	live := slices.DeleteFunc(slices.Clone(obsolete), func(in *instance) bool { return in.Status.State.Over() })
	for _, group := range slices.Backward(byStartOrder(live)) {
		if waiting := d.endAll(w, group); waiting != "" {
			return waiting
		}
	}

	goal, verb := api.GoalRun, "to start"
	if target != nil && !target.Spec.IsStarted() {
		goal, verb = api.GoalStage, "to be staged"
	}
	for _, group := range byStartOrder(wanted) {
		for _, in := range group {
			d.raise(w, in, goal)
		}
		if waiting := d.await(group, verb); waiting != "" {
			return waiting
		}
	}

	if w.Rollout.mayFail() {
		w.Rollout.Settled = true
		d.waveforms.put(w.Name, w)
	}
	return d.endAll(w, obsolete)
}

func byStartOrder(sorted []*instance) [][]*instance {
	var groups [][]*instance
	for i, in := range sorted {
		if i == 0 || in.Policy.StartOrder != sorted[i-1].Policy.StartOrder {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], in)
	}
	return groups
}

func (d *Domain) endAll(w *waveform, group []*instance) string {
	for _, in := range group {
		d.end(w, in)
	}
	return d.describeWait(group, "to stop", func(in *instance) bool { return w.Instances[in.ID] != nil })
}

func (d *Domain) await(group []*instance, verb string) string {
	return d.describeWait(group, verb, func(in *instance) bool { return in.Awaited && !in.reached() })
}

func (d *Domain) describeWait(group []*instance, verb string, pending func(*instance) bool) string {
	var names []string
	for _, in := range group {
		switch {
		case !pending(in):
		case d.link(in.Node).connected():
			names = append(names, in.String())
		default:
			names = append(names, in.String()+" (not connected)")
		}
	}
	if len(names) == 0 {
		return ""
	}
	return placement.Abridge(names) + " " + verb
}
