package rollout

import (
	"cmp"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// A restart is a roll-out to a copy of the current version, in which some parts get new instances. It
// leaves the waveform's revision as it is, so that plans which were made before it still apply.

// isRestart reports whether a user has asked for the roll-out, and has changed nothing.
func isRestart(r *state.Rollout) bool { return r.Restart != nil && r.Reprogramming == "" }

// BeginRestart starts one, or refuses it and changes no record.
func (ctl *Controller) BeginRestart(key string, o *state.Operation, w *state.Waveform, request api.Restart) error {
	parts, err := ctl.partsToRestart(w, request.Component)
	if err != nil {
		return err
	}
	next, view := w.Current.Again(), ctl.Scheduler.CurrentView()
	// What cannot run twice is stopped first. To refuse would leave no way to restart it.
	plan := view.PlanTransition(w, next, func(part string) bool { return parts[part] })
	if len(plan.Clashes) > 0 {
		o.Warnings = append(o.Warnings, state.Warning("Not all was started first", nil, "In spite of start_first, these cannot run twice and are stopped first: %s.", state.JoinKeys(plan.Clashes)))
		plan.Clashes = nil
	}
	if view.CheckTransition(w, next, plan) != nil {
		o.Warnings = append(o.Warnings, state.Warning("Not all was started first", nil, "In spite of start_first, these are stopped first, as there is no room for two copies: %s.", state.JoinKeys(plan.StartFirst)))
		plan.StartFirst = nil
	}
	w.Rollout = &state.Rollout{
		Phase: state.Deploying, Operations: []string{key}, Next: next, Restart: parts, Transition: plan.Transition, TakenPorts: map[string][]int{},
	}
	w.Rollout.SetTimeout(ctl.Now, request.Timeout)
	ctl.Operations.Put(key, o)
	ctl.EmitDeployment(w, "is restarting "+cmp.Or(request.Component, "all its components")+" on request")
	ctl.noteHealth(w)
	ctl.ensureInstances(w, next)
	ctl.Advance(w)
	return nil
}

// namedParts returns the parts and hosts that a name stands for. The empty name stands for all.
func (ctl *Controller) namedParts(w *state.Waveform, name string) (map[string]bool, error) {
	unconfirmed := slices.ContainsFunc(w.InOrder(), func(in *state.Instance) bool { return ctl.Unheard[in.Node] })
	if unconfirmed || len(ctl.OrphansOf(w.Name)) > 0 || len(w.Current.Lost) > 0 {
		return nil, api.Errorf(api.CodeInvalid, "Since a restore, %s %s may not run as the domain has it on record, so a restart could run a component twice. "+
			"Once its nodes have reported or are fenced, apply its configuration.", w.Kind(), w.Name)
	}
	parts := map[string]bool{}
	for part := range w.Current.Instances {
		if name == "" || part == name || api.ComponentName(part) == name {
			parts[part] = true
		}
	}
	if len(parts) == 0 {
		return nil, api.Errorf(api.CodeNotFound, "%s runs no component %.80q. It has %s.", w.Subject(), name, state.JoinKeys(w.Current.Placement))
	}
	return parts, nil
}

// partsToRestart adds to the named parts the hosts that must be restarted with them.
func (ctl *Controller) partsToRestart(w *state.Waveform, name string) (map[string]bool, error) {
	if !w.Current.Spec.IsStarted() {
		return nil, api.Errorf(api.CodeInvalid, "%s has started = false, so there is nothing to restart.", w.Subject())
	}
	if started, switched := w.Current.Switched[name]; switched && !started {
		return nil, api.Errorf(api.CodeInvalid, "%s was stopped on request. To start it, run: rh-agent start %s %[1]s", name, w.Name)
	}
	parts, err := ctl.namedParts(w, name)
	if err != nil {
		return nil, err
	}
	// A library needs a new ComponentHost if that has failed, or was adopted and so cannot load our files.
	for _, part := range slices.Sorted(maps.Keys(parts)) {
		if host := w.InstanceOf(w.Current, w.Current.HostOf(part)); host != nil && (host.StillAdopted() || host.Status.State.Degraded()) {
			parts[host.Component] = true
		}
		if node := w.Current.NodeOf(part); ctl.NodeInfo(node).Down() {
			return nil, api.Errorf(api.CodeNotReady, "Nothing was restarted, as %s is on %s, which is down.", part, node)
		}
		absent := ctl.NodeInfo(w.Current.NodeOf(part)).AbsentHardware(w.Current.Holdings[part])
		if absent != "" {
			return nil, api.Errorf(api.CodeNotReady, "Nothing was restarted, as %s holds %s, which is absent, and could not be launched again.", part, absent)
		}
	}
	return parts, nil
}

// keepRestarted is called when a restart has failed. A part whose old process is gone keeps its new instance, since both
// have the same version and its node goes on restarting it. The rollback then leaves it alone.
func keepRestarted(w *state.Waveform) {
	for part := range w.Rollout.Next.Instances {
		before, in := w.InstanceOf(w.Current, part), w.InstanceOf(w.Rollout.Next, part)
		if in != nil && in != before && in.WasLaunched() && (before == nil || before.Ending || !before.MayRun()) {
			w.Current.Instances[part], in.Excused = in.ID, true
		}
	}
}
