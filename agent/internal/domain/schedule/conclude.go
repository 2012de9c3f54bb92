package schedule

import (
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// conclude turns the planner's result, a placement or a misfit, into warnings or a refusal.
func (pl *planner) conclude(m *Misfit) error {
	unchanged := pl.sch.asksTheSame(pl.Proposal) && pl.Prior.ID != ""
	if m != nil && pl.keepStrandedParts() {
		return nil
	}
	if m != nil && unchanged {
		// terraform destroy makes a plan first, and this must not stop it.
		pl.memo.Layout = state.Layout{Placement: pl.workload.Homes, Holdings: pl.workload.Had}
		pl.warn("Stays where it no longer belongs", m.Path, "The %s stays where it is, as no node could take it now: %s", pl.workload.Key(), m.Message)
		return nil
	}
	if !pl.applying() && !unchanged && pl.Takeover == nil && (m != nil || pl.workload.Moves(pl.memo.Placement) > 0 && !pl.memo.Joint && !pl.rebalances) {
		if err := pl.replanWithSiblings(m); err != nil {
			return err
		}
	}
	if m != nil {
		return pl.refusal(m)
	}

	if !pl.applying() && pl.workload.Moves(pl.memo.Placement) > 0 {
		if _, why := pl.view.Solve(Subject{Proposal: pl.Proposal, Pins: state.Layout{Placement: pl.workload.Homes}}); why != nil && why.Path.String() != "nodes" {
			pl.warn("Something has to move", why.Path, "The %s cannot stay as it is: %s", pl.workload.Key(), why.Message)
		}
	}
	answer, _, deferredIn := pl.recall()
	switch {
	case pl.memo.Placement == nil || deferredIn != "":
	case pl.sch.mayBeApplying(pl.PreviewRequest) && pl.Applying == nil && answer != nil && !answer.Equal(pl.memo.Layout):
		pl.warn("The placement differs from an earlier plan", nil,
			"An earlier plan put %s on %s, and now the answer is %s. If this is the apply of that plan, Terraform refuses it: run plan again. "+applyingAdvice,
			pl.workload.Key(), state.NodesOf(answer.Placement), state.NodesOf(pl.memo.Placement))
	// If this apply made the latest plan itself, it cannot be the apply of an older, saved plan.
	case pl.applying() && answer != nil && pl.Invocation != "" && answer.Invocation == pl.Invocation:
	case pl.applying() && slices.ContainsFunc(pl.earlier, func(m *state.Memo) bool {
		return m.Demand == pl.memo.Demand && m.Placement != nil && !m.Joint && !pl.memo.Joint && !m.Equal(pl.memo.Layout)
	}):
		pl.warn("There have been plans with other placements", nil,
			"The latest plan put %s on %s. If this is the apply of an older one, Terraform refuses it: run plan again.", pl.workload.Key(), state.NodesOf(pl.memo.Placement))
	case pl.applying() && answer == nil && !pl.workload.StaysPut(pl.memo.Layout):
		// A plan that did not know the endpoint could leave no memo, so this is no error.
		pl.warn("The domain has no record of this plan", nil,
			"The %s was placed afresh. If the plan showed another placement, Terraform refuses this one: run plan again.", pl.workload.Key())
	}
	return nil
}

const applyingAdvice = "With applying = terraform.applying in the provider block, an apply keeps to its plan."

func (pl *planner) refusal(m *Misfit) error {
	paragraphs := append([]string{m.Message}, pl.advice(m)...)
	return api.Errorf(api.CodeNoFit, "%s", strings.Join(paragraphs, "\n\n")).At(m.Path...)
}
