package rollout

import (
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// newPorts returns the ports that a component listens on in v and that no
// component of current has.
func newPorts(v *state.Version, ports []api.PortVariable, current *state.Version) []int {
	var fresh []int
	for _, port := range ports {
		if l := v.Listeners[port.Stream]; port.Listens && (current == nil || current.Listeners[port.Stream].Node != l.Node) {
			fresh = append(fresh, l.Port)
		}
	}
	return fresh
}

// avoidTakenPorts starts a roll-out over with other ports, if a node has found
// one of the new ones in use. Nothing has been stopped or launched by then.
func (ctl *Controller) avoidTakenPorts(w *state.Waveform) error {
	r, clash := w.Rollout, false
	if len(r.TakenPorts) == 0 {
		return nil
	}
	for _, in := range w.Instances {
		clash = clash || in.Goal == model.GoalFetch && slices.ContainsFunc(in.NewPorts, func(port int) bool {
			return slices.Contains(r.TakenPorts[in.Node], port)
		})
	}
	if !clash {
		return nil
	}
	if err := ctl.Scheduler.AssignPorts(r.Next, portsToKeep(w), r.TakenPorts); err != nil {
		return err
	}
	ctl.ensureInstances(w, r.Next)
	return nil
}

// portsToKeep returns a version with the listeners of the current one, and those of the processes that the
// roll-out has reclaimed after a restore, which the current one does not know.
func portsToKeep(w *state.Waveform) *state.Version {
	current, next := api.Value(w.Current, state.Version{}), w.Rollout.Next
	kept := &state.Version{Listeners: map[string]state.Listener{}, Lost: maps.Clone(current.Lost)}
	maps.Copy(kept.Listeners, current.Listeners)
	for _, stream := range next.Spec.Streams() {
		if in := w.InstanceOf(next, stream.Listener); in != nil && in.Reclaimed {
			kept.Listeners[stream.Key] = next.Listeners[stream.Key]
			delete(kept.Lost, stream.Listener)
		}
	}
	return kept
}
