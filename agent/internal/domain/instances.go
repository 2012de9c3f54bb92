package domain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"terraform-provider-rh/internal/api"
)

// staff gives each component of v an instance: the one it has now where that
// will do, and otherwise a new one, which so far only fetches its files.
func (d *Domain) staff(w *waveform, v *version) {
	for _, in := range w.Instances {
		if in.Goal == api.GoalFetch {
			d.end(w, in)
		}
	}
	ports := v.Spec.PortVariables()
	for name, component := range v.Spec.Components {
		in := w.reusable(name, v)
		if in == nil {
			in = &instance{
				Assignment: api.Assignment{
					ID: newID(), Waveform: w.Name, Component: name, Goal: api.GoalFetch,
					Bundle: v.Spec.SourceHashes[name], Command: component.Command, Setup: component.Setup, Blacklist: v.Nodes[v.Placement[name]].Blacklist,
					Env: v.env(name, ports[name], v.address), NewPorts: v.newPorts(name, ports[name], w.Current),
				},
				Node: v.Placement[name], Revision: v.Revisions[name], Status: api.InstanceStatus{State: api.StatePending}, Awaited: true,
			}
			w.Instances[in.ID] = in
		}
		in.Policy = v.Spec.Policy(name)
		v.Instances[name] = in.ID
		d.notify(in.Node)
	}
	d.waveforms.put(w.Name, w)
}

func (w *waveform) reusable(component string, v *version) *instance {
	if w.Current == nil {
		return nil
	}
	in := w.Instances[w.Current.Instances[component]]
	switch {
	case in == nil || in.Ending || in.Revision != v.Revisions[component]:
	case in.Goal == api.GoalRun && !v.Spec.IsStarted():
	// An apply repairs just what its plan showed. A rollback leaves the rest as it was.
	case in.Status.State.Degraded() && (in.Awaited || v != w.Current && w.Rollout.repairs(in)):
	default:
		return in
	}
	return nil
}

// repairs leaves alone what waits for a mount: a new instance would wait too.
func (r *rollout) repairs(in *instance) bool {
	return slices.Contains(r.Repair, in.Component) && in.Status.State != api.StateWaiting
}

// raise takes an instance further.
func (d *Domain) raise(w *waveform, in *instance, goal api.Goal) {
	if in.Goal < goal {
		in.Goal, in.Awaited = goal, true
		d.waveforms.put(w.Name, w)
		d.notify(in.Node)
	}
}

// end orders the end of an instance. It stays in w until its node confirms that,
// unless it has never been more than files in a cache.
func (d *Domain) end(w *waveform, in *instance) {
	if in.Ending {
		return
	}
	in.Ending = true
	if in.Goal == api.GoalFetch {
		delete(w.Instances, in.ID)
	}
	d.waveforms.put(w.Name, w)
	d.tombstones.put(in.ID, &tombstone{Node: in.Node, Waveform: w.Name})
	d.notify(in.Node)
}

// inStartOrder returns the instances that belong to v, and the rest.
func (w *waveform) inStartOrder(v *version) (wanted, obsolete []*instance) {
	all := slices.SortedFunc(maps.Values(w.Instances), func(a, b *instance) int {
		return cmp.Or(cmp.Compare(a.Policy.StartOrder, b.Policy.StartOrder), cmp.Compare(a.Component, b.Component), cmp.Compare(a.ID, b.ID))
	})
	for _, in := range all {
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

// faulty reports whether an instance that a roll-out made has let it down.
func (in *instance) faulty() bool {
	return in.Awaited && (in.Status.State.Degraded() || in.Status.Crashes > 0)
}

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
	for component, id := range w.Current.Instances {
		if in := w.Instances[id]; in == nil || in.Ending {
			trouble[component] = "stopped"
		} else if in.Status.State.Degraded() {
			trouble[component] = string(in.Status.State)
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
