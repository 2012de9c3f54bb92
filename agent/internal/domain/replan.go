package domain

import (
	"slices"

	"terraform-provider-rh/internal/api"
)

// siblings returns the other placements of the planner's run.
func (pl *planner) siblings() []*memo {
	return slices.DeleteFunc(pl.d.placedIn(pl.Run), func(m *memo) bool { return m.Kind == pl.Kind && m.Name == pl.Name })
}

// placedIn returns the placements of a run that could still be changed: the
// last for each name, unless it is being applied.
func (d *Core) placedIn(run string) []*memo {
	latest := map[string]*memo{}
	for _, m := range d.planned(run) {
		latest[claimKey(m.Kind, m.Name)] = m
	}
	var placed []*memo
	for _, m := range api.Sorted(latest) {
		if w := d.waveforms.rows[m.Name]; m.Placement != nil && (m.Kind != api.KindWaveform || w == nil || w.Rollout == nil) {
			placed = append(placed, m)
		}
	}
	return placed
}

// loosen returns the memos' subjects, pinned only where they run already, and
// how many parts they move.
func (d *Core) loosen(memos []*memo) (subjects []subject, moves int) {
	for _, m := range memos {
		c := d.proposed(m.Proposal, m.layout)
		pins := api.Placement{}
		for name, node := range m.Placement {
			if c.Homes[name] == node {
				pins[name] = node
			}
		}
		subjects, moves = append(subjects, subject{Proposal: m.Proposal, pins: layout{Placement: pins}}), moves+c.moves(m.Placement)
	}
	return subjects, moves
}

func (d *Core) rewrite(memos []*memo, placements map[string]layout) {
	for _, m := range memos {
		m.layout, m.Joint, m.stake = placements[claimKey(m.Kind, m.Name)], true, nil
		d.remember(m)
	}
}

// replanWithSiblings solves a proposal together with all that its run has
// placed. Terraform has been given those answers already, so if that finds room
// or spares a move, only the next plan can show it.
func (pl *planner) replanWithSiblings(alone *misfit) error {
	siblings := pl.siblings()
	if len(siblings) == 0 {
		return nil
	}
	subjects, movesBefore := pl.d.loosen(siblings)
	placements, m := pl.view.solve(append(subjects, subject{Proposal: pl.Proposal})...)
	if m != nil {
		return nil
	}
	all := slices.Concat(siblings, []*memo{pl.memo})
	moves := 0
	for _, m := range all {
		moves += pl.d.proposed(m.Proposal, layout{}).moves(placements[claimKey(m.Kind, m.Name)].Placement)
	}
	if alone == nil && moves >= movesBefore+pl.claim.moves(pl.memo.Placement) {
		return nil
	}
	if !pl.reservationsComeFirst(all, placements) || pl.d.triedBefore(all, placements) {
		return nil
	}
	pl.d.rewrite(all, placements)

	const advice = "Terraform plans resources one at a time, and what it planned first is in the way. " +
		"The domain has found a better arrangement of the whole plan, and has kept it. Run plan again."
	if alone == nil {
		return api.Errorf(api.CodePlanAgain, "A running part of %s would have to move.\n\n%s", pl.claim.key(), advice)
	}
	return api.Errorf(api.CodePlanAgain, "%s\n\n%s", alone.Message, advice).At(alone.Path...)
}

// reservationsComeFirst reports whether each reservation fits before its users
// have changed, which is when Terraform plans and applies it.
func (pl *planner) reservationsComeFirst(all []*memo, placements map[string]layout) bool {
	for _, r := range all {
		if r.Reservation == nil {
			continue
		}
		var before []*memo
		for _, m := range pl.d.planned(pl.Run) {
			if at, rewritten := placements[claimKey(m.Kind, m.Name)]; rewritten && !m.Empty() {
				m = new(*m)
				m.layout, m.stake = at, nil
			}
			if m.Waveform == nil || !m.Waveform.Uses(r.Name) {
				before = append(before, m)
			}
		}
		if pl.d.viewAhead().overlay(before).check(r.Proposal, placements[claimKey(r.Kind, r.Name)]) != nil {
			return false
		}
	}
	return true
}

// triedBefore reports whether an earlier plan was told to plan again for this
// very arrangement. To say so once more would never end.
func (d *Core) triedBefore(all []*memo, placements map[string]layout) bool {
	return !slices.ContainsFunc(all, func(m *memo) bool {
		return !slices.ContainsFunc(d.earlierPlans(m.Proposal), func(earlier *memo) bool {
			return earlier.Joint && earlier.Demand == m.Demand && earlier.equal(placements[claimKey(m.Kind, m.Name)])
		})
	})
}

// replanWithout handles the destroy of a node that comes after its run has put
// new work there, which would fail at apply.
func (d *Core) replanWithout(run, node string, attempt *Attempt) error {
	v := d.viewOfRun(run)
	v.attempt = attempt
	placed := d.placedIn(run)
	i := slices.IndexFunc(placed, func(m *memo) bool {
		homes := d.proposed(m.Proposal, layout{}).Homes
		for name, at := range m.Placement {
			if at == node && homes[name] != node {
				return true
			}
		}
		return false
	})
	if i < 0 || v.site(node).admitted() {
		return nil
	}
	subjects, _ := d.loosen(placed)
	placements, m := v.solve(subjects...)
	if attempt.NeedsSolve() {
		return ErrUnfinished
	}
	if m != nil {
		return api.Errorf(api.CodeNoFit, "This plan destroys node %s, and without it there is no room: %s", node, m.Message)
	}
	d.rewrite(placed, placements)
	return api.Errorf(api.CodePlanAgain, "This plan put %s %s on %s before Terraform came to that node's destroy. "+
		"The domain has found an arrangement without the node, and has kept it. Run plan again.", placed[i].Kind, placed[i].Name, node)
}
