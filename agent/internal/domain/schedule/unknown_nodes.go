package schedule

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// unknownNodesNamed bounds a message, and the search for the nearest names.
const unknownNodesNamed = 8

// knows reports whether a name is that of an agent, or of an rh_node that exists or is planned.
func (v *View) knows(name string) bool {
	s := v.NodeInfo(name)
	return s.Agent != nil || s.Node != nil
}

// describeUnknownNodes tells of the names that no node has, or returns "".
func (v *View) describeUnknownNodes(names []string) string {
	unknown := slices.DeleteFunc(slices.Clone(names), v.knows)
	if len(unknown) == 0 {
		return ""
	}
	var lines []string
	for _, name := range unknown[:min(len(unknown), unknownNodesNamed)] {
		lines = append(lines, fmt.Sprintf("No node is named %.80q.%s", name, v.suggestNode(name)))
	}
	if others := len(unknown) - len(lines); others > 0 {
		lines = append(lines, fmt.Sprintf("Nor has any node %d more of these names.", others))
	}
	return strings.Join(lines, "\n")
}

// suggestNode returns a sentence to append, with the nearest name that a node has, or "".
func (v *View) suggestNode(name string) string {
	known := slices.Sorted(maps.Keys(v.plan.nodeInfos))
	for _, s := range v.sch.AllNodes() {
		known = append(known, s.Name)
	}
	if nearest := api.Nearest(name, known); nearest != "" {
		return fmt.Sprintf(" Did you mean %q?", nearest)
	}
	return ""
}

// unknownNodeWarning is for the nodes of a waveform or a reservation.
func unknownNodeWarning(key, description string, path api.Path) api.Warning {
	// Of warnings with the same summary, Terraform shows only the first.
	return state.Warning("The "+key+" names a node that does not exist", path, "%s", description)
}

// namedNodes returns the names in the proposal's nodes that are known at plan.
func (pl *planner) namedNodes() []string {
	if pl.Unknown.Cover(api.Path{"nodes"}) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(candidatesOf(pl.Spec)), func(name string) bool { return name == "" })
}
