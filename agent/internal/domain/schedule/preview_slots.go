package schedule

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// Terraform changes a node before the waveforms on it. So the plan of a waveform starts from what the
// reprogramming of its nodes will have made of it.

// followRenames returns a holding on a node with the names that the view's plan gives its accelerators. The
// change of the node renames them before any waveform is applied.
func (v *View) followRenames(node string, holding api.Holding) api.Holding {
	planned := v.plan.nodeInfos[node]
	if planned == nil {
		return holding
	}
	return planned.Spec().ResourceProviders.FollowRenames(v.sch.NodeInfo(node).Spec().ResourceProviders, holding)
}

// afterRenames returns a waveform's current version as it will be once its nodes have renamed their accelerators.
func (v *View) afterRenames(w *state.Waveform) *state.Version {
	at := state.Layout{Placement: w.Current.Placement, Holdings: maps.Clone(w.Current.Holdings)}
	for part, holding := range at.Holdings {
		at.Holdings[part] = v.followRenames(at.Placement[part], holding)
	}
	if at.Equal(w.Current.Layout) {
		return w.Current
	}
	return v.sch.WithLayout(w, at)
}

// reprogrammedParts returns the parts of a version that hold an accelerator which the view's plan changes.
func (v *View) reprogrammedParts(version *state.Version) map[string]bool {
	parts := map[string]bool{}
	for part, holding := range version.Holdings {
		planned := v.NodeInfo(version.Placement[part]).Node
		if slices.ContainsFunc(holding, func(g api.Grant) bool { return v.sch.changes(planned, g) }) {
			parts[part] = true
		}
	}
	return parts
}

// warnOfProgramming tells of the slots whose commands the waveform's own change will run, and of the parts that
// it restarts after the change of their node has done so. planned has the revisions that are known.
func (pl *planner) warnOfProgramming(next *state.Version, planned map[string]string) {
	toProgram, restartedTwice := maps.Clone(next.Holdings), map[string]bool{}
	if current := pl.sch.recordedVersion(pl.Proposal); current != nil {
		w := pl.sch.Waveforms.Rows[pl.Name]
		before := pl.view.afterRenames(w)
		maps.DeleteFunc(toProgram, func(part string, _ api.Holding) bool { return w.HasRunOnce(next, part) })
		for part := range pl.view.reprogrammedParts(current) {
			in := w.InstanceOf(current, part)
			if in == nil || !in.MayRun() || next.Placement[part] == "" {
				continue
			}
			if planned[part] != before.Revisions[part] {
				restartedTwice[api.ComponentName(part)] = true
			}
			if next.Placement[part] == before.Placement[part] && state.SameJSON(next.Holdings[part], before.Holdings[part]) {
				delete(toProgram, part) // The plan of the node tells of it.
			}
		}
	}
	if len(restartedTwice) > 0 {
		pl.warn(pl.subject()+" first runs unchanged on the new bitstream", nil,
			"The node is changed first, so the present version of %s is restarted on the new bitstream, and all is taken back if it fails there. "+
				"To change a program and its bitstream in one step, add the bitstream as a second accelerator with a trait of its own, and ask for that in resource_traits.",
			state.JoinKeys(restartedTwice))
	}
	pl.warnOfSlots(next, toProgram)
}

// warnOfSlots lists the slots that lack the accelerators of some holdings of next.
func (pl *planner) warnOfSlots(next *state.Version, holdings map[string]api.Holding) {
	lines := map[string]bool{}
	for part, holding := range holdings {
		node := next.Placement[part]
		if !pl.Waveform.IsStarted() && !pl.Waveform.Component(part).SpeaksCORBA() {
			continue
		}
		for _, p := range pl.view.NodeInfo(node).Providers().Programmings(holding.Resources()) {
			line := fmt.Sprintf("%s on %s with %s", p.Slot, node, p.Accelerator)
			if p.Was.Accelerator != "" {
				line += ", in place of " + p.Was.Accelerator
			}
			lines[line] = true
		}
	}
	if len(lines) > 0 {
		pl.warn(pl.subject()+" will have slots programmed", nil, "Before the components that need them are launched:\n%s",
			state.Indent(strings.Join(slices.Sorted(maps.Keys(lines)), "\n")))
	}
}
