package schedule

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// TransitionPlan is a transition, with all that users should be told of it.
type TransitionPlan struct {
	state.Transition
	// Unbatched says why replicas cannot be replaced in batches, if that is so.
	Unbatched string
	// Clashes says, for each part that cannot run twice and so is left out of StartFirst, why not.
	Clashes map[string]string
}

// PlanTransition works out how a waveform gets from its current version to next. restarts says which
// parts get a new instance.
func (v *View) PlanTransition(w *state.Waveform, next *state.Version, restarts func(part string) bool) TransitionPlan {
	plan := TransitionPlan{Transition: state.Transition{StartFirst: map[string]bool{}}, Clashes: map[string]string{}}
	// After a restore, the current version may not be what runs.
	if w == nil || w.Current == nil || !w.Current.Spec.IsStarted() || !next.Spec.IsStarted() || len(w.Current.Lost) > 0 || len(v.sch.OrphansOf(w.Name)) > 0 {
		return plan
	}
	sizes, counts, handover := state.BatchSizes(w.Current, next), map[string]int{}, findHandover(v.afterRenames(w), next)
	portClashes := v.sch.fixedPortClashes(w.Current, next)
	for part := range next.Placement {
		name := api.ComponentName(part)
		if w.Current.Placement[part] == "" || !restarts(part) {
			continue
		}
		counts[name]++
		plan.Batched = plan.Batched || counts[name] > sizes[name]
		if !next.Spec.StartsFirst() || !w.InstanceOf(w.Current, part).Serves() {
			continue
		}
		switch clash := cmp.Or(portClashes[part], clashOfCopies(w.Current, next, part)); {
		case clash != "":
			plan.Clashes[part] = clash
		case handover != "":
			plan.Clashes[part] = handover
		default:
			plan.StartFirst[part] = true
		}
	}
	if plan.Batched && handover != "" {
		plan.Batched, plan.Unbatched = false, handover
	}
	return plan
}

// CheckTransition refuses a change with start_first whose copies cannot run side by side, and one
// for whose batches or copies a node lacks the room.
func (v *View) CheckTransition(w *state.Waveform, next *state.Version, plan TransitionPlan) *api.Error {
	if len(plan.Clashes) > 0 {
		part := slices.Min(slices.Collect(maps.Keys(plan.Clashes)))
		return api.Errorf(api.CodeInvalid, "With start_first, the new copy of %s would run beside the old one, but %s. Make this change without start_first.",
			part, plan.Clashes[part]).At("update", "start_first")
	}
	return v.checkPeaks(w, next, plan.Transition)
}

// clashOfCopies says what the old and the new copy of a part would both need, or returns "".
func clashOfCopies(current, next *state.Version, part string) string {
	was, is, node := current.Spec.Component(part), next.Spec.Component(part), next.Placement[part]
	switch {
	case is.SpeaksCORBA() || was.SpeaksCORBA():
		return "both would need the ports of one REDHAWK component"
	case len(is.Licenses) > 0 && len(was.Licenses) > 0:
		return "both would need its licences of " + state.JoinKeys(is.Licenses)
	case len(is.Filers) > 0 && len(was.Filers) > 0:
		return "both would need its slot on filer " + is.Filers[0]
	case is.Role != nil:
		return "its role limits how many may run"
	case sharedRadio(current.Holdings[part], next.Holdings[part]) != "":
		return "both would need radio " + sharedRadio(current.Holdings[part], next.Holdings[part])
	case node != current.Placement[part]:
		return ""
	case len(next.Holdings[part].Resources()) > 0 && len(current.Holdings[part].Resources()) > 0:
		return "both would need its " + state.JoinKeys(is.Resources) + " on " + node
	}
	// The old copy would also pass the new one's check.
	if before, after := model.CheckOf(was), model.CheckOf(is); after.Port != 0 && cmp.Or(before.Port, after.Port) == after.Port || after.URL != "" && cmp.Or(before.URL, after.URL) == after.URL {
		return "both would listen on the port of its health check on " + node
	}
	for name, connection := range api.Sorted(next.Spec.PlainConnections()) {
		listener, _ := connection.Ends()
		if stream := name + strings.TrimPrefix(part, listener); listener == api.ComponentName(part) && current.Listeners[stream].Node == node {
			return "both would listen on the port of connection " + name + " on " + node
		}
	}
	return ""
}

// sharedRadio returns a radio that two holdings cannot both have, or "".
func sharedRadio(one, other api.Holding) string {
	for _, grant := range one.Tuners() {
		if slices.ContainsFunc(other.Tuners(), grant.Excludes) {
			return grant.Radio
		}
	}
	return ""
}

// findHandover describes something that only one part can have, and that one part gives up while another
// takes it. The first must then have stopped before the second starts, in a rollback too. It returns "" if
// there is none.
func findHandover(current, next *state.Version) string {
	// Only a fixed port can be one that another part has, since the domain chooses free ones.
	var ports, nextPorts map[string][]api.SocketPort
	if len(next.Spec.FixedPorts()) > 0 {
		ports, nextPorts = portsOf(current), portsOf(next)
	}
	givers, takers := gainsOf(current, next, ports, nextPorts), gainsOf(next, current, nextPorts, ports)
	for what, taking := range api.Sorted(takers) {
		for _, taker := range taking {
			// What a version lacks is stopped before the first batch, so a removed part can always give to an added one.
			i := slices.IndexFunc(givers[what], func(giver string) bool {
				return giver != taker && (next.Placement[giver] != "" || current.Placement[taker] != "")
			})
			if i >= 0 {
				return fmt.Sprintf("%s may need %s that %s has now", taker, what, givers[what][i])
			}
		}
	}
	return ""
}

// portsOf returns the ports that each part listens on. One that the domain chose is held for both
// protocols, and counts because the next version may give its number to another part as a fixed port.
func portsOf(v *state.Version) map[string][]api.SocketPort {
	ports := map[string][]api.SocketPort{}
	for _, stream := range v.Spec.Streams() {
		for _, protocol := range api.Protocols {
			port := api.SocketPort{Protocol: protocol, Number: v.Listeners[stream.Key].Port}
			if !stream.Crosses && port.Overlaps(v.Listeners[stream.Key].SocketPort()) {
				ports[stream.Listener] = append(ports[stream.Listener], port)
			}
		}
	}
	return ports
}

// gainsOf returns, by a description of each exclusive thing, the parts that have more of it in v than in other.
func gainsOf(v, other *state.Version, ports, otherPorts map[string][]api.SocketPort) map[string][]string {
	keptApart := false
	for _, c := range v.Spec.Components {
		keptApart = keptApart || len(c.NotWith) > 0 || c.Role != nil
	}
	gains := map[string][]string{}
	for part, node := range api.Sorted(v.Placement) {
		gain := func(what string) { gains[what] = append(gains[what], part) }
		arrives := other.Placement[part] != node
		if keptApart && arrives {
			gain("the place on " + node)
		}
		if resources := v.Holdings[part].Resources(); len(resources) > 0 && (arrives || !state.SameJSON(resources, other.Holdings[part].Resources())) {
			gain("resources on " + node)
		}
		for _, port := range ports[part] {
			if arrives || !slices.Contains(otherPorts[part], port) {
				gain(port.String() + " on " + node)
			}
		}
		for _, grant := range v.Holdings[part].Tuners() {
			// It goes by the node, since one radio may have two names in the two versions.
			if grant.Controls() && !slices.ContainsFunc(other.Holdings[part].Tuners(), grant.Excludes) {
				gain("a radio on " + grant.Node)
			}
		}
		for pool, count := range v.Spec.Component(part).Licenses {
			if other.Placement[part] == "" || count > other.Spec.Component(part).Licenses[pool] {
				gain("licences of " + pool)
			}
		}
	}
	return gains
}

// checkTransition refuses a change whose transition is impossible, and shows the room that it needs.
// planned has the revisions that are known.
func (pl *planner) checkTransition(next *state.Version, planned map[string]string) error {
	if pl.Unknown.Touch(api.Path{"update"}) {
		return nil // The apply checks it.
	}
	current := pl.sch.recordedVersion(pl.Proposal)
	if next.Spec.StartsFirst() && (current == nil || !current.Spec.StartsFirst()) {
		pl.warnOfSingleCopies(next)
	}
	if current == nil {
		return nil
	}
	w := pl.sch.Waveforms.Rows[pl.Name]
	before := pl.view.afterRenames(w)
	plan := pl.view.PlanTransition(w, next, func(part string) bool { return planned[part] != "" && planned[part] != before.Revisions[part] })
	if err := pl.view.CheckTransition(w, next, plan); err != nil {
		return pl.refuseChange(err)
	}
	if plan.Unbatched != "" {
		pl.warn("The replicas of "+pl.Name+" all restart at once", nil, "They cannot be replaced in batches, as %s.", plan.Unbatched)
	}
	var lines []string
	for _, p := range pl.view.peaks(w, next, plan.Transition) {
		switch extra := p.during.Minus(p.otherwise); {
		case describeAmount(extra) != "":
			lines = append(lines, describeAmount(extra)+" on "+p.node.Name)
		case extra.Components > 0 && len(plan.StartFirst) > 0: // They have no floor, and are idle.
			lines = append(lines, "0.0 cores on "+p.node.Name)
		}
	}
	if lines != nil {
		pl.warn(pl.subject()+" needs more room during the apply", nil, "While old and new copies run side by side, it also holds:\n%s", state.Indent(strings.Join(lines, "\n")))
	}
	return nil
}

// warnOfSingleCopies tells, when start_first is turned on, of the components whose later changes it will refuse.
func (pl *planner) warnOfSingleCopies(next *state.Version) {
	var lines []string
	for name, parts := range api.Sorted(next.PartsByComponent()) {
		if clash := clashOfCopies(next, next, parts[0]); clash != "" {
			lines = append(lines, name+": "+clash)
		}
	}
	if lines != nil {
		pl.warn("Some components of "+pl.Name+" cannot run twice", api.Path{"update", "start_first"},
			"While start_first is set, a plan that would restart one of these where it is will be refused:\n%s", state.Indent(strings.Join(lines, "\n")))
	}
}
