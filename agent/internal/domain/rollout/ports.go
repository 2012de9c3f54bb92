package rollout

import (
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// addNewPorts has the node check those of a part's ports that are new in v.
func addNewPorts(a *model.Assignment, w *state.Waveform, v *state.Version, ports []api.PortVariable) {
	for _, port := range ports {
		switch l := v.Listeners[port.Stream]; {
		case !port.Listens || !v.NewPorts[port.Stream]:
		case l.FixedFor == "":
			a.NewPorts = append(a.NewPorts, l.Port)
		case w.Rollout.Found == nil: // What is taken over may hold the port already.
			a.NewFixedPorts = append(a.NewFixedPorts, l.SocketPort())
		}
	}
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
	if err := ctl.Scheduler.ReplaceTakenPorts(r.Next, r.TakenPorts); err != nil {
		return err
	}
	ctl.ensureInstances(w, r.Next)
	return nil
}
