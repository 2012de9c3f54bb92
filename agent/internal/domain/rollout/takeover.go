package rollout

import (
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// A takeover is a create in two parts. First the nodes check each process, and
// only if all are right do they adopt them, as the found version. What follows is
// an ordinary update from that version, and can be rolled back to it.

// ensureFoundInstances has the nodes check the processes, and stage the files for a restart.
func (ctl *Controller) ensureFoundInstances(w *state.Waveform, found *state.Version, running map[string]api.Sighting) {
	ctl.ensureInstances(w, found)
	for _, in := range w.Instances {
		s := running[in.Component]
		in.Goal, in.Adopt = model.GoalStage, &model.Adoption{ProcessID: s.ProcessID}
		if s.Member == nil || !in.SpeaksCORBA() {
			continue
		}
		in.Adopt.Reference = s.Member.Reference
		if in.IsHost() {
			continue
		}
		// One without a start order is not ours to start or stop, whoever has started it.
		in.Adopt.Started = s.Member.Started && found.Starts(in.Component)
		in.Wanted = new(ControlSpec(found, in, ""))
		in.Wanted.Started = in.Adopt.Started
		for _, l := range in.Wanted.Links {
			in.Adopt.Links = append(in.Adopt.Links, l.Key)
		}
	}
}

// adopt takes the steps of the phase Adopting, and returns what they wait for.
func (s stepper) adopt() *state.Wait {
	r := s.w.Rollout
	if s.w.Current == nil {
		if waiting := s.await(s.wanted, state.Checked, func(in *state.Instance) bool { return in.Status.State == api.StateStaged }); waiting != nil {
			return waiting
		}
		s.w.Current = r.Found
		for _, in := range s.wanted {
			s.raiseGoal(s.w, in, model.GoalRun)
		}
		s.EmitDeployment(s.w, "is taking over what runs on "+state.NodesOf(r.Found.Placement))
	}
	if waiting := s.await(s.wanted, state.Adopted, s.hasAdopted); waiting != nil {
		return waiting
	}
	for _, in := range s.wanted {
		in.Awaited = false
	}
	r.Phase, r.Found = state.Deploying, nil
	s.ensureInstances(s.w, r.Next)
	return nil
}

// hasAdopted is false for a node that went down before it confirmed the adoption.
func (s stepper) hasAdopted(in *state.Instance) bool {
	unconfirmed := in.Status.State == api.StateNodeDown && in.LastHeard == api.StateStaged
	return in.HasReachedGoal() && !unconfirmed && (in.Wanted == nil || s.obeys(in))
}
