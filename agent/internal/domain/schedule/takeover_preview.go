package schedule

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// takeoverMisfit refuses a takeover that could not leave its processes where they run.
func (pl *planner) takeoverMisfit() *Misfit {
	for _, node := range api.Sorted(pl.workload.Homes) {
		if !pl.view.NodeInfo(node).Admitted() {
			pl.unsure = true
			return &Misfit{Problem: api.Problem{Message: needsNode(node)}}
		}
	}
	for _, other := range pl.sch.planned(pl.Run) {
		if other.Takeover != nil && other.Name != pl.Name {
			if pid := overlap(pl.Takeover, other.Takeover); pid != 0 {
				return &Misfit{Problem: api.Problem{Message: fmt.Sprintf("This plan also has waveform %s take over pid %d, or its parent or child. Import it once.", other.Name, pid)}}
			}
		}
	}
	if pl.workload.Moves(pl.memo.Placement) == 0 {
		return nil
	}
	m := &Misfit{Problem: api.Problem{Message: "its collocations put together what runs on different nodes"}}
	if _, why := pl.view.Solve(Subject{Proposal: pl.Proposal, Pins: state.Layout{Placement: pl.workload.Homes}}); why != nil {
		m = why
	}
	m.Message = "A takeover moves nothing, and as it is configured the waveform cannot stay where it runs: " + m.Message
	return m
}

// overlap returns a pid of one that belongs to the other too, or 0.
func overlap(one, other *api.Takeover) int {
	for _, a := range api.Sorted(one.Running) {
		for _, b := range other.Running {
			if a.Boot == b.Boot && (a.PID == b.PID || slices.Contains(a.Ancestors, b.PID) || slices.Contains(b.Ancestors, a.PID)) {
				return a.PID
			}
		}
	}
	return 0
}

// warnOfTakeover tells what the apply will disturb, and what a restart would lose.
func (pl *planner) warnOfTakeover(next *state.Version, planned map[string]string) {
	found := pl.view.FoundVersion(pl.Proposal)
	InheritTuning(next, found)
	var changes, risks []string
	for name := range api.Sorted(found.Spec.Components) {
		s := pl.Takeover.Running[name]
		label := fmt.Sprintf("%s (pid %d on %s) ", name, s.PID, s.Node)
		for _, change := range disturbances(name, s, found, next, planned) {
			changes = append(changes, label+change)
		}
		if _, stays := next.Placement[name]; stays {
			for _, risk := range slices.Concat(s.Risks, risksOfMember(next, name, s)) {
				risks = append(risks, label+risk)
			}
		}
	}
	for name := range api.Sorted(next.Placement) {
		if found.Placement[name] == "" {
			changes = append(changes, name+" is none of the imported processes, and would be launched")
		}
	}
	if next.Spec.Kind() == api.KindDevice {
		risks = append(risks, "the allocations and connections that its old domain has made would be lost")
	} else if ports := api.Value(next.Spec.Assembly, api.Assembly{}).Ports; len(ports) > 0 {
		risks = append(risks, "whatever has been connected from outside to the external ports "+state.JoinKeys(ports)+" would have to connect again")
	}
	// Of warnings with the same summary, Terraform shows only the first.
	if changes != nil {
		pl.warn("The configuration of "+pl.Name+" differs from what runs", nil, "%s takes over its processes, and then:\n%s", pl.subject(), state.Indent(api.Printable(strings.Join(changes, "\n"))))
	}
	if risks != nil {
		pl.warn("A restart would not restore all of "+pl.Name, nil, "The takeover leaves these as they are. A component of %s that is restarted later writes to its log, "+
			"reads nothing, and has only what is configured:\n%s", pl.Name, state.Indent(api.Printable(strings.Join(risks, "\n"))))
	}
}

// disturbances lists what the way from found to next does to a component.
func disturbances(name string, s api.Sighting, found, next *state.Version, planned map[string]string) []string {
	was, is := found.Spec.Components[name], next.Spec.Component(name)
	revision, known := planned[name]
	switch {
	case next.Placement[name] == "":
		return []string{"would be ended, as the configuration does not have it"}
	case !next.Spec.IsStarted() && (!was.SpeaksCORBA() || s.Member.Started && found.Starts(name)):
		return []string{"would be stopped, as started is false"}
	case !known:
		return []string{"may restart, as some of its settings are not known until apply"}
	case revision != found.Revisions[name]:
		return []string{"would restart, for a change of " + differences(name, found, next)}
	case !was.SpeaksCORBA():
		return nil
	}
	var changes []string
	if is.SpeaksCORBA() && next.Starts(name) && !s.Member.Started {
		changes = append(changes, "would be started")
	}
	for _, p := range next.Properties(name) {
		if live := s.Member.Values[p.ID]; live != nil && is.Program.Watched[p.ID].Path != nil && property.Strayed(p, live, is.Program.Watched[p.ID]) {
			changes = append(changes, "would be given the configured "+is.Program.Watched[p.ID].Path.String())
		}
	}
	return changes
}

// differences names what makes a component restart between two versions.
func differences(name string, found, next *state.Version) string {
	aspects := func(v *state.Version) map[string]any {
		all := model.RestartingAttributes(v.Spec.Components[name])
		all["resources"], all["files"], all["connections"] = v.Holdings[name], v.Bundle(name), v.Spec.PortVariables()[name]
		all["properties"] = []any{v.Spec.PropertyVariables(name), model.Process{Launch: v.Launch(name)}.RestartsOn()}
		return all
	}
	was, differing := aspects(found), map[string]bool{}
	for aspect, is := range aspects(next) {
		if !state.SameJSON(was[aspect], is) {
			differing[aspect] = true
		}
	}
	if len(differing) == 0 {
		return "another component in its ComponentHost"
	}
	return state.JoinKeys(differing)
}

// risksOfMember lists what a REDHAWK component has now that v would not give it.
func risksOfMember(v *state.Version, name string, s api.Sighting) []string {
	c := v.Spec.Components[name]
	if s.Member == nil || !c.SpeaksCORBA() {
		return nil
	}
	var risks []string
	for port, ids := range api.Sorted(s.Member.Connections) {
		links := slices.DeleteFunc(slices.Clone(v.Spec.Assembly.Links), func(l api.Link) bool { return l.Uses != api.End{Component: name, Port: port} })
		// Some unknown ids may be the SAD's own connections, since REDHAWK makes up the ids that a SAD leaves out.
		if len(ids) > len(links) {
			ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.ContainsFunc(links, func(l api.Link) bool { return l.ID == id }) })
			risks = append(risks, fmt.Sprintf("has a connection on port %s that is neither in the SAD nor in connections: %s", port, strings.Join(ids, " or ")))
		}
	}
	if s.Member.Started && c.StartOrder == nil {
		risks = append(risks, "is started, but has no start_order")
	}
	if s.Setup.Affinity != nil && c.Affinity == nil {
		risks = append(risks, "is bound to CPUs "+s.Setup.Affinity.Value+", but has no affinity")
	}
	if s.Setup.RTPrio != nil && c.RTPrio == nil {
		risks = append(risks, fmt.Sprintf("may take real-time priority %d, but has no rtprio", *s.Setup.RTPrio))
	}
	if s.Setup.Memlock != nil && c.Memlock == nil {
		risks = append(risks, fmt.Sprintf("has a memlock of %d, but none is configured", *s.Setup.Memlock))
	}
	return risks
}

func needsNode(node string) string {
	return "Node " + node + " needs an rh_node before its processes can be taken over. If this configuration has one, make the waveform depend on it."
}
