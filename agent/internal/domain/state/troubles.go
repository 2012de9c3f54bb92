package state

import (
	"cmp"
	"slices"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// StatusOf returns the status of a waveform's current version, and if that is degraded, why.
func (db *DB) StatusOf(w *Waveform) (api.WaveformStatus, []api.Trouble) {
	if w.Current == nil {
		return api.StatusDegraded, nil
	}
	troubles := db.troubles(w)
	switch {
	case len(troubles) > 0:
		return api.StatusDegraded, troubles
	case w.hasFinished():
		return api.StatusFinished, nil
	}
	return w.Current.Spec.IntendedStatus(), nil
}

func (w *Waveform) hasFinished() bool {
	for part := range w.Current.Placement {
		if in := w.InstanceOf(w.Current, part); in == nil || in.Status.State != api.StateFinished {
			return false
		}
	}
	return len(w.Current.Placement) > 0 // A per_node component may have no replica.
}

// InstanceOf returns the instance that a version has for a part, or nil. v may be nil.
func (w *Waveform) InstanceOf(v *Version, part string) *Instance {
	if v == nil {
		return nil
	}
	return w.Instances[v.Instances[part]]
}

// troubles has at most one entry for each part, in the order of their names.
func (db *DB) troubles(w *Waveform) []api.Trouble {
	byPart, early := map[string]api.Trouble{}, w.EarlyExits(w.Current.Spec)
	for part := range w.Current.Placement {
		if trouble := db.troubleOf(w, part, early[part]); trouble.Reason != "" {
			byPart[part] = trouble
		}
	}
	for component, cause := range db.cutOffDialers(w.Current) {
		for _, part := range w.Current.Spec.PartsOf(component) {
			if in := w.InstanceOf(w.Current, part); in != nil && !in.Ending && in.MayRun() {
				byPart[part] = cmp.Or(byPart[part], api.Trouble{Component: part, Node: in.Node, Reason: api.ReasonOldAddress, Cause: cause})
			}
		}
	}
	for _, trouble := range db.allocationTroubles(w) {
		byPart[trouble.Component] = cmp.Or(byPart[trouble.Component], trouble)
	}
	w.repairGuestsTogether(byPart)
	if w.Rollout == nil {
		for _, o := range db.OrphansOf(w.Name) {
			trouble := api.Trouble{Component: o.Component, Node: o.Node, Reason: api.ReasonUnmanaged, Cause: "has a copy that the domain has no record of"}
			byPart[o.Component] = cmp.Or(byPart[o.Component], trouble)
		}
	} else {
		// The roll-out cannot go on until the end of these is confirmed.
		for _, in := range w.InOrder() {
			if in.Ending && in.Status.State == api.StateNodeDown {
				byPart[in.Component] = api.Trouble{Component: in.Component, Node: in.Node, Reason: api.Reason(in.Status.State), Cause: in.Status.Cause}
			}
		}
	}
	var troubles []api.Trouble
	for _, trouble := range api.Sorted(byPart) {
		troubles = append(troubles, trouble)
	}
	return troubles
}

// troubleOf returns what is wrong with a part of the current version, or the zero Trouble.
// earlyExit is its entry of EarlyExits.
func (db *DB) troubleOf(w *Waveform, part, earlyExit string) api.Trouble {
	node := w.Current.Placement[part]
	trouble := func(reason api.Reason, cause string, repairable bool) api.Trouble {
		return api.Trouble{Component: part, Node: node, Reason: reason, Cause: cause, Repairable: repairable}
	}
	in := w.InstanceOf(w.Current, part)
	if in == nil || in.Ending {
		if w.Rollout != nil && (w.Rollout.Phase == Deploying || w.Rollout.Phase == CleaningUp) {
			return api.Trouble{} // It was stopped on purpose, and the roll-out answers for what follows.
		}
		return trouble(api.ReasonStopped, "has been stopped", true)
	}
	// A shared library is only as well as its ComponentHost.
	for _, affected := range []*Instance{in, w.InstanceOf(w.Current, w.Current.HostOf(part))} {
		if affected != nil && affected.Status.State.Degraded() {
			repairable := slices.Contains(repairableStates, affected.Status.State) && in.Policy.Restart != api.RestartNever
			return trouble(api.Reason(affected.Status.State), affected.Status.Cause, repairable)
		}
	}
	switch started, switched := w.Current.Switched[part]; {
	case switched && started:
		return trouble(api.ReasonStarted, "was started on request", true)
	case switched:
		return trouble(api.ReasonStopped, "was stopped on request", true)
	}
	if earlyExit != "" {
		return trouble(api.ReasonExited, earlyExit, true)
	}
	if n := db.Nodes.Rows[node]; n != nil && n.Retired && !in.Status.State.Over() {
		return trouble(api.ReasonNodeRetired, "is left on a node whose rh_node has been destroyed", false)
	}
	return api.Trouble{}
}

// repairableStates are the degraded states that a fresh start may end. In the others the node
// is out of reach or is trying already, and a new instance would fare no better.
var repairableStates = []api.State{api.StateFailed, api.StatePaused, api.StateFaulted}

// repairGuestsTogether extends the repair of a guest to the others in an adopted ComponentHost,
// which cannot load a guest again and is replaced.
func (w *Waveform) repairGuestsTogether(byPart map[string]api.Trouble) {
	for name, h := range w.Current.Hosts {
		host, broken := w.InstanceOf(w.Current, name), slices.IndexFunc(h.Guests, func(guest string) bool { return byPart[guest].Repairable })
		if broken < 0 || host == nil || !host.StillAdopted() {
			continue
		}
		shared := byPart[h.Guests[broken]]
		shared.Cause = "shares its ComponentHost with " + shared.Component
		for _, guest := range h.Guests {
			if !byPart[guest].Repairable {
				shared.Component = guest
				byPart[guest] = shared
			}
		}
	}
}

// EarlyExits returns the parts of the current version that have finished although spec still needs
// them, each with the cause. That is so under restart = "always", and where restart is not set and a
// connected peer runs. Nothing else tells a job that is done from a service that was told to stop.
func (w *Waveform) EarlyExits(spec api.WaveformSpec) map[string]string {
	causes, undeclared := map[string]string{}, map[string][]string{}
	for part := range w.Current.Placement {
		name := api.ComponentName(part)
		switch in := w.InstanceOf(w.Current, part); {
		case in == nil || in.Status.State != api.StateFinished:
		case model.PolicyOf(spec, name).Restart == api.RestartAlways:
			causes[part] = `exited with status 0, and has restart = "always"`
		case spec.Components[name].Restart == nil:
			undeclared[name] = append(undeclared[name], part)
		}
	}
	if len(undeclared) == 0 {
		return causes
	}

	// The search goes on through the stages that have left, so that one apply brings back a whole chain.
	peers := PeersOf(spec)
	for _, running := range w.runningComponents() {
		for queue := slices.Clone(peers[running]); len(queue) > 0; queue = queue[1:] {
			stage := queue[0]
			for _, part := range undeclared[stage] {
				causes[part] = "exited with status 0 while " + running + " still runs"
			}
			if undeclared[stage] != nil {
				queue = append(queue, peers[stage]...)
				delete(undeclared, stage)
			}
		}
	}
	return causes
}

// NowAlways reports whether spec changes the restart of a part of the current version to "always".
func (w *Waveform) NowAlways(spec api.WaveformSpec, part string) bool {
	name := api.ComponentName(part)
	return model.PolicyOf(spec, name).Restart == api.RestartAlways && model.PolicyOf(w.Current.Spec, name).Restart != api.RestartAlways
}

// runningComponents returns, in order, the components of the current version with a part that may be running.
func (w *Waveform) runningComponents() []string {
	var names []string
	for part := range w.Current.Placement {
		if in := w.InstanceOf(w.Current, part); in != nil && in.MayRun() {
			names = append(names, api.ComponentName(part))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// PeersOf returns, for each component, those of its own waveform that it is connected with.
func PeersOf(spec api.WaveformSpec) map[string][]string {
	peers := map[string][]string{}
	for _, edge := range spec.Edges() {
		if from, to := edge.From.Component, edge.To.Component; from != "" && to != "" {
			peers[from], peers[to] = append(peers[from], to), append(peers[to], from)
		}
	}
	return peers
}

// IsSwitched reports whether a trouble is only that an operator has started or stopped the part.
func (w *Waveform) IsSwitched(t api.Trouble) bool {
	_, switched := w.Current.Switched[t.Component]
	return switched && (t.Reason == api.ReasonStarted || t.Reason == api.ReasonStopped)
}
