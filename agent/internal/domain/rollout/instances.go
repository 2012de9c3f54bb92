package rollout

import (
	"cmp"
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// ensureInstances gives each part of v an instance. It keeps the present one where it can, and otherwise
// makes a new one, which so far only fetches its files.
func (ctl *Controller) ensureInstances(w *state.Waveform, v *state.Version) {
	ctl.keepSlots(w)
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
			SecretSettings: component.SecretSettings, Setup: component.Setup, Launch: v.Launch(name),
		}
		vars.Give(&a, name)
		vars.CompleteFlowCheck(a.Policy.Health.Flow, name)
		addNewPorts(&a, w, v, vars.Ports[name])
		ctl.assign(w, v, name, v.Revisions[name], vars.Ports[name], a)
	}
	planBatches(w)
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
		a.ID, a.Goal, a.NewPorts, a.NewFixedPorts, in.Unassigned = in.ID, in.Goal, nil, nil, false
		in.Assignment = a
		if in.SpeaksCORBA() && !in.IsHost() && in.Wanted == nil {
			in.Wanted = new(ControlSpec(v, in, ""))
			in.Wanted.Started = in.Status.Started
		}
	}
	if in == nil {
		in = ctl.newInstance(w, v, revision, a)
	}
	a.Policy.Proven = in.Policy.Proven
	in.Policy, in.Recovery = a.Policy, a.Recovery
	w.DropIndexes() // its start order may have changed
	ctl.setJob(w, in, v)
	if in.Reclaimed {
		in.AdoptSuspension()
	}
	v.Instances[name] = in.ID
	ctl.PutInstance(w, in)
}

// newInstance adds one that is to fetch its files, or a placeholder for a job that must not run again.
func (ctl *Controller) newInstance(w *state.Waveform, v *state.Version, revision string, a model.Assignment) *state.Instance {
	part, r := a.Component, w.Rollout
	a.ID, a.Goal = ctl.NewID(), model.GoalFetch
	in := &state.Instance{Assignment: a, Node: v.NodeOf(part), Revision: revision, Holding: v.Holdings[part], Status: api.InstanceStatus{State: api.StatePending}}
	spent := spentStatus(w, v, part, revision, a.Policy)
	w.Add(in)
	if spent != nil {
		in.Goal, in.Unassigned = model.GoalRun, true
		ctl.SetStatus(in, *spent)
		return in
	}
	in.Awaited, in.Excused = true, excusesSuccessor(w, v, part)
	in.Policy.Proven = in.Excused || isRestart(r) || !r.MayFail()
	if ctl.NodeInfo(in.Node).Down() && ctl.Liveness.HasListened() {
		ctl.MarkDown(w, in)
	}
	return in
}

// predecessor returns the instance that a part had when the roll-out began, if it is still there.
func predecessor(w *state.Waveform, part string) *state.Instance {
	return cmp.Or(w.Instances[w.Rollout.Reclaimed[part]], w.InstanceOf(w.Current, part))
}

// reusable returns the instance that a part can keep in v, or nil.
func reusable(w *state.Waveform, v *state.Version, name, revision string, a model.Assignment) *state.Instance {
	in := predecessor(w, name)
	switch {
	case in == nil || in.Ending || in.Revision != revision:
	case v.Lost[name]: // A rollback must not start it, as it has no room.
		return in
	case v != w.Current && w.Rollout.Restart[name]:
	case in.Hosted() && in.Launch.Host != a.Launch.Host:
	case a.Policy.Restart == api.RestartNever && in.WasLaunched() && !in.IsHost() && (v.Spec.IsStarted() || in.Status.State.Over()):
		return in
	case in.WasLaunched() && !a.SpeaksCORBA() && !v.Starts(name):
	case in.Status.State == api.StateNodeDown:
		return in
	case restartsFinished(w, v, in):
	// An apply repairs just what its plan showed, and a host along with its guests.
	case v != w.Current && in.Status.State.Degraded() && (in.IsHost() || repairs(w.Rollout, in)):
	// An adopted host has another root, from which it cannot load our files.
	case v != w.Current && in.IsHost() && in.StillAdopted() && slices.ContainsFunc(v.Hosts[name].Guests, func(guest string) bool { return slices.Contains(w.Rollout.Repair, guest) }):
	// A rollback replaces only the instances that this roll-out broke. It corrects a bad value or connection in place.
	case v == w.Current && in.Awaited && !in.Excused && in.Status.State.Degraded() && !in.Status.State.Disobedient():
	// No plan has shown the restart of a bystander, so one that its node still restarts is left to that.
	case v == w.Current && in.Bystander && in.Status.State == api.StateFailed:
	default:
		return in
	}
	return nil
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
		if in.Excused {
			in.Since = ctl.Now
		}
		ctl.awaitChange(w, in)
	}
}

// awaitChange stores a change to an instance's orders, and makes the roll-out's outcome depend on that
// instance.
func (ctl *Controller) awaitChange(w *state.Waveform, in *state.Instance) {
	if !in.Awaited {
		in.Awaited, in.FaultBefore = true, ""
		in.ForgiveExits()
		if in.Status.State.Disobedient() {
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
	noteStoppedJob(w, in)
	if in.Goal == model.GoalFetch {
		w.Remove(in)
	}
	ctl.PutInstance(w, in)
	ctl.Tombstones.Put(in.ID, &state.Tombstone{Node: in.Node, Waveform: w.Name})
}
