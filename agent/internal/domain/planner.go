package domain

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

// Terraform plans a destroy or a shrink in no order with what needs its space.
// A refusal therefore waits until its run has been quiet for a moment.
const (
	siblingQuiet    = 2 * time.Second
	siblingPatience = 10 * time.Second
)

// planner is one attempt to place one proposal within its run.
type planner struct {
	api.PreviewRequest
	d       *Domain
	view    *view
	claim   claim
	earlier []*memo

	memo     *memo
	warnings []api.Warning
	// unsure is set if a sibling that is yet to be planned could change the answer.
	unsure bool
}

// planPatiently plans again for as long as siblings may still improve the answer.
func (d *Domain) planPatiently(ctx context.Context, request api.PreviewRequest) (*planner, error) {
	giveUp := time.Now().Add(siblingPatience)
	for {
		if err := d.checkPrior(request.Proposal); err != nil {
			return nil, err
		}
		pl := &planner{
			PreviewRequest: request, d: d, memo: newMemo(request),
			claim: d.proposed(request.Proposal, nil), earlier: d.earlierPlans(request.Proposal),
		}
		m := pl.choose()
		quiet := d.lastPreview[request.Run].Add(siblingQuiet)
		if now := time.Now(); !pl.unsure || !now.Before(quiet) || now.After(giveUp) {
			return pl, pl.conclude(m)
		}
		if d.waitOn(ctx, d.changed, quiet); ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
}

func (pl *planner) applying() bool { return api.Value(pl.Applying, false) }

func (pl *planner) warn(summary string, path api.Path, format string, args ...any) {
	pl.warnings = append(pl.warnings, warning(summary, path, format, args...))
}

// recall returns the newest answer for the same demand. If a plan since then
// left the placement to its apply, it also returns that plan's run.
func (pl *planner) recall() (answer *memo, deferredIn string) {
	for _, m := range pl.earlier {
		if m.Placement != nil && m.Demand == pl.memo.Demand {
			return m, deferredIn
		}
		if m.Placement == nil && deferredIn == "" {
			deferredIn = m.Run
		}
	}
	return nil, deferredIn
}

// choose sets the memo's placement, or leaves it nil where that cannot be known.
func (pl *planner) choose() *misfit {
	own := pl.d.planned(pl.Run)
	pl.view = pl.d.viewAhead().overlay(own)
	if pl.deferIf(pl.unknownInput()) {
		return nil
	}
	answer, deferredIn := pl.recall()
	if pl.applying() && answer != nil && deferredIn == "" {
		pl.memo.Placement, pl.memo.Joint = answer.Placement, answer.Joint
		return nil
	}
	if deferredIn != "" && deferredIn != pl.Run && api.Value(pl.Applying, true) {
		// This may be that plan's apply, which must not take what it promised to others.
		promises := slices.DeleteFunc(pl.d.planned(deferredIn), func(m *memo) bool { return m.Node != nil || m.Placement == nil && !m.Empty() })
		ownView := pl.view
		pl.view = pl.d.viewAhead().overlay(promises).overlay(own)
		if m := pl.chooseInView(answer); m == nil || pl.applying() {
			return m
		}
		pl.view = ownView
	}
	return pl.chooseInView(answer)
}

// chooseInView keeps what runs where it is, otherwise repeats the earlier answer
// if that still fits, and otherwise solves.
func (pl *planner) chooseInView(answer *memo) *misfit {
	solved, m := pl.view.place(pl.Proposal)
	pl.unsure = false
	if m == nil && pl.claim.staysPut(solved) {
		pl.memo.Placement = solved
		return nil
	}
	if pl.deferIf(pl.undecidedCandidate()) {
		return nil
	}
	if answer != nil && (m != nil || answer.Joint || pl.claim.moves(answer.Placement) <= pl.claim.moves(solved)) {
		if pl.view.check(pl.Proposal, answer.Placement) == nil {
			pl.memo.Placement, pl.memo.Joint = answer.Placement, answer.Joint
			return nil
		}
		pl.unsure = pl.d.worthWaitingFor(pl.Proposal, answer.Placement)
	}
	pl.memo.Placement = solved
	crowded := m != nil && m.crowded || pl.claim.moves(solved) > 0 && pl.couldStayButForCapacity()
	pl.unsure = pl.unsure || crowded && pl.othersExist()
	return m
}

func (pl *planner) couldStayButForCapacity() bool {
	_, m := pl.view.solve(subject{pl.Proposal, pl.claim.Homes})
	return m != nil && m.crowded
}

// othersExist reports whether anything is there that a sibling could give up.
func (pl *planner) othersExist() bool {
	others := len(pl.d.waveforms.rows) + len(pl.d.reservations.rows)
	if pl.d.ref(pl.Kind, pl.Name).ID != "" {
		others--
	}
	return others > 0
}

func (pl *planner) deferIf(reason string) bool {
	if reason != "" {
		pl.warn("Placement was not checked", nil,
			"It is not known yet where %s will go, or whether it fits: %s. Apply will place it around what this plan promises to others.", pl.claim.key(), reason)
	}
	return reason != ""
}

// unknownInput says what keeps even the present placement from being checked.
func (pl *planner) unknownInput() string {
	decidingPaths := api.WaveformDecidingPaths
	if pl.Reservation != nil {
		decidingPaths = api.ReservationDecidingPaths
	}
	for _, path := range pl.Unknown {
		if slices.ContainsFunc(decidingPaths, api.Paths{path}.Touch) {
			return path.String() + " is not known until apply"
		}
	}
	for _, unit := range pl.view.units(pl.claim) {
		if r, ok := pl.view.reservation(unit.Reservation); ok && !unit.IsReservation && r.Placement == nil {
			return "the node of reservation " + unit.Reservation + " is not known until apply"
		}
		for _, member := range unit.Members {
			if reason := pl.view.undecided(member.Home); reason != "" {
				return reason
			}
		}
	}
	return ""
}

func (pl *planner) undecidedCandidate() string {
	for _, unit := range pl.view.units(pl.claim) {
		if unit.Reservation != "" && !unit.IsReservation {
			continue
		}
		for name := range api.Sorted(pl.view.nodes) {
			if reason := pl.view.undecided(name); reason != "" && (unit.Candidates == nil || slices.Contains(unit.Candidates, name)) {
				return reason
			}
		}
		break // the units of one claim have the same candidates
	}
	return ""
}

// conclude turns the last attempt into warnings or a refusal.
func (pl *planner) conclude(m *misfit) error {
	unchanged := pl.d.asksTheSame(pl.Proposal) && pl.Prior.ID != ""
	if m != nil && unchanged {
		// terraform destroy makes a plan first, and this must not stop it.
		pl.memo.Placement = pl.claim.Homes
		pl.warn("Stays where it no longer belongs", m.Path, "The %s stays where it is, as no node could take it now: %s", pl.claim.key(), m.Message)
		return nil
	}
	if !pl.applying() && !unchanged && (m != nil || pl.claim.moves(pl.memo.Placement) > 0 && !pl.memo.Joint) {
		if err := pl.replanWithSiblings(m); err != nil {
			return err
		}
	}
	if m != nil {
		return pl.refusal(m)
	}

	if !pl.applying() && pl.claim.moves(pl.memo.Placement) > 0 {
		if _, why := pl.view.solve(subject{pl.Proposal, pl.claim.Homes}); why != nil && why.Path.String() != "nodes" {
			pl.warn("Something has to move", why.Path, "The %s cannot stay as it is: %s", pl.claim.key(), why.Message)
		}
	}
	answer, deferredIn := pl.recall()
	switch {
	case pl.memo.Placement == nil || deferredIn != "":
	case pl.Applying == nil && answer != nil && !maps.Equal(answer.Placement, pl.memo.Placement):
		pl.warn("The placement differs from an earlier plan", nil,
			"An earlier plan put %s on %s, and now the answer is %s. If this is the apply of that plan, Terraform refuses it: run plan again. "+applyingAdvice,
			pl.claim.key(), nodesOf(answer.Placement), nodesOf(pl.memo.Placement))
	case pl.applying() && slices.ContainsFunc(pl.earlier, func(m *memo) bool {
		return m.Demand == pl.memo.Demand && m.Placement != nil && !m.Joint && !pl.memo.Joint && !maps.Equal(m.Placement, pl.memo.Placement)
	}):
		pl.warn("There have been plans with other placements", nil,
			"The latest plan put %s on %s. If this is the apply of an older one, Terraform refuses it: run plan again.", pl.claim.key(), nodesOf(pl.memo.Placement))
	case pl.applying() && answer == nil && !pl.claim.staysPut(pl.memo.Placement):
		// A plan that did not know the endpoint could leave no memo, so this is no error.
		pl.warn("The domain has no record of this plan", nil,
			"The %s was placed afresh. If the plan showed another placement, Terraform refuses this one: run plan again.", pl.claim.key())
	}
	return nil
}

const applyingAdvice = "With applying = terraform.applying in the provider block, an apply keeps to its plan."

func (pl *planner) refusal(m *misfit) error {
	paragraphs := []string{m.Message}
	if names := pl.view.unadmittedThatWouldDo(pl.Proposal); len(names) > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("It would fit with an rh_node for %s. If this configuration has one, "+
			"make the %s depend on it, through nodes = [rh_node.NAME.name] or depends_on.", placement.Abridge(names), pl.Kind))
	}
	if m.crowded {
		var siblings []string
		for _, sibling := range pl.siblings() {
			siblings = append(siblings, claimKey(sibling.Kind, sibling.Name)+" on "+nodesOf(sibling.Placement))
		}
		if len(siblings) > 0 {
			paragraphs = append(paragraphs, "That counts what this plan has placed already: "+placement.Abridge(siblings)+".")
		}
		if pl.othersExist() {
			paragraphs = append(paragraphs, "If this plan also frees the space, the domain has not been told: Terraform has not come to that yet, or replaces "+
				"something tainted under a new name. Apply that change first, or use a moved block if a resource only changed its address.")
		}
		if pl.othersExist() && pl.Reservation != nil && pl.Prior.ID == "" {
			paragraphs = append(paragraphs, "If the space is held by the waveforms that are to use this reservation, create it small, point them to it, and grow it in a second apply.")
		}
	}
	if !pl.applying() {
		paragraphs = append(paragraphs, api.DestroyAdvice)
	}
	return api.Errorf(api.CodeNoFit, "%s", strings.Join(paragraphs, "\n\n")).At(m.Path...)
}

func nodesOf(at api.Placement) string {
	return placement.Abridge(slices.Compact(slices.Sorted(maps.Values(at))))
}

func joinKeys[V any](m map[string]V) string { return placement.Abridge(slices.Sorted(maps.Keys(m))) }
