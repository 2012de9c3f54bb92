package schedule

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// isolationWarning tells what components can still do on those nodes, in one line for all that lack the same.
// It leaves out a node with allow_exposed_secrets, whose user knows.
func (v *View) isolationWarning(nodes ...string) []api.Warning {
	nodesByGaps := map[string][]string{}
	slices.Sort(nodes)
	for _, name := range slices.Compact(nodes) {
		s := v.NodeInfo(name)
		if s == nil || s.Agent == nil || api.Value(s.Spec().AllowExposedSecrets, false) {
			continue
		}
		if gaps := api.DescribeIsolationGaps(s.Agent.Facts.MissingIsolation()); gaps != "" {
			nodesByGaps[gaps] = append(nodesByGaps[gaps], name)
		}
	}
	var lines []string
	for gaps, names := range api.Sorted(nodesByGaps) {
		lines = append(lines, fmt.Sprintf("On %s, %s.", placement.Abridge(names), gaps))
	}
	if lines == nil {
		return nil
	}
	return []api.Warning{state.Warning("Isolation is incomplete", nil,
		"%s\nNo secret goes to such a node unless its rh_node sets allow_exposed_secrets = true, which also ends this warning.", strings.Join(lines, "\n"))}
}
