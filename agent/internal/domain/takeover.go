package domain

import (
	"terraform-provider-rh/internal/api"
)

// A takeover is a create in two parts. First the nodes check each process, and
// only if all are right do they adopt them, as the found version. What follows is
// an ordinary update from that version, and can be rolled back to it.

// checkTakeover checks again at commit what the nodes have found.
func (d *Core) checkTakeover(change api.Change) error {
	adopted := d.adopted()
	for _, s := range api.Sorted(change.Takeover.Running) {
		if s.Refusal = adopted[s.ProcessID]; s.Refusal != "" {
			return refuseSighting(s)
		}
		if d.ref(api.KindNode, s.Node).ID == "" {
			return api.Errorf(api.CodeNotReady, "%s", needsNode(s.Node)).ForNow()
		}
	}
	if d.proposed(change.Proposal, layout{}).moves(change.Placement) > 0 {
		return api.Errorf(api.CodePlanAgain, "A takeover moves nothing, and the plan puts waveform %s elsewhere than it runs. Nothing was changed. Run plan again.", change.Name)
	}
	return nil
}

func needsNode(node string) string {
	return "Node " + node + " needs an rh_node before its processes can be taken over. If this configuration has one, make the waveform depend on it."
}

// staffFound has the nodes check the processes, and stage the files for a restart.
func (d *Core) staffFound(w *waveform, found *version, running map[string]api.Sighting) {
	d.staff(w, found)
	for _, in := range w.Instances {
		s := running[in.Component]
		in.Goal, in.Adopt = api.GoalStage, &api.Adoption{ProcessID: s.ProcessID}
		if s.Member == nil || !in.SpeaksCORBA() {
			continue
		}
		if in.Adopt.Reference = s.Member.Reference; in.IsHost() {
			continue
		}
		// One without a start order is not ours to start or stop, whoever has started it.
		in.Adopt.Started = s.Member.Started && found.starts(in.Component)
		in.Wanted = new(found.wanted(in, ""))
		in.Wanted.Started = in.Adopt.Started
		for _, l := range in.Wanted.Links {
			in.Adopt.Links = append(in.Adopt.Links, l.Key)
		}
	}
}

// adopt is the first part. It returns what it waits for.
func (s stepper) adopt() *Wait {
	r := s.w.Rollout
	if s.w.Current == nil {
		if waiting := s.await(s.wanted, Checked, func(in *instance) bool { return in.Status.State == api.StateStaged }); waiting != nil {
			return waiting
		}
		s.w.Current = r.Found
		for _, in := range s.wanted {
			s.raise(s.w, in, api.GoalRun)
		}
		s.emitDeployment(s.w, "is taking over what runs on "+nodesOf(r.Found.Placement))
	}
	if waiting := s.await(s.wanted, Adopted, func(in *instance) bool { return in.reached() && (in.Wanted == nil || s.obeys(in)) }); waiting != nil {
		return waiting
	}
	for _, in := range s.wanted {
		in.Awaited = false
	}
	r.Phase, r.Found = Deploying, nil
	s.staff(s.w, r.Next)
	return nil
}
