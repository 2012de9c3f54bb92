package domain

import (
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/placement"
	"terraform-provider-rh/internal/api"
)

// finish ends a roll-out that has nothing left to wait for.
func (d *Core) finish(w *waveform) {
	r, target := w.Rollout, w.target()
	var failure *api.Problem
	outcome := "was destroyed"
	if target != nil {
		outcome = "was deployed, and is " + string(target.Spec.IntendedStatus())
	}
	switch {
	case r.Phase == RollingBack:
		outcome = "was rolled back"
		failure = &api.Problem{Path: r.Failure.Path, Message: r.Failure.Message + "\n\n" + d.rollbackOutcome(w)}
	case w.Ref.Revision == 0 && r.Phase != Destroying:
		d.dropMemos(api.KindWaveform, w.Name, "")
	default:
		d.dropMemos(api.KindWaveform, w.Name, w.Ref.ID)
	}
	d.emitDeployment(w, outcome)
	d.closeOperations(r, failure, slices.Concat(r.warnings(target), d.unmanagedWarning(w.Name), w.queueWarning()))

	if target == nil {
		d.waveforms.delete(w.Name)
	} else {
		if failure == nil {
			w.Ref.Revision++
		}
		w.Current, w.Rollout = target, nil
		for _, in := range w.Instances {
			in.Awaited, in.Reclaimed = false, false
		}
		d.waveforms.put(w.Name, w)
	}
	d.sweepRetired()
}

func (d *Core) closeOperations(r *rollout, failure *api.Problem, warnings []api.Warning) {
	for _, key := range r.Operations {
		o := d.operations.rows[key]
		o.Done, o.Failure, o.Warnings = true, failure, warnings
		d.operations.put(key, o)
	}
}

func (d *Core) rollbackOutcome(w *waveform) string {
	if w.Current == nil && w.Rollout.Found != nil {
		return "Nothing was taken over, and no process was touched."
	}
	if w.Current == nil && len(w.Rollout.Reclaimed) > 0 {
		return "The waveform was not taken up. What ran as configured runs on."
	}
	if w.Current == nil {
		return "The waveform was not created: no process is left, and nothing is reserved."
	}
	if in := d.firstFaulty(w, w.Current); in != nil {
		return "The waveform was taken back to the version before, and that has failed too: " + in.failure()
	}
	return "The waveform was taken back to the version before."
}

// warnings tells of files left behind by components that target does not have
// in the same place, and of components that had to be killed.
func (r *rollout) warnings(target *version) []api.Warning {
	kept, killed := map[string]bool{}, map[string]bool{}
	for _, e := range r.Ended {
		if e.KeptDir != "" && (target == nil || target.nodeOf(e.Component) != e.Node) {
			kept[e.Component+" on "+e.Node+": "+api.Printable(e.KeptDir)] = true
		}
		if e.Killed {
			killed[e.Component+" on "+e.Node] = true
		}
	}
	var warnings []api.Warning
	if len(kept) > 0 {
		warnings = append(warnings, warning("Working directories were kept", nil, "What these components wrote is still there:\n%s",
			indent(strings.Join(slices.Sorted(maps.Keys(kept)), "\n"))))
	}
	if len(killed) > 0 {
		warnings = append(warnings, warning("A component was killed", nil,
			"SIGINT and SIGTERM did not end %s within stop_timeout, so SIGKILL was sent. Files that were being written may be incomplete.", joinKeys(killed)))
	}
	if len(r.Abandoned) > 0 && target == nil {
		warnings = append(warnings, warning("A node is down", nil,
			"The end of %s could not be confirmed. If it still runs, it is ended as soon as its node reports again.", placement.Abridge(r.Abandoned)))
	}
	return warnings
}

// indent keeps Terraform from wrapping the lines.
func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }
