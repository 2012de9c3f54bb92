package domain

import (
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

// conclude turns the last attempt into warnings or a refusal.
func (pl *planner) conclude(m *misfit) error {
	unchanged := pl.d.asksTheSame(pl.Proposal) && pl.Prior.ID != ""
	if m != nil && pl.strand() {
		return nil
	}
	if m != nil && unchanged {
		// terraform destroy makes a plan first, and this must not stop it.
		pl.memo.layout = layout{pl.claim.Homes, pl.claim.Had}
		pl.warn("Stays where it no longer belongs", m.Path, "The %s stays where it is, as no node could take it now: %s", pl.claim.key(), m.Message)
		return nil
	}
	if !pl.applying() && !unchanged && pl.Takeover == nil && (m != nil || pl.claim.moves(pl.memo.Placement) > 0 && !pl.memo.Joint) {
		if err := pl.replanWithSiblings(m); err != nil {
			return err
		}
	}
	if m != nil {
		return pl.refusal(m)
	}

	if !pl.applying() && pl.claim.moves(pl.memo.Placement) > 0 {
		if _, why := pl.view.solve(subject{Proposal: pl.Proposal, pins: layout{Placement: pl.claim.Homes}}); why != nil && why.Path.String() != "nodes" {
			pl.warn("Something has to move", why.Path, "The %s cannot stay as it is: %s", pl.claim.key(), why.Message)
		}
	}
	answer, deferredIn := pl.recall()
	switch {
	case pl.memo.Placement == nil || deferredIn != "":
	case pl.d.mayBeApplying(pl.PreviewRequest) && pl.Applying == nil && answer != nil && !answer.equal(pl.memo.layout):
		pl.warn("The placement differs from an earlier plan", nil,
			"An earlier plan put %s on %s, and now the answer is %s. If this is the apply of that plan, Terraform refuses it: run plan again. "+applyingAdvice,
			pl.claim.key(), nodesOf(answer.Placement), nodesOf(pl.memo.Placement))
	// An apply that has made the latest plan itself is not that of an older one.
	case pl.applying() && answer != nil && pl.Invocation != "" && answer.Invocation == pl.Invocation:
	case pl.applying() && slices.ContainsFunc(pl.earlier, func(m *memo) bool {
		return m.Demand == pl.memo.Demand && m.Placement != nil && !m.Joint && !pl.memo.Joint && !m.equal(pl.memo.layout)
	}):
		pl.warn("There have been plans with other placements", nil,
			"The latest plan put %s on %s. If this is the apply of an older one, Terraform refuses it: run plan again.", pl.claim.key(), nodesOf(pl.memo.Placement))
	case pl.applying() && answer == nil && !pl.claim.staysPut(pl.memo.layout):
		// A plan that did not know the endpoint could leave no memo, so this is no error.
		pl.warn("The domain has no record of this plan", nil,
			"The %s was placed afresh. If the plan showed another placement, Terraform refuses this one: run plan again.", pl.claim.key())
	}
	return nil
}

const applyingAdvice = "With applying = terraform.applying in the provider block, an apply keeps to its plan."

func (pl *planner) refusal(m *misfit) error {
	paragraphs := append([]string{m.Message}, pl.advice(m)...)
	return api.Errorf(api.CodeNoFit, "%s", strings.Join(paragraphs, "\n\n")).At(m.Path...)
}

func nodesOf(at api.Placement) string {
	return placement.Abridge(slices.Compact(slices.Sorted(maps.Values(at))))
}

func joinKeys[V any](m map[string]V) string { return placement.Abridge(slices.Sorted(maps.Keys(m))) }
