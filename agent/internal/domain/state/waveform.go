package state

import (
	"cmp"
	"slices"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// BlockedBy returns a node that is down and has yet to confirm the end of an instance, or "".
func (w *Waveform) BlockedBy() string {
	for _, in := range w.InOrder() {
		if in.Ending && in.Status.State == api.StateNodeDown {
			return in.Node
		}
	}
	return ""
}

// ExternalPort returns the component and port behind an external port, or the zero End.
func (w *Waveform) ExternalPort(name string) (end api.End) {
	for _, v := range w.Versions() {
		if port, exists := api.Value(v.Spec.Assembly, api.Assembly{}).Ports[name]; exists {
			end = port
		}
	}
	return end
}

// Live returns the instance of a component that has been launched and is not ending. If both
// versions have one, as when a rollback has replaced one that failed, it is the target's.
func (w *Waveform) Live(component string) (found *Instance) {
	for _, v := range w.Versions() {
		if in := w.Instances[v.Instances[component]]; in != nil && !in.Ending && in.Goal == model.GoalRun && (found == nil || v == w.Target()) {
			found = in
		}
	}
	return found
}

// BeingCreated reports whether the waveform's first roll-out is still going forwards.
func (w *Waveform) BeingCreated() bool { return w.Current == nil && w.Rollout.MayFail() }

// InStartOrder returns the instances that belong to v, and the rest.
func (w *Waveform) InStartOrder(v *Version) (wanted, obsolete []*Instance) {
	wanted = make([]*Instance, 0, len(w.Instances))
	for _, in := range w.InOrder() {
		if v != nil && v.Instances[in.Component] == in.ID {
			wanted = append(wanted, in)
		} else {
			obsolete = append(obsolete, in)
		}
	}
	return wanted, obsolete
}

// LeadingInstances returns one instance of each component: during a roll-out, the one
// that has got further.
func (w *Waveform) LeadingInstances() map[string]*Instance {
	byComponent := map[string]*Instance{}
	wanted, obsolete := w.InStartOrder(w.Target())
	for _, in := range slices.Concat(wanted, obsolete) {
		if other := byComponent[in.Component]; other == nil || in.Goal > other.Goal {
			byComponent[in.Component] = in
		}
	}
	return byComponent
}

// IsCharged reports whether a throttled part costs its node anything now. One whose slot is kept
// for a rollback does, even after it has been stopped.
func (w *Waveform) IsCharged(part string) bool {
	if w == nil {
		return false
	}
	if w.Rollout != nil && w.Rollout.Slots[part].Throttled {
		return true
	}
	return slices.ContainsFunc(w.Versions(), func(v *Version) bool {
		in := w.Instances[v.Instances[part]]
		return in != nil && (in.HasSlot() || in.MayRun())
	})
}

// Versions returns the versions that hold capacity, the older one first.
func (w *Waveform) Versions() []*Version {
	var versions []*Version
	if w.Current != nil {
		versions = append(versions, w.Current)
	} else if w.Rollout != nil && w.Rollout.Found != nil {
		versions = append(versions, w.Rollout.Found)
	}
	if w.Rollout != nil && w.Rollout.Next != nil {
		versions = append(versions, w.Rollout.Next)
	}
	return versions
}

// NodeOf returns the node of a component or a host, or "".
func (v *Version) NodeOf(name string) string { return cmp.Or(v.Placement[name], v.Hosts[name].Node) }

// Target returns the version that the waveform is heading for, or nil for none.
func (w *Waveform) Target() *Version {
	if w.Rollout == nil {
		return w.Current
	}
	switch w.Rollout.Phase {
	case Adopting:
		return w.Rollout.Found
	case RollingBack:
		return w.Current
	case Destroying:
		return nil
	}
	return w.Rollout.Next
}

// Proposal returns the proposal that would leave the waveform as it is.
func (w *Waveform) Proposal() api.Proposal {
	return api.Proposal{Kind: api.KindWaveform, Name: w.Name, Prior: w.Ref, Spec: api.Spec{Waveform: &w.Current.Spec, Origin: w.Current.Origin}}
}

// Proposal returns the proposal that would leave the reservation as it is.
func (r *Reservation) Proposal() api.Proposal {
	return api.Proposal{Kind: api.KindReservation, Name: r.Spec.Name, Prior: r.Ref, Spec: api.Spec{Reservation: &r.Spec}}
}
