package schedule

import (
	"fmt"
	"strings"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// staysUnconnected names the waveform, as Terraform shows only one of the warnings that have the same summary.
func staysUnconnected(waveform string) string {
	return "A connection of " + waveform + " stays unconnected"
}

// linkChanges is what a plan does to the connections between one waveform and others, with a line for each.
type linkChanges struct {
	// remade are made again by the domain. The other waveforms must be applied for those that are
	// outdated, and those that are lost have no port any more.
	remade, outdated, lost []string
}

// warnOfLinks tells what becomes of the connections to and from other waveforms. planned has the revisions that are known.
func (pl *planner) warnOfLinks(next *state.Version, planned map[string]string) {
	w := pl.sch.Waveforms.Rows[pl.Name]
	if w == nil || w.Current == nil || pl.Prior.ID == "" && !pl.Managed {
		return
	}
	replaced := pl.Prior.ID == ""
	restarts := func(part string) bool { return replaced || planned[part] != w.Current.Revisions[part] }
	var changes linkChanges
	for _, l := range next.Spec.Links() {
		own, other, crosses := state.Crossing(l)
		if !crosses {
			continue
		}
		node := next.Placement[own.Component]
		switch peerNode, err := pl.view.nodeOfExternal(other); {
		case err != nil:
			pl.warn(staysUnconnected(pl.Name), api.Path{"connections"}, "Connection %s of %s %s stays unconnected, as %s does not exist.", l.Key, pl.kind(), pl.Name, other.Label())
		case !pl.view.nodesReach(node, peerNode):
			pl.warn(staysUnconnected(pl.Name), api.Path{"connections"}, "Connection %s of %s stays unconnected: %s stays on %s, and %s is on %s. "+
				"Let %[3]s run on %[6]s, or give both nodes a corba_address.", l.Key, string(pl.kind())+" "+pl.Name, own.Component, node, other.Label(), peerNode)
		case w.Current.Placement[own.Component] != "" && restarts(own.Component):
			changes.remade = append(changes.remade, describeLink(pl.Name, l.Key, other.Label()))
		}
	}
	pl.view.addInboundChanges(&changes, w.Current, next, replaced, restarts)
	pl.warnings = append(pl.warnings, changes.warnings(pl.Name)...)
}

// addInboundChanges adds the connections that other waveforms have to one which goes from current to next.
// One that is replaced may get other ports than next has.
func (v *View) addInboundChanges(changes *linkChanges, current, next *state.Version, replaced bool, restarts func(part string) bool) {
	name := current.Spec.Name
	for _, l := range v.linksTo(name) {
		was, is := externalComponent(current.Spec, l.port), externalComponent(next.Spec, l.port)
		switch line := describeLink(l.from.Name(), l.key, name+"/"+l.port); {
		case was == "" || was == is && !restarts(is):
		case is == "":
			changes.lost = append(changes.lost, line)
		case v.reaches(l, next.Spec, next.Placement):
			changes.remade = append(changes.remade, line)
		default:
			changes.outdated = append(changes.outdated, fmt.Sprintf("%s: %s has to move from %s to within reach of %s", line, l.component, l.from.Placement[l.component], next.Placement[is]))
		}
	}
	for _, alloc := range v.neighbours(name) {
		for key, c := range api.Sorted(alloc.Waveform.Connections) {
			end, _ := c.Peer()
			_, dialer := c.Ends()
			peer, err := state.PeerIn(next.Spec, c)
			switch line := describeLink(alloc.Name(), key, end.Label()); {
			case end.Waveform != name || current.Spec.CheckAccepts(c) != nil:
			case err != nil:
				changes.lost = append(changes.lost, line)
			case !next.Listeners[end.Port].SameAddress(current.Listeners[end.Port]) || replaced && next.Listeners[end.Port].FixedFor == "":
				changes.outdated = append(changes.outdated, fmt.Sprintf("%s: %s has to restart with the new address on %s", line, dialer, next.Placement[peer.Part]))
			case restarts(peer.Part):
				changes.remade = append(changes.remade, fmt.Sprintf("%s: the address stays, and %s has to dial it again", line, dialer))
			}
		}
	}
}

// warnOfDestroyedPorts tells of the connections that other waveforms have to one that is destroyed.
func (sch *Scheduler) warnOfDestroyedPorts(request api.PreviewRequest) []api.Warning {
	current := sch.recordedVersion(request.Proposal)
	if request.Kind != api.KindWaveform || current == nil || api.Value(request.Applying, false) {
		return nil
	}
	if current.Spec.Kind() == api.KindDevice {
		return sch.warnOfDestroyInUse(request)
	}
	var changes linkChanges
	if len(current.Spec.ExternalPorts)+len(api.Value(current.Spec.Assembly, api.Assembly{}).Ports) > 0 {
		sch.ViewOfRun(request.Run).addInboundChanges(&changes, current, &state.Version{}, true, func(string) bool { return true })
	}
	return changes.warnings(request.Name)
}

func describeLink(waveform, connection, port string) string {
	return fmt.Sprintf("connection %s of %s, with %s", connection, waveform, port)
}

func (c linkChanges) warnings(waveform string) (warnings []api.Warning) {
	add := func(lines []string, summary, text string) {
		if lines != nil {
			warnings = append(warnings, state.Warning(summary, nil, "%s\n%s", text, state.Indent(strings.Join(lines, "\n"))))
		}
	}
	add(c.remade, "Connections of "+waveform+" are broken and made again", "No data passes these while their end in "+waveform+" restarts:")
	add(c.outdated, "Other waveforms have to follow "+waveform, "These are broken, and made again by the apply of the waveform that has them. "+
		"If this plan shows no change to that waveform, they stay unconnected:")
	add(c.lost, "Other waveforms lose their connections to "+waveform, "These stay unconnected, unless this plan removes them too. The other waveforms run on:")
	return warnings
}
