package rollout

import (
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// A roll-out answers for what it changes, and for what was healthy before it. So an instance is one of these:
//
//   - Awaited: the roll-out has given it orders, and fails if it does.
//   - Excused: it or its predecessor was failing already, and its configuration is the same. It fails nothing.
//   - Bystander: it was healthy and is left alone. It may exit while its peers are replaced, as a program
//     does that loses its connection, but must then come back and stay up.

// excusedPatience is how long past its settle_time a roll-out waits for an excused instance to come up.
const excusedPatience = 10 * time.Second

// recentCrash is for how long after a crash between roll-outs an instance does not count as healthy.
// It may be in a slow crash loop, which its node reports only from the third crash on.
const recentCrash = time.Minute

// noteHealth records, as a roll-out begins, which instances are healthy and which are failing.
func (ctl *Controller) noteHealth(w *state.Waveform) {
	for _, in := range w.Instances {
		crashedRecently := in.HasCrashed() && ctl.Now.Sub(in.Status.LastExit.At) < recentCrash
		in.Bystander = in.Serves() && !crashedRecently
		// One that only disobeys may yet be given a bad value, so just its present fault is excused; see awaitChange.
		in.Excused = isFailing(in) && !in.Status.State.Disobedient()
		in.ForgiveExits()
	}
}

func isFailing(in *state.Instance) bool {
	return in.Status.State.Degraded() || in.Status.State == api.StateRestarting
}

// excusesSuccessor reports whether the new instance of a part only continues one that was failing or
// is being repaired, perhaps on another node or with a peer's new address.
func excusesSuccessor(w *state.Waveform, v *state.Version, part string) bool {
	before, r := w.InstanceOf(w.Current, part), w.Rollout
	if before == nil || r.Phase != state.Deploying || r.Restart[part] {
		return false
	}
	if before.IsHost() {
		return isFailing(before) && v.Hosts[part].Revision == before.Revision
	}
	return (isFailing(before) || slices.Contains(r.Repair, part)) && state.SameConfiguration(w.Current, v, api.ComponentName(part))
}

// faulty reports whether an instance has failed in a way that the roll-out is to blame for.
func (ctl *Controller) faulty(w *state.Waveform, in *state.Instance) bool {
	now := in.Status.State
	switch {
	case !in.Awaited:
		return false
	case in.Excused:
		return now == api.StateNodeDown
	// A fault does not count if it concerns earlier orders, or if it was there before the roll-out.
	case now.Disobedient() && (!ctl.HasAppliedControl(w, in) || in.Status.Cause == in.FaultBefore):
		return false
	}
	return now.Degraded() || in.HasExited()
}

// isExcusedFromWait reports whether a roll-out has waited long enough for an instance that cannot fail it.
func (s stepper) isExcusedFromWait(in *state.Instance) bool {
	if in.Policy.Proven && !in.SpeaksCORBA() && in.HasExited() {
		return true // Its node keeps restarting it, so it may never be seen to have failed.
	}
	overdue := s.Now.After(in.Since.Add(in.Policy.SettleTime+excusedPatience)) || s.Now.After(s.w.Rollout.Deadline)
	return in.Excused && in.Status.State == api.StateSettling && overdue
}

// unreadyWarning tells of the excused instances that a roll-out has stopped waiting for.
func unreadyWarning(w *state.Waveform) []api.Warning {
	unready := state.Filter(w.InOrder(), func(in *state.Instance) bool { return in.Awaited && in.Excused && in.Status.State == api.StateSettling })
	if unready == nil {
		return nil
	}
	return []api.Warning{state.Warning(w.Subject()+" may still be degraded", nil,
		"These were failing before the apply, and are not ready yet: %s. See rh-agent status %s.", placement.AbridgeFunc(unready, (*state.Instance).String), w.Name)}
}

// bystanders returns the instances that were healthy, and that the roll-out has not touched so far.
func bystanders(w *state.Waveform) []*state.Instance {
	r := w.Rollout
	return state.Filter(w.InOrder(), func(in *state.Instance) bool {
		stays := r.Next.Instances[in.Component] == in.ID || !reached(r, in)
		return in.Bystander && stays && !in.Awaited && !in.Ending && in.Status.State != api.StateNodeDown
	})
}

// bystanderTime is how long after a batch a bystander may still exit, and how long it must then stay up.
// Its settle_time alone would not do, as that is zero with a health check.
func bystanderTime(in *state.Instance) time.Duration {
	return max(in.Policy.SettleTime, api.DefaultSettleTime)
}

// checkBystanders notes which bystanders have been disturbed, and returns one that is broken, or nil.
func (ctl *Controller) checkBystanders(w *state.Waveform) *state.Instance {
	r := w.Rollout
	for _, in := range bystanders(w) {
		// A program may only notice at its next write that its peer was replaced.
		tolerated := r.BatchUp.IsZero() || ctl.Now.Before(r.BatchUp.Add(bystanderTime(in)))
		// A crash loop is still reported for a while after it has ended, so only a further exit tells.
		degraded := in.Status.State.Degraded() && in.Status.State != api.StateCrashLoop
		exited := in.HasExited()
		// A worker with restart = "always" may exit with 0 after each piece of work. Only a loop of such exits is a crash.
		crashed := in.HasCrashed() || exited && in.Status.State == api.StateCrashLoop
		if in.Status.State == api.StateFailed || !tolerated && (crashed || degraded) {
			return in
		}
		up := !degraded && !in.Status.StartedAt.IsZero() && in.Status.State != api.StateSettling
		disturbed, since := in.Disturbed || exited || degraded, in.Since
		switch {
		case !up || !disturbed:
			since = time.Time{}
		case exited || since.IsZero():
			since = ctl.Now
		}
		if exited || disturbed != in.Disturbed || !since.Equal(in.Since) {
			in.Disturbed, in.Since = disturbed, since
			in.ForgiveExits()
			ctl.Waveforms.Put(w.Name, w)
		}
	}
	return nil
}

// awaitBystanders follows each batch. It waits until those that were disturbed have stayed up for a while.
func (s stepper) awaitBystanders() *state.Wait {
	r := s.w.Rollout
	if r.Phase != state.Deploying {
		return nil
	}
	if r.BatchUp.IsZero() {
		r.BatchUp = s.Now
		s.Waveforms.Put(s.w.Name, s.w)
	}
	return waitFor(bystanders(s.w), state.Recovered, func(in *state.Instance) bool {
		resting := in.Status.State.Over() || in.Status.State == api.StateSuspended
		return in.Disturbed && !resting && (in.Since.IsZero() || s.Now.Before(in.Since.Add(bystanderTime(in))))
	})
}

// watchPeers holds a roll-out until the connected peers of what it has replaced have had the time to show that they
// are broken. Without a health check the settle_time gives them that, but with one the last batch may be up in milliseconds.
func (s stepper) watchPeers() *state.Wait {
	r := s.w.Rollout
	if r.Phase != state.Deploying || isRestart(r) || s.target.Spec.SettleTime != nil || s.target.Spec.Watch() >= api.DefaultSettleTime {
		return nil
	}
	replaced := map[string]bool{}
	for _, in := range s.wanted {
		if in.Awaited && in.Policy.Health.ShowsReadiness() && s.w.InstanceOf(s.w.Current, in.Component) != in {
			replaced[api.ComponentName(in.Component)] = true
		}
	}
	peers := state.PeersOf(s.target.Spec)
	return waitFor(bystanders(s.w), state.Unharmed, func(in *state.Instance) bool {
		isPeer := slices.ContainsFunc(peers[api.ComponentName(in.Component)], func(peer string) bool { return replaced[peer] })
		return isPeer && !in.Status.State.Over() && s.Now.Before(r.BatchUp.Add(bystanderTime(in)))
	})
}

// watch holds a roll-out that has changed something, so that a late failure still takes it back.
func (s stepper) watch() *state.Wait {
	r := s.w.Rollout
	if r.Phase != state.Deploying || isRestart(r) || s.target.Spec.Watch() == 0 || !s.target.Spec.IsStarted() {
		return nil
	}
	watched := state.Filter(s.wanted, func(in *state.Instance) bool { return in.Awaited && !in.Excused })
	if watched == nil && slices.ContainsFunc(r.Ended, func(e state.EndedInstance) bool { return s.target.NodeOf(e.Component) == "" }) {
		watched = bystanders(s.w) // They may depend on what was removed.
	}
	if watched != nil && r.WatchUntil.IsZero() {
		// The timeout is for getting everything to run, and the watch comes on top of it.
		r.WatchUntil, r.Deadline = s.Now.Add(s.target.Spec.Watch()), r.Deadline.Add(s.target.Spec.Watch())
		s.Waveforms.Put(s.w.Name, s.w)
	}
	// Only a report from after the watch shows that nothing has crashed during it.
	return waitFor(watched, state.Watched, func(in *state.Instance) bool {
		return !in.Status.State.Over() && s.Session(in.Node).Reported.Before(r.WatchUntil)
	})
}
