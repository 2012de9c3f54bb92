package rollout

import (
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// ensureInstances gives each part of v an instance. It keeps the present one where it can, and otherwise
// makes a new one, which so far only fetches its files.
func (ctl *Controller) ensureInstances(w *state.Waveform, v *state.Version) {
	keepSlots(w)
	for _, in := range w.Instances {
		if in.Goal == model.GoalFetch {
			ctl.end(w, in)
		}
	}
	vars := v.Variables()
	// Hosts come first, as their guests are told of them.
	for name, h := range api.Sorted(v.Hosts) {
		ctl.assign(w, v, name, h.Revision, nil, vars.HostAssignment(name))
	}
	for name, component := range v.Spec.Parts() {
		a := model.Assignment{
			Policy: model.PolicyOf(v.Spec, api.ComponentName(name)), Bundle: v.Bundle(name), Command: component.Command, WorkingDir: api.Value(component.WorkingDir, ""),
			Setup: component.Setup, Launch: v.Launch(name), NewPorts: newPorts(v, vars.Ports[name], w.Current),
		}
		vars.Give(&a, name)
		ctl.assign(w, v, name, v.Revisions[name], vars.Ports[name], a)
	}
	ctl.Waveforms.Put(w.Name, w)
}

func (ctl *Controller) assign(w *state.Waveform, v *state.Version, name, revision string, ports []api.PortVariable, a model.Assignment) {
	if host := v.HostOf(name); host != "" {
		a.Launch.Host = v.Instances[host]
	}
	in := reusable(w, v, name, revision, a)
	node := v.NodeOf(name)
	a.Waveform, a.Component, a.Blacklist, a.Inherits = w.Name, name, v.Nodes[node].Blacklist, v.Inherited[name].Key
	a.Recovery = EncodeRecoveryInfo(v, w, name, revision, ports)
	if in != nil && in.Reclaimed {
		a.ID, a.Goal, a.NewPorts, in.Unassigned = in.ID, in.Goal, nil, false
		in.Assignment = a
		if in.SpeaksCORBA() && !in.IsHost() && in.Wanted == nil {
			in.Wanted = new(ControlSpec(v, in, ""))
			in.Wanted.Started = in.Status.Started
		}
	}
	if in == nil {
		a.ID, a.Goal = ctl.NewID(), model.GoalFetch
		in = &state.Instance{Assignment: a, Node: node, Revision: revision, Holding: v.Holdings[name], Status: api.InstanceStatus{State: api.StatePending}, Awaited: true}
		w.Add(in)
		if ctl.NodeInfo(node).Down() && ctl.Liveness.HasListened() {
			ctl.MarkDown(w, in)
		}
	}
	in.Policy, in.Recovery = a.Policy, a.Recovery
	w.DropIndexes() // its start order may have changed
	setJob(w, in, v, ctl.Now)
	if in.Reclaimed {
		in.AdoptSuspension()
	}
	v.Instances[name] = in.ID
	ctl.PutInstance(w, in)
}

func reusable(w *state.Waveform, v *state.Version, name, revision string, a model.Assignment) *state.Instance {
	in := w.Instances[w.Rollout.Reclaimed[name]]
	if in == nil && w.Current != nil {
		in = w.Instances[w.Current.Instances[name]]
	}
	switch {
	case in == nil || in.Ending || in.Revision != revision:
	case v.Lost[name]: // A rollback must not start it, as it has no room.
		return in
	case in.Hosted() && in.Launch.Host != a.Launch.Host:
	case wasLaunched(in) && !v.Spec.IsStarted() && !a.SpeaksCORBA():
	case in.Status.State == api.StateNodeDown:
		return in
	case restartsFinished(w, v, in):
	// An apply repairs just what its plan showed, and a host along with its guests.
	case v != w.Current && in.Status.State.Degraded() && (in.IsHost() || repairs(w.Rollout, in)):
	// An adopted host has another root, from which it cannot load our files.
	case v != w.Current && in.IsHost() && in.StillAdopted() && slices.ContainsFunc(v.Hosts[name].Guests, func(guest string) bool { return slices.Contains(w.Rollout.Repair, guest) }):
	// A rollback replaces only the instances that this roll-out broke. It corrects a bad value or connection in place.
	case in.Awaited && in.Status.State.Degraded() && !in.Status.State.Disobedient():
	default:
		return in
	}
	return nil
}

// wasLaunched also goes by the node's report, since after a restore the goal on record may be out of date.
func wasLaunched(in *state.Instance) bool {
	launched := []api.State{api.StateSettling, api.StateRunning, api.StateRestarting, api.StateWaiting, api.StatePaused, api.StateSuspended}
	return in.Goal == model.GoalRun || slices.Contains(launched, in.Status.State) || in.Status.State.Failing()
}

// repairs reports whether the roll-out is to replace a degraded instance. It leaves alone one that waits
// for a mount or a peer, since a new one would wait too.
func repairs(r *state.Rollout, in *state.Instance) bool {
	return slices.Contains(r.Repair, in.Component) && in.Status.State != api.StateWaiting && in.Status.State != api.StateUnconnected
}

// raiseGoal tells an instance to go further: from fetching to staging, or to running.
func (ctl *Controller) raiseGoal(w *state.Waveform, in *state.Instance, goal model.Goal) {
	if in.Goal < goal {
		in.Goal = goal
		ctl.awaitChange(w, in)
	}
}

// awaitChange stores a change to an instance's orders, and makes the roll-out's outcome depend on that
// instance.
func (ctl *Controller) awaitChange(w *state.Waveform, in *state.Instance) {
	if !in.Awaited {
		in.Awaited, in.CrashesBefore, in.FaultBefore = true, in.Status.Crashes, ""
		if in.Status.State == api.StateUnconnected {
			in.FaultBefore = in.Status.Cause
		}
	}
	ctl.PutInstance(w, in)
}

// end orders the end of an instance. It stays in w until its node confirms that,
// unless it has never been more than files in a cache.
func (ctl *Controller) end(w *state.Waveform, in *state.Instance) {
	if in.Ending {
		return
	}
	in.Ending = true
	if in.Goal == model.GoalFetch {
		w.Remove(in)
	}
	ctl.PutInstance(w, in)
	ctl.Tombstones.Put(in.ID, &state.Tombstone{Node: in.Node, Waveform: w.Name})
}

// faulty reports whether an instance has failed in a way that the roll-out is to blame for.
func (ctl *Controller) faulty(w *state.Waveform, in *state.Instance) bool {
	// A fault does not count if it concerns earlier orders, or if it was there before the roll-out.
	if in.Status.State.Disobedient() && (!ctl.HasAppliedControl(w, in) || in.Status.Cause == in.FaultBefore) {
		return false
	}
	return in.Awaited && (in.Status.State.Degraded() || in.Status.Crashes > in.CrashesBefore)
}
