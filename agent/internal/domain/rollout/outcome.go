package rollout

import (
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// finish ends a roll-out that has nothing left to wait for.
func (ctl *Controller) finish(w *state.Waveform) {
	r, target := w.Rollout, w.Target()
	var failure *api.Problem
	outcome := "was destroyed"
	switch {
	case r.Reprogramming != "" && r.Phase == state.RollingBack:
		outcome = "was taken back to its previous bitstreams"
	case r.Reprogramming != "" && r.Phase != state.Destroying:
		outcome = "runs on the changed accelerators"
	case isSwitch(r) && r.Phase == state.RollingBack:
		outcome = "was not started or stopped as requested"
		failure = &api.Problem{Path: r.Failure.Path, Message: r.Failure.Message + "\n\nThe request was taken back."}
	case isSwitch(r):
		outcome = "was started or stopped as requested"
	case r.Restart != nil && r.Phase == state.RollingBack:
		outcome = "was not fully restarted"
		failure = &api.Problem{Path: r.Failure.Path, Message: r.Failure.Message + "\n\nThe restart ended there. What it had not reached runs on as it was."}
	case r.Restart != nil:
		outcome = "was restarted"
	case r.Phase == state.RollingBack:
		outcome = "was rolled back"
		failure = &api.Problem{Path: r.Failure.Path, Message: r.Failure.Message + "\n\n" + ctl.rollbackOutcome(w)}
	case w.Ref.Revision == 0 && r.Phase != state.Destroying:
		ctl.Scheduler.DropMemos(api.KindWaveform, w.Name, "")
	default:
		ctl.Scheduler.DropMemos(api.KindWaveform, w.Name, w.Ref.ID)
	}
	warnings := slices.Concat(endWarnings(r, target), ctl.unmanagedWarning(w.Name))
	ctl.noteReprogrammed(w, warnings)
	// A node's change is not told of the queue, which admits none of these jobs until that change has ended.
	warnings = append(warnings, queueWarning(w)...)

	if target == nil {
		ctl.Waveforms.Delete(w.Name)
	} else {
		w.Current, w.Rollout, target.NewPorts = target, nil, nil
		ctl.ReleaseOwnerless(w)
		if failure == nil && r.Restart == nil && r.Reprogramming == "" {
			w.Ref.Revision++
			status, _ := ctl.StatusOf(w)
			outcome, warnings = "was deployed, and is "+string(status), append(warnings, ctl.statusWarnings(w)...)
		}
		for _, in := range w.Instances {
			in.Blame, in.Reclaimed = state.Blame{}, false
			in.ForgiveExits() // This roll-out may have caused them, so to the next they are no sign of bad health.
		}
		ctl.Waveforms.Put(w.Name, w)
	}
	ctl.EmitDeploymentOf(w, r, outcome)
	dropNodeOperation(r)
	ctl.closeOperations(r, failure, warnings)
	ctl.finishReprogramming(r.Reprogramming)
	ctl.SweepRetired()
}

func (ctl *Controller) closeOperations(r *state.Rollout, failure *api.Problem, warnings []api.Warning) {
	for _, key := range r.Operations {
		o := ctl.Operations.Rows[key]
		o.Done, o.Failure, o.Warnings = true, failure, append(o.Warnings, warnings...)
		ctl.Operations.Put(key, o)
	}
}

func (ctl *Controller) rollbackOutcome(w *state.Waveform) string {
	subject := "The " + string(w.Kind())
	if w.Current == nil && w.Rollout.Found != nil {
		return "Nothing was taken over, and no process was touched."
	}
	if w.Current == nil && len(w.Rollout.Reclaimed) > 0 {
		return subject + " was not taken up. What ran as configured runs on."
	}
	if w.Current == nil && len(w.Rollout.Abandoned) > 0 {
		return subject + " was not created. What it has on a node that is down is ended when that node reports again."
	}
	if w.Current == nil {
		return subject + " was not created: no process is left, and nothing is reserved."
	}
	if in := ctl.firstFaulty(w, w.Current); in != nil {
		return subject + " was taken back to the version before, and that has failed too: " + in.DescribeFailure()
	}
	return subject + " was taken back to the version before."
}

// endWarnings tells of files left behind by components that target does not have
// in the same place, and of components that had to be killed.
func endWarnings(r *state.Rollout, target *state.Version) []api.Warning {
	kept, killed := map[string]bool{}, map[string]bool{}
	for _, e := range r.Ended {
		if e.KeptDir != "" && (target == nil || target.NodeOf(e.Component) != e.Node) {
			kept[e.Component+" on "+e.Node+": "+api.Printable(e.KeptDir)] = true
		}
		if e.Killed {
			killed[e.Component+" on "+e.Node] = true
		}
	}
	var warnings []api.Warning
	if len(kept) > 0 {
		warnings = append(warnings, state.Warning("Working directories were kept", nil, "What these components wrote is still there:\n%s",
			state.Indent(strings.Join(slices.Sorted(maps.Keys(kept)), "\n"))))
	}
	if len(killed) > 0 {
		warnings = append(warnings, state.Warning("A component was killed", nil,
			"The stop signal did not end %s within stop_timeout, so SIGKILL was sent. Files that were being written may be incomplete.", state.JoinKeys(killed)))
	}
	if len(r.Abandoned) > 0 && target == nil {
		warnings = append(warnings, state.Warning("A node is down", nil,
			"The end of %s could not be confirmed. If it still runs, it is ended as soon as its node reports again.", placement.Abridge(r.Abandoned)))
	}
	return warnings
}

func (ctl *Controller) unmanagedWarning(waveform string) []api.Warning {
	if message := ctl.Scheduler.DescribeUnmanaged(waveform); message != "" {
		return []api.Warning{state.Warning("There are unmanaged components", nil, "%s", message)}
	}
	return nil
}
