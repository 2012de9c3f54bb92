package domain

import (
	"maps"
	"time"

	"terraform-provider-rh/internal/api"
)

// replaceRetry is how long a waveform that found no room waits for its next try.
const replaceRetry = 3 * time.Second

// replaceLost starts anew what has been lost with a node and is not to wait for it.
func (d *Core) replaceLost() {
	if !d.hasListened() || d.alarm {
		return
	}
	lost := map[string]*waveform{}
	for _, s := range d.allSites() {
		if s.lost() {
			for _, w := range d.waveformsOn(s.name) {
				lost[w.Name] = w
			}
		}
	}
	for _, w := range api.Sorted(lost) {
		if s, needed := d.replacement(w); needed && d.Now.Sub(w.triedReplacing) >= replaceRetry {
			w.triedReplacing = d.Now
			d.moveLostReservations(w)
			d.replace(w, s)
		}
	}
}

// replacement pins all that is not lost, and reports whether that leaves anything.
// What has ended for good, or must not run twice, is not started again.
func (d *Core) replacement(w *waveform) (subject, bool) {
	// After a restore, an orphan may be the replacement.
	if w.Rollout != nil || !w.Current.Spec.Replaces() || len(d.orphans(w.Name)) > 0 {
		return subject{}, false
	}
	s := subject{Proposal: w.proposal(), pins: layout{api.Placement{}, w.Current.Holdings}, excused: true}
	for part, node := range w.Current.Placement {
		in := w.Instances[w.Current.Instances[part]]
		if in == nil || in.Status.State != api.StateNodeDown || !d.site(node).lost() || in.runsOnce() {
			s.pins.Placement[part] = node
		}
	}
	return s, len(s.pins.Placement) < len(w.Current.Placement)
}

// runsOnce reports whether another instance would repeat what must not be repeated unasked.
func (in *instance) runsOnce() bool {
	return in.Status.State.Over() || in.Policy.Restart == api.RestartNever && in.Goal == api.GoalRun
}

// proposal would leave the waveform as it is.
func (w *waveform) proposal() api.Proposal {
	return api.Proposal{Kind: api.KindWaveform, Name: w.Name, Prior: w.Ref, Spec: api.Spec{Waveform: &w.Current.Spec, Origin: w.Current.Origin}}
}

func (r *reservation) proposal() api.Proposal {
	return api.Proposal{Kind: api.KindReservation, Name: r.Spec.Name, Prior: r.Ref, Spec: api.Spec{Reservation: &r.Spec}}
}

// moveLostReservations takes a reservation off a lost node if all its users can follow.
func (d *Core) moveLostReservations(w *waveform) {
	for _, collocation := range api.Sorted(w.Current.Spec.Collocations) {
		r := d.reservations.rows[api.Value(collocation.Reservation, "")]
		if r == nil || !d.site(r.Node).lost() {
			continue
		}
		v, subjects, willing := d.viewNow(), []subject{{Proposal: r.proposal()}}, true
		for _, stakes := range api.Sorted(maps.Collect(v.about(uses(api.KindReservation, r.Spec.Name)))) {
			user, follows := d.replacement(d.waveforms.rows[stakes[0].name()])
			subjects, willing = append(subjects, user), willing && follows
		}
		if !willing {
			continue
		}
		if placements, m := v.solve(subjects...); m == nil && placements[r.claim().key()].Placement[r.Spec.Name] != r.Node {
			r.Node = placements[r.claim().key()].Placement[r.Spec.Name]
			r.Ref.Revision++
			d.reservations.put(r.Spec.Name, r)
			d.emitDeployment(w, "takes reservation "+r.Spec.Name+" to "+r.Node)
		}
	}
}

// replace begins a roll-out that has nothing to go back to, and so cannot fail.
func (d *Core) replace(w *waveform, s subject) {
	v, current, kept := d.viewNow(), w.Current, maps.Clone(s.pins.Placement)
	at, stranded, m := v.placeLeaving(s)
	if m == nil && !maps.Equal(at.Placement, current.Placement) {
		next := v.versionAfter(current, s.Spec, at, basis{keepsSettings: true})
		next.Tuned = maps.Clone(current.Tuned)
		// Even for a peer's new address, that is left to a plan.
		for part, id := range current.Instances {
			if in := w.Instances[id]; in != nil && in.runsOnce() {
				next.Revisions[part] = current.Revisions[part]
			}
		}
		if err := d.assignPorts(next, current, nil); err != nil {
			d.tellStranded(w, err.Error())
			return
		}
		w.Rollout = &rollout{Phase: Replacing, Next: next, TakenPorts: map[string][]int{}}
		moved := maps.Clone(at.Placement)
		maps.DeleteFunc(moved, func(part, node string) bool { return current.Placement[part] == node })
		d.emitDeployment(w, "is replacing "+joinKeys(moved)+" on "+nodesOf(moved))
		d.staff(w, next)
		d.advance(w)
		w.triedReplacing = time.Time{}
	}
	left := maps.Clone(at.Placement)
	maps.DeleteFunc(left, func(part, node string) bool { return kept[part] != "" || !d.site(node).lost() })
	switch {
	case m != nil:
		d.tellStranded(w, m.Message)
	case len(stranded) > 0:
		d.tellStranded(w, stranded[0].Message)
	case len(left) > 0:
		d.tellStranded(w, "the reservation of "+joinKeys(left)+" has no room elsewhere, or has users that wait")
	default:
		w.toldStranded = false
	}
}

func (d *Core) tellStranded(w *waveform, why string) {
	if !w.toldStranded {
		w.toldStranded = true
		d.emitDeployment(w, "cannot replace all that it has lost, and keeps trying: "+why)
	}
}
