package state

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/internal/api"
)

// describedInFull is how many faults of a waveform a warning describes, each with its output.
const describedInFull = 5

// RestartAdvice tells users how to say whether a component is a service or a job.
const RestartAdvice = `Give a service restart = "always", and a job restart = "never" or "on_failure".`

// FinishAdvice follows DescribeFinishes for components that stay finished.
const FinishAdvice = "What has finished runs again only if it is changed or replaced, or with rh-agent restart. " + RestartAdvice

// ListReasons ends the heading of a warning of troubles.
func ListReasons(troubles []api.Trouble) string {
	reasons := map[string]bool{}
	for _, t := range troubles {
		reasons[string(t.Reason)] = true
	}
	return "(" + JoinKeys(reasons) + ")"
}

// DescribeTroubles words a waveform's troubles for a warning, each with the component's last output
// and what comes next. A trouble for which outlook returns "" gets the usual advice for its reason.
func (w *Waveform) DescribeTroubles(troubles []api.Trouble, outlook func(api.Trouble) string) string {
	// Components of which the same is to be said, as on a node that is down, are told of together.
	var texts []string
	components := map[string][]string{}
	for _, t := range troubles {
		text := "on " + t.Node + " " + api.Printable(t.Cause) + "."
		if in := w.InstanceOf(w.Current, t.Component); in != nil && t.Reason != api.ReasonNodeRetired {
			text += w.ProcessOf(in).lastOutput()
		}
		text += "\n\n" + cmp.Or(outlook(t), w.adviceOn(t))
		if components[text] == nil {
			texts = append(texts, text)
		}
		components[text] = append(components[text], api.Printable(t.Component))
	}
	names := func(text string) string { return placement.Abridge(components[text]) }
	return describeEach(texts, func(text string) string {
		if len(components[text]) > 1 {
			return "each of " + names(text) + " " + text
		}
		return names(text) + " " + text
	}, names)
}

// describeEach gives a paragraph to each of the first few items, and only names the rest.
func describeEach[T any](items []T, describe, name func(T) string) string {
	var paragraphs []string
	for _, item := range items[:min(len(items), describedInFull)] {
		paragraphs = append(paragraphs, describe(item))
	}
	if len(items) > describedInFull {
		paragraphs = append(paragraphs, "For "+placement.AbridgeFunc(items[describedInFull:], name)+", run rh-agent status.")
	}
	return strings.Join(paragraphs, "\n\n")
}

// adviceOn says what ends a trouble that the apply at hand does not.
func (w *Waveform) adviceOn(t api.Trouble) string {
	switch {
	case t.Reason == api.ReasonExited:
		return "The next apply starts it afresh. " + RestartAdvice
	case w.IsSwitched(t):
		return "The next apply undoes that."
	case t.Repairable:
		return "The next apply starts it afresh."
	case t.Reason == api.Reason(api.StateNodeDown):
		return "It may still be running, so no apply starts it elsewhere. " + FenceAdvice(t.Node)
	case t.Reason == api.ReasonNodeRetired:
		return "It runs on. To move it, leave " + t.Node + " out of the waveform's nodes. To keep it there, add the rh_node again."
	case t.Reason == api.ReasonOldAddress:
		return "While the other waveform has that port, an apply of this one restarts it with the right address."
	case t.Reason == api.ReasonUnmanaged:
		return "An apply takes it up if it runs as configured, and otherwise ends it."
	case slices.Contains(repairableStates, api.State(t.Reason)):
		return fmt.Sprintf(`It has restart = "never", so it runs again only if it is changed or replaced, or with: rh-agent restart %s %s`, w.Name, api.ComponentName(t.Component))
	}
	return "Its node keeps trying, so an apply leaves it alone."
}

// WarnIfDegraded returns, for the end of an apply, a warning of what is wrong with the waveform now.
func (db *DB) WarnIfDegraded(w *Waveform) []api.Warning {
	_, troubles := db.StatusOf(w)
	if len(troubles) == 0 {
		return nil
	}
	return []api.Warning{Warning(w.Subject()+" is degraded after the apply "+ListReasons(troubles), nil, "Now %s", w.DescribeTroubles(troubles, func(api.Trouble) string { return "" }))}
}

// UndeclaredFinishes returns the instances of v that have exited with 0, although nothing in
// the configuration says that they are jobs.
func (w *Waveform) UndeclaredFinishes(v *Version) []*Instance {
	return Filter(w.InOrder(), func(in *Instance) bool {
		if in.Status.State != api.StateFinished || v.Instances[in.Component] != in.ID || in.IsHost() {
			return false
		}
		c := v.Spec.Component(in.Component)
		return c.Restart == nil && !c.IsJob()
	})
}

// UnexpectedFinishes returns the UndeclaredFinishes of the current version that do not make it degraded.
func (w *Waveform) UnexpectedFinishes() []*Instance {
	early := w.EarlyExits(w.Current.Spec)
	return Filter(w.UndeclaredFinishes(w.Current), func(in *Instance) bool { return early[in.Component] == "" })
}

// DescribeFinishes words instances that have finished for users, each with its last output.
func DescribeFinishes(finished []*Instance) string {
	return describeEach(finished, func(in *Instance) string { return in.String() + " exited with status 0." + in.lastOutput() }, (*Instance).String)
}
