package rollout

import (
	"cmp"
	"maps"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// BeginSwitch starts or stops components by hand, or refuses and changes no record. Like a restart, it is a
// roll-out to a copy of the current version. An apply makes a version afresh, and so undoes it.
func (ctl *Controller) BeginSwitch(key string, o *state.Operation, w *state.Waveform, request api.Restart) error {
	parts, err := ctl.namedParts(w, request.Component)
	if err != nil {
		return err
	}
	next, started := w.Current.Again(), *request.Started
	next.Switched = map[string]bool{}
	maps.Copy(next.Switched, w.Current.Switched)
	for part := range api.Sorted(parts) {
		// None of them is to be replaced, as it would be in a restart.
		parts[part] = false
		c, whole := next.Spec.Component(part), request.Component == ""
		_, isHost := next.Hosts[part]
		switch {
		case whole && (isHost || c.SpeaksCORBA() && !c.Program.Resource):
			continue
		case isHost || c.SpeaksCORBA() && !c.Program.Resource:
			return api.Errorf(api.CodeInvalid, "%s has no start and stop of its own.", part)
		case c.IsJob() || api.Value(c.Restart, "") == api.RestartNever:
			return api.Errorf(api.CodeInvalid, `%s is a job, as it has filers, licences or restart = "never", and only an apply starts or stops one.`, part)
		case ctl.NodeInfo(next.NodeOf(part)).Down():
			return api.Errorf(api.CodeNotReady, "Nothing was changed, as %s is on %s, which is down.", part, next.NodeOf(part))
		}
		delete(next.Switched, part)
		// As in REDHAWK, the start of a whole application passes over a component without a start order.
		wanted := started && (!whole || !c.SpeaksCORBA() || c.StartOrder != nil)
		if next.Starts(part) != wanted {
			next.Switched[part] = wanted
		}
	}
	w.Rollout = &state.Rollout{Phase: state.Deploying, Operations: []string{key}, Next: next, Restart: parts, TakenPorts: map[string][]int{}}
	w.Rollout.SetTimeout(ctl.Now, request.Timeout)
	ctl.Operations.Put(key, o)
	doing := "is stopping "
	if started {
		doing = "is starting "
	}
	ctl.EmitDeployment(w, doing+cmp.Or(request.Component, "all its components")+" on request")
	ctl.noteHealth(w)
	for _, in := range w.Instances {
		in.Bystander = false // Peers may well fail without what is stopped, and that must not bring it back.
	}
	ctl.ensureInstances(w, next)
	ctl.Advance(w)
	return nil
}

// isSwitch reports whether BeginSwitch began the roll-out.
func isSwitch(r *state.Rollout) bool {
	for _, replaced := range r.Restart {
		if replaced {
			return false
		}
	}
	return isRestart(r)
}
