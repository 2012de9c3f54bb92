package schedule

import (
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// warnOfTrouble tells what lies behind a degraded status and what the apply does about it, and of
// components that have finished although they may be services. planned has the revisions of the plan.
func (pl *planner) warnOfTrouble(planned map[string]string) {
	w := pl.sch.Waveforms.Rows[pl.Name]
	// An apply repairs only what its plan showed, so it must not promise more. It warns when it ends.
	if w == nil || w.Current == nil || pl.Prior.ID == "" || pl.sch.mayBeApplying(pl.PreviewRequest) {
		return
	}
	early := w.EarlyExits(*pl.Waveform)
	changed := func(part string) bool { return planned != nil && planned[part] != w.Current.Revisions[part] }

	// After a restore, what runs may have taken the place of the instance on record. warnOfOrphans tells of those.
	superseded := map[string]bool{}
	for _, o := range pl.sch.OrphansOf(pl.Name) {
		superseded[o.Component] = true
	}
	_, troubles := pl.sch.StatusOf(w)
	troubles = slices.DeleteFunc(troubles, func(t api.Trouble) bool { return superseded[t.Component] })
	if len(troubles) > 0 {
		pl.warn(pl.subject()+" is degraded "+state.ListReasons(troubles), nil, "When this plan was made, %s", w.DescribeTroubles(troubles, func(t api.Trouble) string {
			return pl.outlook(t, changed(t.Component), early[t.Component] != "")
		}))
	}

	finished := state.Filter(w.UnexpectedFinishes(), func(in *state.Instance) bool {
		return !changed(in.Component) && pl.Waveform.IsStarted() && pl.Waveform.Component(in.Component).Restart == nil
	})
	if len(finished) > 0 {
		pl.warn("A component of "+pl.Name+" has finished", nil, "%s\n\n%s", state.DescribeFinishes(finished), state.FinishAdvice)
	}
	rerun := map[string]bool{}
	for part := range early {
		if w.NowAlways(*pl.Waveform, part) && !changed(part) && pl.Waveform.IsStarted() {
			rerun[part] = true
		}
	}
	if len(rerun) > 0 {
		pl.warn("A finished component of "+pl.Name+" is started again", nil, "%s exited with status 0, and now gets restart = \"always\".", state.JoinKeys(rerun))
	}
}

// outlook says what the apply does about a trouble, or returns "" if it does nothing.
func (pl *planner) outlook(t api.Trouble, changed, stillNeeded bool) string {
	switch {
	case pl.memo.Placement != nil && pl.memo.Placement[t.Component] == "":
		return "The apply removes it."
	case pl.memo.Placement != nil && pl.memo.Placement[t.Component] != t.Node:
		return "The apply moves it to " + pl.memo.Placement[t.Component] + "."
	case t.Reason == api.Reason(api.StateNodeDown) && pl.view.NodeInfo(t.Node).MayBeReplaced(pl.Waveform):
		return "It stays, as it or its reservation has no other place."
	case t.Reason == api.ReasonNodeRetired && pl.view.NodeInfo(t.Node).Admitted():
		return "The apply gives its node an rh_node again."
	case t.Reason == api.ReasonNodeRetired, t.Reason == api.Reason(api.StateNodeDown):
		return ""
	case !changed && pl.sch.Waveforms.Rows[pl.Name].IsSwitched(t):
		return "The apply starts or stops it as the configuration says."
	case !pl.Waveform.IsStarted():
		return "The apply leaves it stopped."
	case changed:
		return "The apply replaces it with the new revision."
	case t.Reason == api.ReasonExited && !stillNeeded:
		return "The new configuration lets it finish, so the apply leaves it."
	case t.Reason == api.ReasonExited:
		return "The apply starts it afresh. " + state.RestartAdvice
	case t.Repairable:
		return "The apply starts it afresh."
	}
	return ""
}
