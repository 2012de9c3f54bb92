package schedule

import (
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// siblings returns the other waveforms and reservations that the same Terraform run has placed.
func (pl *planner) siblings() []*state.Memo {
	return slices.DeleteFunc(pl.sch.placedIn(pl.Run), func(m *state.Memo) bool { return m.Kind == pl.Kind && m.Name == pl.Name })
}

// placedIn returns the placements of a run that could still be changed: the
// last for each name, unless it is being applied.
func (sch *Scheduler) placedIn(run string) []*state.Memo {
	latest := map[string]*state.Memo{}
	for _, m := range sch.planned(run) {
		latest[state.ResourceKey(m.Kind, m.Name)] = m
	}
	var placed []*state.Memo
	for _, m := range api.Sorted(latest) {
		if w := sch.Waveforms.Rows[m.Name]; m.Placement != nil && (m.Kind != api.KindWaveform || w == nil || w.Rollout == nil) {
			placed = append(placed, m)
		}
	}
	return placed
}

// unpinNewParts returns the memos as subjects that are pinned only where they run already, and how many
// parts the memos move.
func (sch *Scheduler) unpinNewParts(memos []*state.Memo) (subjects []Subject, moves int) {
	for _, m := range memos {
		c := sch.proposedWorkload(m.Proposal, m.Layout)
		pins := state.Layout{Placement: api.Placement{}, Holdings: api.Holdings{}}
		for name, node := range m.Placement {
			if c.Homes[name] == node {
				pins.Placement[name] = node
			}
			// The next plan would let it keep its tuners, whatever the memo says.
			if c.Had[name].Tuners() != nil && state.SameJSON(c.Had[name], m.Holdings[name]) {
				pins.Holdings[name] = c.Had[name]
			}
		}
		subjects, moves = append(subjects, Subject{Proposal: m.Proposal, Pins: pins}), moves+c.Moves(m.Placement)
	}
	return subjects, moves
}

func (sch *Scheduler) rewrite(memos []*state.Memo, placements map[string]state.Layout) {
	for _, m := range memos {
		m.SolvedFor = sch.ViewOfRun(m.Run).solvedFor(m.Spec)
		m.Layout, m.Joint, m.Allocation = placements[state.ResourceKey(m.Kind, m.Name)], true, nil
		sch.storeMemo(m)
	}
}

// replanWithSiblings solves a proposal together with all that its run has
// placed. Terraform has been given those answers already, so if that finds room
// or spares a move, only the next plan can show it.
func (pl *planner) replanWithSiblings(alone *Misfit) error {
	siblings := pl.siblings()
	if len(siblings) == 0 {
		return nil
	}
	subjects, movesBefore := pl.sch.unpinNewParts(siblings)
	for i, sibling := range siblings {
		// The moves that rebalance a waveform are wanted, so they are not among those to spare.
		if alone == nil && sibling.Waveform != nil && sibling.Waveform.Rebalances() {
			subjects[i].Pins = sibling.Layout
		}
	}
	placements, m := pl.view.Solve(append(subjects, Subject{Proposal: pl.Proposal})...)
	if m != nil {
		return nil
	}
	all := slices.Concat(siblings, []*state.Memo{pl.memo})
	moves := 0
	for _, m := range all {
		moves += pl.sch.proposedWorkload(m.Proposal, state.Layout{}).Moves(placements[state.ResourceKey(m.Kind, m.Name)].Placement)
	}
	if alone == nil && moves >= movesBefore+pl.workload.Moves(pl.memo.Placement) {
		return nil
	}
	if !pl.reservationsComeFirst(all, placements) || pl.triedBefore(all, placements) {
		return nil
	}
	pl.sch.rewrite(all, placements)

	const advice = "Terraform plans resources one at a time, and what it planned first is in the way. " +
		"The domain has found a better arrangement of the whole plan, and has kept it. Run plan again."
	if alone == nil {
		return api.Errorf(api.CodePlanAgain, "A running part of %s would have to move.\n\n%s", pl.workload.Key(), advice)
	}
	return api.Errorf(api.CodePlanAgain, "%s\n\n%s", alone.Message, advice).At(alone.Path...)
}

// reservationsComeFirst reports whether each reservation fits before its users
// have changed, which is when Terraform plans and applies it.
func (pl *planner) reservationsComeFirst(all []*state.Memo, placements map[string]state.Layout) bool {
	for _, r := range all {
		if r.Reservation == nil {
			continue
		}
		var before []*state.Memo
		for _, m := range pl.sch.planned(pl.Run) {
			if at, rewritten := placements[state.ResourceKey(m.Kind, m.Name)]; rewritten && !m.Empty() {
				m = new(*m)
				m.Layout, m.Allocation = at, nil
			}
			if m.Waveform == nil || !m.Waveform.Uses(r.Name) {
				before = append(before, m)
			}
		}
		if pl.sch.ProjectedView().overlay(before).check(r.Proposal, placements[state.ResourceKey(r.Kind, r.Name)]) != nil {
			return false
		}
	}
	return true
}

// triedBefore reports whether an earlier plan already ended in "plan again" for this same arrangement. Saying so again
// would send the user round in circles.
func (pl *planner) triedBefore(all []*state.Memo, placements map[string]state.Layout) bool {
	return !slices.ContainsFunc(all, func(m *state.Memo) bool {
		return !slices.ContainsFunc(pl.sch.earlierPlans(m.Proposal), func(earlier *state.Memo) bool {
			return earlier.Joint && earlier.Demand == m.Demand && earlier.Equal(placements[state.ResourceKey(m.Kind, m.Name)]) && pl.sch.hasSameNodes(earlier, pl.Run)
		})
	})
}

// replanWithout handles the destroy of a node that comes after its run has put
// new work there, which would fail at apply.
func (sch *Scheduler) replanWithout(run, node string, attempt *Attempt) error {
	v := sch.ViewOfRun(run).For(attempt)
	placed := sch.placedIn(run)
	i := slices.IndexFunc(placed, func(m *state.Memo) bool {
		homes := sch.proposedWorkload(m.Proposal, state.Layout{}).Homes
		for name, at := range m.Placement {
			if at == node && homes[name] != node {
				return true
			}
		}
		return false
	})
	if i < 0 || v.NodeInfo(node).Admitted() {
		return nil
	}
	subjects, _ := sch.unpinNewParts(placed)
	placements, m := v.Solve(subjects...)
	if attempt.NeedsSolve() {
		return ErrUnfinished
	}
	if m != nil {
		return api.Errorf(api.CodeNoFit, "This plan destroys node %s, and without it there is no room: %s", node, m.Message)
	}
	sch.rewrite(placed, placements)
	return api.Errorf(api.CodePlanAgain, "This plan put %s %s on %s before Terraform came to that node's destroy. "+
		"The domain has found an arrangement without the node, and has kept it. Run plan again.", placed[i].Kind, placed[i].Name, node)
}
