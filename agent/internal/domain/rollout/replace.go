package rollout

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/domain/schedule"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// ReplaceRetry is how long a waveform that found no room waits for its next try.
const ReplaceRetry = 3 * time.Second

// A waveform whose search found no room rests before the next, or a hopeless one would keep a core busy for ever.
// The rest is restFactor times as long as the search took, up to longestRest. Tries that need no search go on meanwhile.
const (
	restFactor  = 10
	longestRest = 5 * time.Minute
)

// ReplaceLost starts elsewhere the parts that were lost with a node, for waveforms with on_node_loss =
// "replace". A waveform that needs a search is left to ReplaceNext.
func (ctl *Controller) ReplaceLost() {
	if !ctl.mayReplace() {
		return
	}
	lost := map[string]*state.Waveform{}
	for _, s := range ctl.AllNodes() {
		if s.Lost() {
			for _, w := range ctl.WaveformsOn(s.Name) {
				lost[w.Name] = w
			}
		}
	}
	for _, w := range api.Sorted(lost) {
		if ctl.Now.Sub(w.TriedReplacing) >= ReplaceRetry && !slices.Contains(ctl.awaitingSearch, w.Name) {
			var attempt schedule.Attempt
			ctl.tryReplacing(w, &attempt)
			switch {
			case !attempt.NeedsSolve():
			case ctl.Now.Before(w.NextSearch):
				w.TriedReplacing = ctl.Now
			default:
				ctl.awaitingSearch = append(ctl.awaitingSearch, w.Name)
			}
		}
	}
	for name := range api.Sorted(ctl.WithPeers) {
		ctl.followReplacedPeers(ctl.Waveforms.Rows[name])
	}
}

func (ctl *Controller) mayReplace() bool { return ctl.Liveness.HasListened() && !ctl.Alarm }

// HasSlowReplacements reports whether ReplaceNext has anything to do.
func (ctl *Controller) HasSlowReplacements() bool { return len(ctl.awaitingSearch) > 0 }

// ReplaceNext works on the waveform that has waited longest for a search, and may return
// ErrUnfinished. They take turns because searches side by side would all choose the same room.
func (ctl *Controller) ReplaceNext(attempt *schedule.Attempt) error {
	if !attempt.HasSearched() {
		ctl.searchBegan = ctl.Now
	}
	w := ctl.Waveforms.Rows[ctl.awaitingSearch[0]]
	if w != nil && ctl.mayReplace() {
		ctl.tryReplacing(w, attempt)
	}
	if attempt.NeedsSolve() {
		return schedule.ErrUnfinished
	}
	if foundNoRoom := w != nil && w.TriedReplacing.Equal(ctl.Now); foundNoRoom {
		w.NextSearch = ctl.Now.Add(min(restFactor*ctl.Now.Sub(ctl.searchBegan), longestRest))
	}
	ctl.awaitingSearch = ctl.awaitingSearch[1:]
	return nil
}

// tryReplacing does nothing further once the attempt is interrupted, or once the room that
// a search found has been taken. The next tick then tries again.
func (ctl *Controller) tryReplacing(w *state.Waveform, attempt *schedule.Attempt) {
	s, needed := ctl.replacementSubject(w)
	if !needed {
		return
	}
	answered := ctl.moveLostReservations(w, attempt)
	if answered {
		ctl.replace(w, s, attempt)
	}
}

// stillFit checks layouts that a search may have found before other steps took their room.
func stillFit(v *schedule.View, attempt *schedule.Attempt, layouts map[string]state.Layout, subjects ...schedule.Subject) bool {
	for i, s := range subjects {
		subjects[i].Pins = layouts[state.ResourceKey(s.Kind, s.Name)]
	}
	return !attempt.HasSearched() || v.Check(subjects...) == nil
}

// replacementSubject returns the waveform with every part pinned that is not lost, and whether any part
// is. A part that has ended for good, must not run twice or belongs to its node does not count as lost.
func (ctl *Controller) replacementSubject(w *state.Waveform) (schedule.Subject, bool) {
	// After a restore, an orphan may be the replacement, even one that has yet to be reported.
	if w.Rollout != nil || !w.Current.Spec.Replaces() || ctl.mayRunOtherwise(w) {
		return schedule.Subject{}, false
	}
	s := schedule.Subject{Proposal: w.Proposal(), Pins: state.Layout{Placement: api.Placement{}, Holdings: w.Current.Holdings}, MayStayAsIs: true}
	for part, node := range w.Current.Placement {
		in := w.Instances[w.Current.Instances[part]]
		if in == nil || in.Status.State != api.StateNodeDown || !ctl.NodeInfo(node).Lost() || in.RunsOnce() || w.Current.Spec.Component(part).IsPerNode() {
			s.Pins.Placement[part] = node
		}
	}
	return s, len(s.Pins.Placement) < len(w.Current.Placement)
}

// moveLostReservations takes a reservation off a lost node if all its users can follow. It returns
// false if it has no answer for one of them yet.
func (ctl *Controller) moveLostReservations(w *state.Waveform, attempt *schedule.Attempt) (answered bool) {
	for _, collocation := range api.Sorted(w.Current.Spec.Collocations) {
		r := ctl.Reservations.Rows[api.Value(collocation.Reservation, "")]
		if r == nil || !ctl.NodeInfo(r.Node).Lost() {
			continue
		}
		v, subjects, willing := ctl.Scheduler.CurrentView().For(attempt), []schedule.Subject{{Proposal: r.Proposal()}}, true
		for _, allocations := range api.Sorted(maps.Collect(v.About(state.TopicUses(api.KindReservation, r.Spec.Name)))) {
			user, follows := ctl.replacementSubject(ctl.Waveforms.Rows[allocations[0].Name()])
			subjects, willing = append(subjects, user), willing && follows
		}
		if !willing {
			continue
		}
		placements, m := v.Solve(subjects...)
		if attempt.NeedsSolve() || m == nil && !stillFit(v, attempt, placements, subjects...) {
			return false
		}
		if m == nil && placements[r.Workload().Key()].Placement[r.Spec.Name] != r.Node {
			r.Node = placements[r.Workload().Key()].Placement[r.Spec.Name]
			r.Ref.Revision++
			ctl.Reservations.Put(r.Spec.Name, r)
			ctl.EmitDeployment(w, "takes reservation "+r.Spec.Name+" to "+r.Node)
		}
	}
	return true
}

// replace moves as much of what is lost as has room elsewhere.
func (ctl *Controller) replace(w *state.Waveform, s schedule.Subject, attempt *schedule.Attempt) {
	v, current, kept := ctl.Scheduler.CurrentView().For(attempt), w.Current, maps.Clone(s.Pins.Placement)
	at, stranded, m := v.PlaceLeaving(s)
	if m == nil {
		at = v.NearNeighbours(s, at)
	}
	if attempt.NeedsSolve() || m == nil && !stillFit(v, attempt, map[string]state.Layout{state.ResourceKey(s.Kind, s.Name): at}, s) {
		return
	}
	w.TriedReplacing = ctl.Now
	if m == nil && !maps.Equal(at.Placement, current.Placement) {
		moved := maps.Clone(at.Placement)
		maps.DeleteFunc(moved, func(part, node string) bool { return current.Placement[part] == node })
		err := ctl.beginReplacing(w, at, "is replacing "+state.JoinKeys(moved)+" on "+state.NodesOf(moved))
		if err != nil {
			ctl.reportStranded(w, err.Error())
			return
		}
		w.TriedReplacing = time.Time{}
	}
	left := maps.Clone(at.Placement)
	maps.DeleteFunc(left, func(part, node string) bool { return kept[part] != "" || !ctl.NodeInfo(node).Lost() })
	switch {
	case m != nil:
		ctl.reportStranded(w, m.Message)
	case len(stranded) > 0:
		ctl.reportStranded(w, stranded[0].Message)
	case len(left) > 0:
		ctl.reportStranded(w, "the reservation of "+state.JoinKeys(left)+" has no room elsewhere, or has users that wait")
	default:
		w.ReportedStranded = false
	}
}

// beginReplacing begins a roll-out that has nothing to go back to, and so cannot fail.
func (ctl *Controller) beginReplacing(w *state.Waveform, at state.Layout, event string) error {
	next := ctl.Scheduler.WithLayout(w, at)
	err := cmp.Or(ctl.Scheduler.AssignPorts(next, w.Current), ctl.Scheduler.CurrentView().CheckAccelerators(next))
	if err != nil {
		return err
	}
	w.Rollout = &state.Rollout{Phase: state.Replacing, Next: next, TakenPorts: map[string][]int{}}
	ctl.EmitDeployment(w, event)
	ctl.ensureInstances(w, next)
	ctl.Advance(w)
	return nil
}

// followReplacedPeers restarts what dials an external port that has been moved off a lost node, as a
// replacement does within its own waveform. It waits while a node of the dialing waveform is down.
func (ctl *Controller) followReplacedPeers(w *state.Waveform) {
	if w.Rollout != nil {
		return
	}
	moved := map[string]bool{}
	for name, dialled := range w.Current.Peers {
		peer, err := ctl.CurrentPeer(w.Current.Spec.Connections[name])
		if err == nil && peer.Replaced && !peer.SameAddress(dialled.Listener) {
			moved[peer.End.Label()] = true
		}
	}
	isDown := func(in *state.Instance) bool { return in.Status.State == api.StateNodeDown }
	if len(moved) > 0 && len(w.Current.Lost) == 0 && !ctl.mayRunOtherwise(w) && !slices.ContainsFunc(w.InOrder(), isDown) {
		_ = ctl.beginReplacing(w, w.Current.Layout, "follows "+state.JoinKeys(moved)+" to its new address") // Its listeners stay, so they need no ports.
	}
}

// mayRunOtherwise reports whether, after a restore, a waveform has orphans or could have some that are yet to be reported.
func (ctl *Controller) mayRunOtherwise(w *state.Waveform) bool {
	return len(ctl.OrphansOf(w.Name)) > 0 || ctl.SilentSinceRestore(ctl.NodeInfo, &w.Current.Spec) != nil
}

func (ctl *Controller) reportStranded(w *state.Waveform, why string) {
	if !w.ReportedStranded {
		w.ReportedStranded = true
		ctl.EmitDeployment(w, "cannot replace all that it has lost, and keeps trying: "+why)
	}
}
