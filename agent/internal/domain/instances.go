package domain

import (
	"fmt"
	"slices"

	"terraform-provider-rh/internal/api"
)

// staff gives each component of v an instance: the one it has now where that
// will do, and otherwise a new one, which so far only fetches its files.
func (d *Core) staff(w *waveform, v *version) {
	w.keepSlots()
	for _, in := range w.Instances {
		if in.Goal == api.GoalFetch {
			d.end(w, in)
		}
	}
	vars := v.variables()
	// Hosts come first, as their guests are told of them.
	for name, h := range api.Sorted(v.Hosts) {
		d.assign(w, v, name, h.Revision, nil, vars.hostAssignment(name))
	}
	for name, component := range v.Spec.Parts() {
		a := api.Assignment{
			Policy: v.Spec.Policy(api.ComponentName(name)), Bundle: v.bundle(name), Command: component.Command, WorkingDir: api.Value(component.WorkingDir, ""),
			Setup: component.Setup, Launch: v.launch(name), NewPorts: v.newPorts(vars.ports[name], w.Current),
		}
		vars.give(&a, name)
		d.assign(w, v, name, v.Revisions[name], vars.ports[name], a)
	}
	d.waveforms.put(w.Name, w)
}

func (d *Core) assign(w *waveform, v *version, name, revision string, ports []api.PortVariable, a api.Assignment) {
	if host := v.hostOf(name); host != "" {
		a.Launch.Host = v.Instances[host]
	}
	in := w.reusable(v, name, revision, a)
	node := v.nodeOf(name)
	a.Waveform, a.Component, a.Blacklist, a.Inherits = w.Name, name, v.Nodes[node].Blacklist, v.Inherited[name].Key
	a.Keepsake = v.keepsake(w, name, revision, ports)
	if in != nil && in.Reclaimed {
		a.ID, a.Goal, a.NewPorts, in.Unassigned = in.ID, in.Goal, nil, false
		if in.Assignment = a; in.SpeaksCORBA() && !in.IsHost() && in.Wanted == nil {
			in.Wanted = new(v.wanted(in, ""))
			in.Wanted.Started = in.Status.Started
		}
	}
	if in == nil {
		a.ID, a.Goal = d.newID(), api.GoalFetch
		in = &instance{Assignment: a, Node: node, Revision: revision, Holding: v.Holdings[name], Status: api.InstanceStatus{State: api.StatePending}, Awaited: true}
		if w.add(in); d.site(node).down() && d.hasListened() {
			d.markDown(w, in)
		}
	}
	in.Policy = a.Policy
	w.dropIndexes() // its start order may have changed
	w.setJob(in, v, d.Now)
	v.Instances[name] = in.ID
	d.putInstance(w, in)
}

func (w *waveform) reusable(v *version, name, revision string, a api.Assignment) *instance {
	in := w.Instances[w.Rollout.Reclaimed[name]]
	if in == nil && w.Current != nil {
		in = w.Instances[w.Current.Instances[name]]
	}
	switch {
	case in == nil || in.Ending || in.Revision != revision:
	case in.Hosted() && in.Launch.Host != a.Launch.Host:
	case in.Goal == api.GoalRun && !v.Spec.IsStarted() && !a.SpeaksCORBA():
	case in.Status.State == api.StateNodeDown:
		return in
	// An apply repairs just what its plan showed, and a host along with its guests.
	case v != w.Current && in.Status.State.Degraded() && (in.IsHost() || w.Rollout.repairs(in)):
	// An adopted host has another root, from which it cannot load our files.
	case v != w.Current && in.IsHost() && in.stillAdopted() && slices.ContainsFunc(v.Hosts[name].Guests, func(guest string) bool { return slices.Contains(w.Rollout.Repair, guest) }):
	// A rollback replaces only what this roll-out broke, and a fault it puts right in place.
	case in.Awaited && in.Status.State.Degraded() && !in.Status.State.Disobedient():
	default:
		return in
	}
	return nil
}

// repairs leaves alone what waits for a mount or a peer: a new instance would wait too.
func (r *rollout) repairs(in *instance) bool {
	return slices.Contains(r.Repair, in.Component) && in.Status.State != api.StateWaiting && in.Status.State != api.StateUnconnected
}

// raise takes an instance further.
func (d *Core) raise(w *waveform, in *instance, goal api.Goal) {
	if in.Goal < goal {
		in.Goal = goal
		d.expect(w, in)
	}
}

// expect tells the node of a change, on which the roll-out now hangs.
func (d *Core) expect(w *waveform, in *instance) {
	if !in.Awaited {
		in.Awaited, in.CrashesBefore, in.FaultBefore = true, in.Status.Crashes, ""
		if in.Status.State == api.StateUnconnected {
			in.FaultBefore = in.Status.Cause
		}
	}
	d.putInstance(w, in)
}

// end orders the end of an instance. It stays in w until its node confirms that,
// unless it has never been more than files in a cache.
func (d *Core) end(w *waveform, in *instance) {
	if in.Ending {
		return
	}
	in.Ending = true
	if in.Goal == api.GoalFetch {
		w.remove(in)
	}
	d.putInstance(w, in)
	d.tombstones.put(in.ID, &tombstone{Node: in.Node, Waveform: w.Name})
}

// inStartOrder returns the instances that belong to v, and the rest.
func (w *waveform) inStartOrder(v *version) (wanted, obsolete []*instance) {
	wanted = make([]*instance, 0, len(w.Instances))
	for _, in := range w.inOrder() {
		if v != nil && v.Instances[in.Component] == in.ID {
			wanted = append(wanted, in)
		} else {
			obsolete = append(obsolete, in)
		}
	}
	return wanted, obsolete
}

// reached reports whether the instance has got as far as its goal, or never will.
func (in *instance) reached() bool {
	switch in.Status.State {
	case api.StatePending, api.StateSettling:
		return false
	case api.StateFetched:
		return in.Goal == api.GoalFetch
	case api.StateStaged:
		return in.Goal != api.GoalRun
	}
	return true
}

// faulty reports whether an instance has let a roll-out down.
func (d *Core) faulty(w *waveform, in *instance) bool {
	// A fault with orders that have been replaced does not count, nor one that was there before.
	if in.Status.State.Disobedient() && (!d.underControl(w, in) || in.Status.Cause == in.FaultBefore) {
		return false
	}
	return in.Awaited && (in.Status.State.Degraded() || in.Status.Crashes > in.CrashesBefore)
}

// stillAdopted reports whether the instance has the process that it took over.
func (in *instance) stillAdopted() bool { return in.Adopt != nil && in.Status.PID == in.Adopt.PID }

func (in *instance) String() string { return in.Component + " on " + in.Node }

func (in *instance) failure() string {
	message := fmt.Sprintf("%s %s.", in, api.Printable(in.Status.Cause))
	if in.Status.Log != "" {
		message += "\n\nIts last output:\n" + indent(api.Printable(in.Status.Log))
	}
	return message
}

// trouble says, for each component of the current version that is not doing its
// work, what it is doing.
func (w *waveform) trouble() map[string]string {
	trouble := map[string]string{}
	for component := range w.Current.Placement {
		for _, name := range []string{w.Current.hostOf(component), component} {
			switch in := w.Instances[w.Current.Instances[name]]; {
			case name == "":
			case in == nil || in.Ending:
				trouble[component] = "stopped"
			case in.Status.State.Degraded():
				trouble[component] = string(in.Status.State)
			}
		}
	}
	for name, h := range w.Current.Hosts {
		in, i := w.Instances[w.Current.Instances[name]], slices.IndexFunc(h.Guests, func(guest string) bool { return trouble[guest] != "" })
		if i >= 0 && in != nil && in.stillAdopted() {
			for _, guest := range h.Guests {
				trouble[guest] = trouble[h.Guests[i]] // they are repaired together
			}
		}
	}
	return trouble
}

// status is that of the current version.
func (w *waveform) status() api.WaveformStatus {
	if w.Current == nil || len(w.trouble()) > 0 {
		return api.StatusDegraded
	}
	return w.Current.Spec.IntendedStatus()
}

// foremost returns one instance of each component: during a roll-out, the one
// that has got further.
func (w *waveform) foremost() map[string]*instance {
	byComponent := map[string]*instance{}
	wanted, obsolete := w.inStartOrder(w.target())
	for _, in := range slices.Concat(wanted, obsolete) {
		if other := byComponent[in.Component]; other == nil || in.Goal > other.Goal {
			byComponent[in.Component] = in
		}
	}
	return byComponent
}
