package schedule

import (
	"fmt"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// perNodeReplicas is where the per_node components of a waveform run, and where they cannot.
type perNodeReplicas struct {
	at api.Placement
	// leftOut names the new replicas whose nodes have no room, and reason says why for the first.
	leftOut []string
	reason  *placement.Refusal
}

// withReplicas returns the subjects with the replicas of their per_node components as parts.
func (v *View) withReplicas(subjects []Subject) ([]Subject, *Misfit) {
	subjects, chosen := slices.Clone(subjects), 0
	for i, s := range subjects {
		if s.Waveform == nil || !s.Waveform.HasPerNode() {
			continue
		}
		at := s.Pins.Placement
		if !s.MayStayAsIs && !s.pinsAllReplicas {
			replicas, m := v.chooseReplicas(s)
			if m == nil {
				m = v.checkHasParts(s, replicas)
			}
			if m != nil {
				return nil, m
			}
			at, chosen = replicas.at, chosen+len(replicas.at)
		}
		if chosen > api.MaxQuestionComponents {
			message := fmt.Sprintf("the waveforms have more than %d per_node replicas in all, which is the limit for one question", api.MaxQuestionComponents)
			return nil, &Misfit{Problem: api.Problem{Message: message}}
		}
		subjects[i].Waveform = new(s.Waveform.Placed(at))
	}
	return subjects, nil
}

// chooseReplicas puts a replica on each node that suits it and has room. Whether a replica that runs
// already has room is left to the solver, so that it is never removed for a lack of room.
func (v *View) chooseReplicas(s Subject) (perNodeReplicas, *Misfit) {
	r := perNodeReplicas{at: v.eligibleReplicas(s)}
	dropUnpaired(*s.Waveform, r.at)
	if len(r.at) == 0 {
		return r, nil
	}
	s.Waveform = new(s.Waveform.Placed(r.at))
	if problems := s.Waveform.CheckSize(); len(problems) > 0 {
		return r, &Misfit{Problem: problems[0]}
	}
	p, m := v.problemOf([]Subject{s})
	if m != nil {
		return r, m
	}
	for i, unit := range p.Units {
		if first := unit.Members[0]; r.at[first.Name] != "" && first.Home != unit.Pin {
			p.Optional = append(p.Optional, i)
		}
	}
	if p.Optional == nil {
		return r, nil
	}
	solution, _, ok := v.runSolver(p)
	if !ok {
		return r, &Misfit{}
	}
	for _, u := range solution.LeftOut {
		part := p.Units[u].Members[0].Name
		r.leftOut, r.reason = append(r.leftOut, part), solution.WhyLeftOut
		delete(r.at, part)
	}
	dropUnpaired(*s.Waveform, r.at)
	return r, nil
}

// eligibleReplicas returns a replica for each per_node component and each node that suits it, room aside.
func (v *View) eligibleReplicas(s Subject) api.Placement {
	workload := v.sch.proposedWorkload(s.Proposal, state.Layout{})
	standIns := slices.DeleteFunc(workload.Units(), func(u placement.Unit) bool { return !s.Waveform.Component(u.Members[0].Name).IsPerNode() })
	nodeInfos, _ := v.candidateNodes(standIns)
	// These are all candidates, so each node need not be looked up among them again.
	standIns[0].Owner.Candidates = nil
	at, radios := api.Placement{}, v.offeredRadios()
	for _, info := range nodeInfos {
		node := v.solverNode(info, s.Waveform.Replaces())
		// Other work stays on a retired node. A node that is down could not confirm the stop.
		retired := info.Node != nil && info.Node.Retired && !info.Down()
		for _, unit := range standIns {
			member := &unit.Members[0]
			part := api.ReplicaOn(member.Name, info.Name)
			member.Home = workload.Homes[part]
			// A job that must not run again is pinned to a node that is being left.
			stays := node.Leaving != "" && s.Pins.Placement[part] == info.Name
			if stays || !retired && unit.Mismatch(&node).Cause == placement.CauseNone && providesAll(info, member.Request) && servesAll(info.Name, radios, member.Tuners) {
				at[part] = info.Name
			}
		}
		if len(at) > api.MaxComponents {
			break // The waveform will be refused for its size.
		}
	}
	return at
}

// providesAll reports whether a node has a provider of each class in a request, free or not.
func providesAll(s *state.NodeInfo, request api.ResourceRequest) bool {
	for class := range request.Resources {
		if !s.Inventory(nil).Provides(class) {
			return false
		}
	}
	return true
}

// dropUnpaired removes the replicas that would dial a per_node component which is not on their node.
func dropUnpaired(spec api.WaveformSpec, at api.Placement) {
	for before := -1; before != len(at); {
		before = len(at)
		for _, connection := range spec.Connections {
			listener, dialer := connection.Ends()
			if spec.Components[listener].IsPerNode() && spec.Components[dialer].IsPerNode() {
				maps.DeleteFunc(at, func(part, node string) bool {
					return api.ComponentName(part) == dialer && at[api.ReplicaOn(listener, node)] == ""
				})
			}
		}
	}
}

// checkHasParts refuses a waveform that would run nothing, as none of its per_node components has a node.
func (v *View) checkHasParts(s Subject, r perNodeReplicas) *Misfit {
	for range s.Waveform.Placed(r.at).Parts() {
		return nil
	}
	if r.reason != nil {
		return v.misfitOf(r.reason, []Subject{s})
	}
	// The solver says what each node lacks for the parts that stand in for the replicas.
	p, m := v.problemOf([]Subject{{Proposal: s.Proposal}})
	if m != nil {
		return m
	}
	if _, refusal, _ := v.runSolver(p); refusal != nil {
		return v.misfitOf(refusal, []Subject{s})
	}
	return &Misfit{Problem: api.Problem{Path: api.Path{"components"}, Message: "no node suits both a per_node component and those that it dials"}}
}

// warnOfMissingReplicas tells of the per_node replicas that the plan leaves out.
func (pl *planner) warnOfMissingReplicas() {
	if pl.applying() || pl.memo.Placement == nil || pl.Waveform == nil || !pl.Waveform.HasPerNode() {
		return
	}
	r, _ := pl.view.chooseReplicas(Subject{Proposal: pl.Proposal, Pins: pl.view.finishedJobs(pl.Proposal)})
	explained := map[string]bool{}
	if r.reason != nil {
		m := pl.view.misfitOf(r.reason, []Subject{{Proposal: pl.Proposal}})
		pl.warn(pl.subject()+" is not on every node", m.Path,
			"There is no room for %s. A later plan adds what fits by then.\n\n%s", placement.Abridge(r.leftOut), m.Message)
		for _, part := range r.leftOut {
			explained[api.ComponentName(part)] = true
		}
	}
	placed := pl.Waveform.Placed(pl.memo.Placement)
	for name, c := range api.Sorted(placed.Components) {
		if c.IsPerNode() && len(placed.PartsOf(name)) == 0 && !explained[name] {
			pl.warn("A component of "+pl.Name+" runs nowhere", api.Path{"components", name, "per_node"}, "No node that takes new work suits %s, so it has no replica.", name)
		}
	}
}

// mayLoseNode reports whether the run may yet destroy the rh_node under a per_node replica. Terraform
// plans the destroy of a resource that is gone from the configuration in no order with the others.
func (pl *planner) mayLoseNode() bool {
	if pl.Waveform == nil || pl.Waveform.Nodes != nil || pl.sch.mayBeApplying(pl.PreviewRequest) {
		return false
	}
	for part, node := range pl.memo.Placement {
		if pl.Waveform.NodeOfReplica(part) != "" && !pl.sch.run(pl.Run).nodes[node] && pl.view.NodeInfo(node).Admitted() {
			return true
		}
	}
	return false
}
