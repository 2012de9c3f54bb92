package schedule

import (
	"cmp"
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// CheckAcceptable checks a change against the domain as it is now, which may differ from when it was
// planned. A change to a node must then pass CheckReprogramming too.
func (sch *Scheduler) CheckAcceptable(change api.Change) error {
	if w := sch.Waveforms.Rows[change.Name]; change.Kind == api.KindWaveform && w != nil {
		if err := sch.CheckNotChanging(w); err != nil {
			return err
		}
	}
	if err := sch.checkPrior(change.Proposal); err != nil {
		return err
	}
	if change.Prior.ID == "" {
		if err := sch.checkNameFree(change.Proposal); err != nil {
			return err
		}
	}
	if err := checkHooks(change.Proposal, sch.CurrentView); err != nil {
		return err
	}
	if change.Takeover != nil {
		if err := sch.checkTakeover(change); err != nil {
			return err
		}
	}
	if change.Kind == api.KindWaveform {
		if err := cmp.Or(sch.checkNotEnding(change.Waveform), sch.CurrentView().checkNotARadio(*change.Waveform), sch.CurrentView().checkSecrets(change.Proposal)); err != nil {
			return err
		}
		if err := sch.CurrentView().checkNoUnknownCopy(change.Proposal, change.Placement, change.Revisions); err != nil {
			return err
		}
		if err := sch.checkNotUnmanaged(change.Name); err != nil && change.Prior.ID == "" && change.Reclaim == "" {
			return err
		}
		if err := sch.CurrentView().checkNoStaleCopy(change.Waveform); err != nil && change.Prior.ID == "" {
			return err
		}
		if _, err := sch.CurrentView().checkPeers(change.Proposal); err != nil {
			return err
		}
		if err := sch.CurrentView().checkConnectionIDs(*change.Waveform); err != nil {
			err.Retryable = sch.ProjectedView().overlay(sch.plannedBeside(change.Proposal)).checkConnectionIDs(*change.Waveform) == nil
			return err
		}
	}
	switch change.Kind {
	case api.KindWaveform, api.KindReservation:
		return sch.checkFit(change)
	case api.KindNode:
		return sch.checkNode(change)
	case api.KindRadio:
		return sch.checkRadioChange(change)
	case api.KindSecret:
		return sch.checkSecretValue(change)
	}
	return nil
}

func (sch *Scheduler) checkNode(change api.Change) error {
	if change.Prior.ID == "" && sch.Agents.Rows[change.Name] == nil {
		return api.Errorf(api.CodeNotReady, "No agent named %s has joined the domain. Joined agents: %s.", change.Name, state.JoinKeys(sch.Agents.Rows)).At("name").ForNow()
	}
	if err := sch.CurrentView().checkProviders(*change.Node); err != nil {
		err.Retryable = sch.ProjectedView().overlay(sch.plannedBeside(change.Proposal)).checkProviders(*change.Node) == nil
		return err
	}
	return nil
}

// CheckNotChanging refuses, for now, a second roll-out of a waveform.
func (sch *Scheduler) CheckNotChanging(w *state.Waveform) error {
	if w.Rollout != nil {
		return api.Errorf(api.CodeNotReady, "Another change to %s %s is under way, and waits for %s", w.Kind(), w.Name, sch.DescribeWait(w.Rollout.Waiting)).ForNow()
	}
	return nil
}

func (sch *Scheduler) checkNameFree(p api.Proposal) error {
	if sch.Ref(p.Kind, p.Name).ID == "" {
		return nil
	}
	kind := sch.kindOfName(p.Kind, p.Name)
	err := api.Errorf(api.CodeExists, "A %s named %s exists already, and a create never overwrites. "+
		"If it only changed its address, use a moved block. With create_before_destroy, the replacement needs another name. "+
		"To manage it from here, as when Terraform was killed before it recorded the create, add this with the resource's address:\n\n%s", kind, p.Name, api.ImportBlock(kind, p.Name)).At("name")
	if p.Waveform != nil && p.Waveform.Kind() != kind {
		err.Message = "A " + string(kind) + " named " + p.Name + " exists already, and a device and a waveform cannot share a name."
	}
	err.Retryable = slices.ContainsFunc(sch.plannedBeside(p), func(m *state.Memo) bool { return m.Kind == p.Kind && m.Name == p.Name && m.Empty() })
	return err
}

func (sch *Scheduler) checkFit(change api.Change) error {
	if len(change.Placement) == 0 {
		return api.Errorf(api.CodePlanAgain, "The %s %s has no placement, as a node that it may use was not ready. "+
			"Make it depend on its rh_node resources, and run plan again.", change.Kind, change.Name)
	}
	if old, _ := sch.replacedWorkload(change.Proposal); sch.asksTheSame(change.Proposal) && old.Equal(LayoutOf(change)) {
		return nil
	}
	m := sch.CurrentView().check(change.Proposal, LayoutOf(change))
	if m == nil {
		return nil
	}
	if sch.worthWaitingFor(change.Proposal, LayoutOf(change)) {
		if m.unit == nil { // There is room, but something that it refers to is missing.
			return api.Errorf(api.CodeNoFit, "%s", m.Message).At(m.Path...).ForNow()
		}
		return api.Errorf(api.CodeNoFit, "There is no room where the plan put it: %s", m.Message).At(m.Path...).ForNow()
	}
	return api.Errorf(api.CodeNoFit, "The %s no longer fits where the plan put it: %s\n\nNothing was changed. Run plan again.",
		state.ResourceKey(change.Kind, change.Name), m.Message).At(m.Path...)
}

// RefuseSighting returns the error for a process that cannot be taken over.
func RefuseSighting(s api.Sighting) error {
	return api.Errorf(api.CodeInvalid, "pid %d on %s %s", s.PID, s.Node, api.Printable(s.Refusal))
}

// checkTakeover checks again at commit what the nodes have found.
func (sch *Scheduler) checkTakeover(change api.Change) error {
	adopted := sch.AdoptedProcesses()
	for _, s := range api.Sorted(change.Takeover.Running) {
		s.Refusal = adopted[s.ProcessID]
		if s.Refusal != "" {
			return RefuseSighting(s)
		}
		if sch.Ref(api.KindNode, s.Node).ID == "" {
			return api.Errorf(api.CodeNotReady, "%s", needsNode(s.Node)).ForNow()
		}
	}
	if sch.proposedWorkload(change.Proposal, state.Layout{}).Moves(change.Placement) > 0 {
		return api.Errorf(api.CodePlanAgain, "A takeover moves nothing, and the plan puts waveform %s elsewhere than it runs. Nothing was changed. Run plan again.", change.Name)
	}
	return nil
}
