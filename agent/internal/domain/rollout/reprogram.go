package rollout

import (
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// A reprogramming changes accelerators that are held. Each waveform with a holder gets a roll-out like that of a
// restart, whose new instances need the new bitstreams. Their nodes program the slots as they do before any launch.
//
// These roll-outs share the operation of the node's change, and wait for each other at three points: none stops
// anything until all have their files, none starts anything until all have stopped, and none cleans up until all
// are up. Only then do the nodes' records change. If one fails, all are rolled back.

// BeginReprogramming accepts a change to a node. It is rolled out at once, unless it must wait for other nodes.
func (ctl *Controller) BeginReprogramming(key string, o *state.Operation, change api.Change, plan schedule.Reprogramming) error {
	versions := map[string]*state.Version{}
	for name := range api.Sorted(plan.Holders) {
		next, err := ctl.versionAfterReprogramming(ctl.Waveforms.Rows[name], plan)
		if err != nil {
			return err
		}
		versions[name] = next
	}
	plan.Nodes[change.Name].Origin = change.Origin
	ctl.Nodes.Change(change.Name, func(n *state.Node) { n.Ref, n.Retired, n.Next = o.Ref, false, plan.Nodes[change.Name] })
	ctl.Scheduler.DropMemos(change.Kind, change.Name, change.Prior.ID)
	ctl.Operations.Put(key, o)
	if len(plan.Behind) > 0 {
		o.Done = true
		ctl.EmitResourceChange(o.By, api.KindNode, change.Name, "has a change that waits for the same change to "+state.JoinKeys(plan.Behind))
		o.Warnings = append(o.Warnings, state.Warning("The change to "+change.Name+" waits for other nodes", api.Path{"resource_providers"},
			"%s If this apply makes that change too, there is nothing to do. Otherwise %s stays as it was, and the next plan shows this change again.", plan.DescribeWait(), change.Name))
		return nil
	}
	o.Reprograms = true
	for name := range api.Sorted(plan.Nodes) {
		ctl.Nodes.Change(name, func(n *state.Node) { n.Reprogramming = key })
	}
	for name, next := range api.Sorted(versions) {
		w, running := ctl.Waveforms.Rows[name], maps.Clone(plan.Holders[name])
		maps.DeleteFunc(running, func(part string, _ bool) bool {
			in := w.InstanceOf(w.Current, part)
			return in == nil || !in.MayRun()
		})
		w.Rollout = &state.Rollout{Phase: state.Deploying, Operations: []string{key}, Next: next, Restart: running, Reprogramming: key, TakenPorts: map[string][]int{}}
		w.Rollout.SetTimeout(ctl.Now, change.Timeout)
		ctl.EmitDeployment(w, "holds accelerators that are being reprogrammed on "+state.JoinKeys(plan.Nodes))
		ctl.noteHealth(w)
		ctl.ensureInstances(w, next)
	}
	for _, w := range ctl.Reprogrammed(key) {
		ctl.Advance(w)
	}
	return nil
}

// versionAfterReprogramming returns a copy of a waveform's current version, which follows any accelerator that is renamed.
func (ctl *Controller) versionAfterReprogramming(w *state.Waveform, plan schedule.Reprogramming) (*state.Version, error) {
	at := state.Layout{Placement: w.Current.Placement, Holdings: maps.Clone(w.Current.Holdings)}
	for part := range plan.Holders[w.Name] {
		node := at.Placement[part]
		at.Holdings[part] = plan.Nodes[node].Spec.ResourceProviders.FollowRenames(ctl.NodeInfo(node).Spec().ResourceProviders, at.Holdings[part])
	}
	if at.Equal(w.Current.Layout) {
		return w.Current.Again(), nil
	}
	next := ctl.Scheduler.WithLayout(w, at)
	return next, ctl.Scheduler.AssignPorts(next, w.Current)
}

// AdvanceWithOthers advances a waveform, and then any others of its reprogramming, which may have waited for it.
func (ctl *Controller) AdvanceWithOthers(w *state.Waveform) {
	key := api.Value(w.Rollout, state.Rollout{}).Reprogramming
	ctl.Advance(w)
	if key != "" {
		for _, member := range ctl.Reprogrammed(key) {
			ctl.Advance(member)
		}
	}
}

// others returns the steppers of the other waveforms in the same reprogramming, if there is one. A destroy waits for none.
func (s stepper) others() (others []stepper) {
	r := s.w.Rollout
	if r.Reprogramming == "" || r.Phase != state.Deploying && r.Phase != state.RollingBack {
		return nil
	}
	for _, w := range s.Reprogrammed(r.Reprogramming) {
		if w != s.w {
			others = append(others, s.newStepper(w))
		}
	}
	return others
}

// awaitOthersFetched keeps holders running until every node has its files.
func (s stepper) awaitOthersFetched() *state.Wait {
	for _, other := range s.others() {
		if waiting := other.fetch(); waiting != nil {
			return waiting
		}
	}
	return nil
}

// awaitOthersStopped keeps a slot from being programmed, and a replica from running, while a holder still has the other bitstream.
func (s stepper) awaitOthersStopped() *state.Wait {
	for _, other := range s.others() {
		if waiting := waitFor(other.obsolete, state.Stopped, func(in *state.Instance) bool { return in.Ending || in.MayRun() }); waiting != nil {
			return waiting
		}
	}
	return nil
}

// awaitOthersReady waits until the holders in all waveforms are up. It then moves all roll-outs on to CleaningUp at once,
// since none can be rolled back from there.
func (s stepper) awaitOthersReady() *state.Wait {
	r := s.w.Rollout
	if r.Reprogramming == "" || r.Phase != state.Deploying {
		return nil
	}
	r.Ready = true
	deploying := slices.DeleteFunc(s.others(), func(other stepper) bool { return other.w.Rollout.Phase != state.Deploying })
	for _, other := range deploying {
		if !other.w.Rollout.Ready {
			return &state.Wait{Instances: other.wanted, Milestone: state.Settled}
		}
	}
	for _, other := range deploying {
		other.w.Rollout.Phase = state.CleaningUp
		s.Waveforms.Put(other.w.Name, other.w)
	}
	s.takeNextNodes(r.Reprogramming)
	return nil
}

// failReprogramming rolls back the other waveforms of a reprogramming in which w has failed.
func (ctl *Controller) failReprogramming(w *state.Waveform, failure *api.Problem) {
	key := w.Rollout.Reprogramming
	if key == "" || ctl.Operations.Rows[key].Failure != nil {
		return
	}
	ctl.Operations.Change(key, func(o *state.Operation) {
		o.Failure = &api.Problem{Path: api.Path{"resource_providers"}, Message: w.Subject() + ": " + failure.Message}
	})
	for _, member := range ctl.Reprogrammed(key) {
		if member.Rollout.MayFail() {
			ctl.rollBack(member, &api.Problem{Message: "The reprogramming has failed for " + string(w.Kind()) + " " + w.Name + "."})
		}
		member.Rollout.Failure = ctl.Operations.Rows[key].Failure
	}
}

// noteReprogrammed tells the node's operation how a roll-out has ended, if it is part of a reprogramming.
func (ctl *Controller) noteReprogrammed(w *state.Waveform, warnings []api.Warning) {
	r := w.Rollout
	if r.Reprogramming == "" {
		return
	}
	if r.Phase == state.RollingBack {
		if in := ctl.firstFaulty(w, w.Current); in != nil {
			warnings = append(warnings, state.Warning(w.Subject()+" has failed on its previous bitstream too", nil, "%s", in.DescribeFailure()))
		}
	}
	ctl.Operations.Change(r.Reprogramming, func(o *state.Operation) { o.Warnings = append(o.Warnings, warnings...) })
}

// dropNodeOperation keeps the end of one roll-out from ending the operation that it shares with others.
func dropNodeOperation(r *state.Rollout) {
	r.Operations = slices.DeleteFunc(r.Operations, func(key string) bool { return key == r.Reprogramming })
}

// finishReprogramming ends a node's operation with the last of its roll-outs. key is "" after any other roll-out.
func (ctl *Controller) finishReprogramming(key string) {
	if key == "" || ctl.Reprogrammed(key) != nil {
		return
	}
	o := ctl.Operations.Rows[key]
	switch {
	case o.Failure == nil:
		ctl.takeNextNodes(key) // This is still to do if all holders were destroyed meanwhile.
	case !o.Done:
		o.Failure = &api.Problem{Path: o.Failure.Path, Message: o.Failure.Message + "\n\nThe change was taken back, and so were the bitstreams of all holders."}
	}
	ctl.DropNextNodes(key)
	o.Done = true
	ctl.Operations.Put(key, o)
}

// takeNextNodes gives the nodes of a reprogramming their next records.
func (ctl *Controller) takeNextNodes(key string) {
	for _, name := range ctl.nodesOf(key) {
		ctl.Nodes.Change(name, func(n *state.Node) {
			*n = state.Node{Ref: n.Ref, Retired: n.Retired, Spec: n.Next.Spec, Origin: n.Next.Origin, Bitstreams: n.Next.Bitstreams}
		})
		ctl.EmitResourceChange(ctl.Operations.Rows[key].By, api.KindNode, name, "was updated, and its accelerators were reprogrammed")
	}
}

// DropNextNodes leaves the nodes of a reprogramming as they were before it.
func (ctl *Controller) DropNextNodes(key string) {
	for _, name := range ctl.nodesOf(key) {
		ctl.Nodes.Change(name, func(n *state.Node) { n.Next, n.Reprogramming = nil, "" })
	}
}

func (ctl *Controller) nodesOf(key string) (names []string) {
	for name, n := range api.Sorted(ctl.Nodes.Rows) {
		if key != "" && n.Reprogramming == key {
			names = append(names, name)
		}
	}
	return names
}
