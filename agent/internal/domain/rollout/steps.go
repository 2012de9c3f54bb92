package rollout

import (
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// stepper gives the orders of a roll-out, step by step. Each step returns
// what it waits for, or nil when it is through, and can be run any number of times.
type stepper struct {
	*Controller
	w      *state.Waveform
	target *state.Version
	// Both are in start order. Within a batch they lack the parts of later batches.
	wanted, obsolete []*state.Instance
}

func (ctl *Controller) newStepper(w *state.Waveform) stepper {
	s := stepper{Controller: ctl, w: w, target: w.Target()}
	s.wanted, s.obsolete = w.InStartOrder(s.target)
	s.wanted = slices.DeleteFunc(s.wanted, (*state.Instance).IsPlaceholder)
	return s
}

// step gives the next orders, and says what they wait for. It returns nil if the roll-out is through.
func (ctl *Controller) step(w *state.Waveform) *state.Wait {
	s := ctl.newStepper(w)
	w.Rollout.Ready = false
	if w.Rollout.Phase == state.Adopting {
		if waiting := s.adopt(); waiting != nil {
			return waiting
		}
		return ctl.step(w)
	}
	return firstWait(s.fetch, s.awaitOthersFetched, s.startReplacements, s.batches, s.watchPeers, s.watch, s.awaitOthersReady, s.cleanUp)
}

// firstWait takes steps in turn, until one has to wait.
func firstWait(steps ...func() *state.Wait) *state.Wait {
	for _, step := range steps {
		if waiting := step(); waiting != nil {
			return waiting
		}
	}
	return nil
}

// batches takes one batch after another through its steps.
func (s stepper) batches() *state.Wait {
	r := s.w.Rollout
	isReached := func(in *state.Instance) bool { return reached(r, in) }
	for {
		b := s
		b.wanted, b.obsolete = state.Filter(s.wanted, isReached), state.Filter(s.obsolete, isReached)
		if waiting := firstWait(b.stopComponents, b.endBeforeStart, b.awaitOthersStopped, b.allocate, b.initialize, b.connect, b.start, b.settle, b.endAfterStart, b.awaitBystanders); waiting != nil {
			waiting.Batch, waiting.Batches = r.Batch+1, r.LastBatch+1
			return waiting
		}
		if r.Batch == r.LastBatch {
			return nil
		}
		r.Batch, r.BatchUp = r.Batch+1, time.Time{}
		s.Waveforms.Put(s.w.Name, s.w)
	}
}

// fetch makes sure that nothing is stopped for a version whose files have not all arrived.
func (s stepper) fetch() *state.Wait {
	careful := s.w.Rollout.MayFail() || s.w.Rollout.Phase == state.Replacing
	return s.await(s.wanted, state.Fetched, func(in *state.Instance) bool { return !careful || in.Goal != model.GoalFetch || in.HasReachedGoal() })
}

// startReplacements launches the replacements of what was lost without waiting for their peers to stop.
// If the lost node is back by then, its copy can be stopped first, so that is left to the later steps.
func (s stepper) startReplacements() *state.Wait {
	if s.w.Rollout.Phase != state.Replacing {
		return nil
	}
	s.endAll(state.Filter(s.obsolete, func(in *state.Instance) bool { return s.mayAbandon(s.w, in) }))
	s.wanted = state.Filter(s.wanted, func(in *state.Instance) bool {
		moves := s.target.Placement[in.Component] != s.w.Current.Placement[in.Component]
		return moves && !in.SpeaksCORBA() && s.w.InstanceOf(s.w.Current, in.Component) == nil
	})
	s.start()
	return nil
}

// stopComponents stops the REDHAWK components that are to stop or to go, all before any is released.
func (s stepper) stopComponents() *state.Wait {
	halting := state.Filter(s.w.InOrder(), func(in *state.Instance) bool {
		return in.Wanted != nil && !in.Ending && (!slices.Contains(s.wanted, in) || !s.target.Starts(in.Component))
	})
	for _, group := range slices.Backward(byStartOrder(halting)) {
		for _, in := range group {
			s.setStarted(s.w, in, false)
		}
		if waiting := waitFor(group, state.Stopped, func(in *state.Instance) bool {
			return in.Status.Started && !s.obeys(in)
		}); waiting != nil {
			return waiting
		}
	}
	return nil
}

// endBeforeStart leaves running only the old copies that start_first keeps until the new ones are up.
func (s stepper) endBeforeStart() *state.Wait {
	return s.endObsolete(state.Filter(s.obsolete, func(in *state.Instance) bool { return !outlastsStart(s.w.Rollout, in) }))
}

func (s stepper) endAfterStart() *state.Wait { return s.endObsolete(s.obsolete) }

// endObsolete ends instances that the target does not have, in reverse start order. One that is over
// already stays until the clean-up, so that a rollback does not run a finished job again.
func (s stepper) endObsolete(obsolete []*state.Instance) *state.Wait {
	live := state.Filter(obsolete, func(in *state.Instance) bool { return !in.Status.State.Over() })
	for _, group := range slices.Backward(slices.Insert(byStartOrder(state.Filter(live, not((*state.Instance).IsHost))), 0, state.Filter(live, (*state.Instance).IsHost))) {
		if waiting := s.endAll(group); waiting != nil {
			return waiting
		}
	}
	return nil
}

// initialize launches the hosts and then all REDHAWK components, started or not.
func (s stepper) initialize() *state.Wait {
	speakers := state.Filter(s.wanted, (*state.Instance).SpeaksCORBA)
	// A host loads soft packages from its guests' folders when it starts.
	guests := state.Filter(speakers, (*state.Instance).Hosted)
	for _, in := range guests {
		s.raiseGoal(s.w, in, model.GoalStage)
	}
	if waiting := s.await(guests, state.Staged, func(in *state.Instance) bool { return in.Goal == model.GoalRun || in.HasReachedGoal() }); waiting != nil {
		return waiting
	}
	groups := [][]*state.Instance{state.Filter(speakers, (*state.Instance).IsHost)}
	// A part of a composite device is launched with its parent's reference.
	for depth := 0; len(groups[depth]) < len(speakers); depth++ {
		groups = append(groups, state.Filter(speakers, func(in *state.Instance) bool { return len(s.target.Spec.Ancestors(in.Component)) <= depth }))
	}
	for _, group := range groups {
		for _, in := range group {
			s.raiseGoal(s.w, in, model.GoalRun)
		}
		if waiting := s.await(group, state.Initialized, func(in *state.Instance) bool { return in.Status.IOR != "" || in.CannotObey() }); waiting != nil {
			return waiting
		}
	}
	return nil
}

// connect makes the connections and configures, the assembly controller last.
func (s stepper) connect() *state.Wait {
	isController := func(in *state.Instance) bool { return in.Component == s.target.Spec.Assembly.Controller }
	components := state.Filter(s.wanted, func(in *state.Instance) bool { return in.SpeaksCORBA() && !in.IsHost() })
	for _, group := range [][]*state.Instance{state.Filter(components, not(isController)), state.Filter(components, isController)} {
		for _, in := range group {
			s.setControl(s.w, in, ControlSpec(s.target, in, s.audit(in)))
		}
		// One that waits for its turn to start was configured before it got that order.
		configured := func(in *state.Instance) bool { return s.obeys(in) || in.StartsInTurn && s.w.BeingCreated() }
		if waiting := s.await(group, state.Configured, configured); waiting != nil {
			return waiting
		}
	}
	return nil
}

// audit returns an id that is new with each apply, and has the node check the configured values again. A
// replacement keeps the old id, and so leaves drift as it is.
func (s stepper) audit(in *state.Instance) string {
	if s.w.Rollout.Phase == state.Replacing {
		return api.Value(in.Wanted, state.ControlSpec{}).Audit
	}
	return s.w.Rollout.Operations[0]
}

func (s stepper) obeys(in *state.Instance) bool {
	return s.HasAppliedControl(s.w, in) || in.CannotObey()
}

// start goes by start order. A process has to settle before the next is launched.
// A REDHAWK component is up already, and would fill its peers' queues meanwhile.
func (s stepper) start() *state.Wait {
	groups := byStartOrder(state.Filter(s.wanted, not((*state.Instance).IsHost)))
	for i, group := range groups {
		if s.target.Spec.IsStarted() {
			s.enqueue(group)
		}
		for _, in := range group {
			switch {
			case in.SpeaksCORBA():
				s.setStarted(s.w, in, s.target.Starts(in.Component))
			case in.Queued():
			case s.target.Starts(in.Component):
				s.raiseGoal(s.w, in, model.GoalRun)
			default:
				s.raiseGoal(s.w, in, model.GoalStage)
			}
		}
		if waiting := s.await(group, state.Started, func(in *state.Instance) bool {
			return in.SpeaksCORBA() && s.obeys(in) || !in.SpeaksCORBA() && in.HasReachedGoal()
		}); waiting != nil {
			s.startAhead(groups[i:])
			return waiting
		}
	}
	return nil
}

// startAhead takes the group whose turn it is, and those after it. As far as they are all REDHAWK components on
// one node, it leaves their order to that node, which spares each a round trip and a write of the domain's. It does so
// only in a create, where any fault ends them all. Other roll-outs may have to pass over a component that does not start.
func (s stepper) startAhead(groups [][]*state.Instance) {
	node := groups[0][0].Node
	if !s.w.BeingCreated() || !s.NodeInfo(node).Facts().KeepsStartOrder() {
		return
	}
	for _, group := range groups {
		if slices.ContainsFunc(group, func(in *state.Instance) bool { return in.Node != node || !in.SpeaksCORBA() }) {
			return
		}
		for _, in := range group {
			if s.target.Starts(in.Component) && !in.Wanted.Started {
				in.Wanted.Started, in.StartsInTurn = true, true
				s.awaitChange(s.w, in)
			}
		}
	}
}

// settle does not pass an instance whose node was down when it was told to start. The next Advance finds it at fault.
func (s stepper) settle() *state.Wait {
	return s.await(s.wanted, state.Settled, func(in *state.Instance) bool {
		return in.HasReachedGoal() && (!s.w.Rollout.MayFail() || in.Status.State != api.StateNodeDown)
	})
}

func (s stepper) cleanUp() *state.Wait {
	if s.w.Rollout.Phase == state.Deploying {
		s.w.Rollout.Phase = state.CleaningUp
		s.Waveforms.Put(s.w.Name, s.w)
	}
	return s.endAll(s.obsolete)
}

func (s stepper) endAll(group []*state.Instance) *state.Wait {
	for _, in := range group {
		s.end(s.w, in)
		if s.w.Instances[in.ID] != nil && s.mayAbandon(s.w, in) {
			s.abandon(s.w, in)
		}
	}
	return waitFor(group, state.Stopped, func(in *state.Instance) bool { return s.w.Instances[in.ID] != nil })
}

func (s stepper) await(group []*state.Instance, milestone state.Milestone, done func(*state.Instance) bool) *state.Wait {
	return waitFor(group, milestone, func(in *state.Instance) bool { return in.Awaited && !done(in) && !s.isExcusedFromWait(in) })
}

// waitFor returns a wait for the pending instances of a group, or nil if there are none.
func waitFor(group []*state.Instance, milestone state.Milestone, pending func(*state.Instance) bool) *state.Wait {
	if instances := state.Filter(group, pending); instances != nil {
		return &state.Wait{Instances: instances, Milestone: milestone}
	}
	return nil
}

func byStartOrder(sorted []*state.Instance) [][]*state.Instance {
	var groups [][]*state.Instance
	for i, in := range sorted {
		if i == 0 || in.Policy.StartOrder != sorted[i-1].Policy.StartOrder {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], in)
	}
	return groups
}

func not(test func(*state.Instance) bool) func(*state.Instance) bool {
	return func(in *state.Instance) bool { return !test(in) }
}
