package domain

import (
	"slices"

	"terraform-provider-rh/internal/api"
)

// stepper gives the orders of a roll-out, step by step. Each step returns
// what it waits for, or nil when it is through, and can be run any number of times.
type stepper struct {
	*Core
	w      *waveform
	target *version
	// Both are in start order.
	wanted, obsolete []*instance
}

// step gives the next orders, and says what they wait for. It returns nil if the roll-out is through.
func (d *Core) step(w *waveform) *Wait {
	s := stepper{Core: d, w: w, target: w.target()}
	s.wanted, s.obsolete = w.inStartOrder(s.target)
	if w.Rollout.Phase == Adopting {
		if waiting := s.adopt(); waiting != nil {
			return waiting
		}
		return d.step(w)
	}
	for _, next := range []func() *Wait{s.fetch, s.overtake, s.halt, s.endLive, s.initialize, s.connect, s.start, s.settle, s.tidy} {
		if waiting := next(); waiting != nil {
			return waiting
		}
	}
	return nil
}

// fetch makes sure that nothing is stopped for a version whose files have not all arrived.
func (s stepper) fetch() *Wait {
	careful := s.w.Rollout.mayFail() || s.w.Rollout.Phase == Replacing
	return s.await(s.wanted, Fetched, func(in *instance) bool { return !careful || in.Goal != api.GoalFetch || in.reached() })
}

// overtake launches the replacements of what was lost without waiting for their peers to stop.
func (s stepper) overtake() *Wait {
	if s.w.Rollout.Phase != Replacing {
		return nil
	}
	s.endAll(filter(s.obsolete, func(in *instance) bool { return s.mayAbandon(s.w, in) }))
	s.wanted = filter(s.wanted, func(in *instance) bool {
		return !in.SpeaksCORBA() && s.target.Placement[in.Component] != s.w.Current.Placement[in.Component]
	})
	s.start()
	return nil
}

// halt stops the REDHAWK components that are to stop or to go, all before any is released.
func (s stepper) halt() *Wait {
	halting := filter(s.w.inOrder(), func(in *instance) bool {
		return in.Wanted != nil && !in.Ending && (!slices.Contains(s.wanted, in) || !s.target.starts(in.Component))
	})
	for _, group := range slices.Backward(byStartOrder(halting)) {
		for _, in := range group {
			s.setStarted(s.w, in, false)
		}
		if waiting := waitFor(group, Stopped, func(in *instance) bool {
			return in.Status.Started && !s.obeys(in)
		}); waiting != nil {
			return waiting
		}
	}
	return nil
}

// endLive leaves what is over and has no process to the end, so that a rollback
// does not run a finished job again.
func (s stepper) endLive() *Wait {
	live := filter(s.obsolete, func(in *instance) bool { return !in.Status.State.Over() })
	for _, group := range slices.Backward(slices.Insert(byStartOrder(filter(live, not((*instance).IsHost))), 0, filter(live, (*instance).IsHost))) {
		if waiting := s.endAll(group); waiting != nil {
			return waiting
		}
	}
	return nil
}

// initialize launches the hosts and then all REDHAWK components, started or not.
func (s stepper) initialize() *Wait {
	speakers := filter(s.wanted, (*instance).SpeaksCORBA)
	// A host loads soft packages from its guests' folders when it starts.
	guests := filter(speakers, (*instance).Hosted)
	for _, in := range guests {
		s.raise(s.w, in, api.GoalStage)
	}
	if waiting := s.await(guests, Staged, func(in *instance) bool { return in.Goal == api.GoalRun || in.reached() }); waiting != nil {
		return waiting
	}
	for _, group := range [][]*instance{filter(speakers, (*instance).IsHost), speakers} {
		for _, in := range group {
			s.raise(s.w, in, api.GoalRun)
		}
		if waiting := s.await(group, Initialized, func(in *instance) bool { return in.Status.IOR != "" || in.beyondControl() }); waiting != nil {
			return waiting
		}
	}
	return nil
}

// connect makes the connections and configures, the assembly controller last.
func (s stepper) connect() *Wait {
	isController := func(in *instance) bool { return in.Component == s.target.Spec.Assembly.Controller }
	components := filter(s.wanted, func(in *instance) bool { return in.SpeaksCORBA() && !in.IsHost() })
	for _, group := range [][]*instance{filter(components, not(isController)), filter(components, isController)} {
		for _, in := range group {
			s.want(s.w, in, s.target.wanted(in, s.audit(in)))
		}
		if waiting := s.await(group, Configured, s.obeys); waiting != nil {
			return waiting
		}
	}
	return nil
}

// audit is new with each apply. The domain's own roll-outs leave drift as it is.
func (s stepper) audit(in *instance) string {
	if s.w.Rollout.Phase == Replacing {
		return api.Value(in.Wanted, wanted{}).Audit
	}
	return s.w.Rollout.Operations[0]
}

func (s stepper) obeys(in *instance) bool { return s.underControl(s.w, in) || in.beyondControl() }

// start goes by start order. A process has to settle before the next is launched.
// A REDHAWK component is up already, and would fill its peers' queues meanwhile.
func (s stepper) start() *Wait {
	for _, group := range byStartOrder(filter(s.wanted, not((*instance).IsHost))) {
		if s.target.Spec.IsStarted() {
			s.enqueue(group)
		}
		for _, in := range group {
			switch {
			case in.SpeaksCORBA():
				s.setStarted(s.w, in, s.target.starts(in.Component))
			case in.queued():
			case s.target.Spec.IsStarted():
				s.raise(s.w, in, api.GoalRun)
			default:
				s.raise(s.w, in, api.GoalStage)
			}
		}
		if waiting := s.await(group, Started, func(in *instance) bool { return in.SpeaksCORBA() && s.obeys(in) || !in.SpeaksCORBA() && in.reached() }); waiting != nil {
			return waiting
		}
	}
	return nil
}

func (s stepper) settle() *Wait { return s.await(s.wanted, Settled, (*instance).reached) }

func (s stepper) tidy() *Wait {
	if s.w.Rollout.Phase == Deploying {
		s.w.Rollout.Phase = CleaningUp
		s.waveforms.put(s.w.Name, s.w)
	}
	return s.endAll(s.obsolete)
}

func (s stepper) endAll(group []*instance) *Wait {
	for _, in := range group {
		if s.end(s.w, in); s.w.Instances[in.ID] != nil && s.mayAbandon(s.w, in) {
			s.abandon(s.w, in)
		}
	}
	return waitFor(group, Stopped, func(in *instance) bool { return s.w.Instances[in.ID] != nil })
}

func (s stepper) await(group []*instance, milestone Milestone, done func(*instance) bool) *Wait {
	return waitFor(group, milestone, func(in *instance) bool { return in.Awaited && !done(in) })
}

// waitFor returns a wait for the pending instances of a group, or nil if there are none.
func waitFor(group []*instance, milestone Milestone, pending func(*instance) bool) *Wait {
	if instances := filter(group, pending); instances != nil {
		return &Wait{Instances: instances, Milestone: milestone}
	}
	return nil
}

func byStartOrder(sorted []*instance) [][]*instance {
	var groups [][]*instance
	for i, in := range sorted {
		if i == 0 || in.Policy.StartOrder != sorted[i-1].Policy.StartOrder {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], in)
	}
	return groups
}

func filter(instances []*instance, keep func(*instance) bool) []*instance {
	var kept []*instance
	for _, in := range instances {
		if keep(in) {
			kept = append(kept, in)
		}
	}
	return kept
}

func not(test func(*instance) bool) func(*instance) bool {
	return func(in *instance) bool { return !test(in) }
}
