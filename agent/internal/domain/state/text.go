package state

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/internal/api"
)

// FenceAdvice tells users what they can do about a node that is down.
func FenceAdvice(node string) string {
	return fmt.Sprintf("%s may only be cut off. Bring it back, or make sure that it is off and set fenced = true on its rh_node. If it is gone for good, run rh-agent forget.", node)
}

// Indent indents each line, which keeps Terraform from wrapping it.
func Indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }

// Warning formats a warning about the attribute at path.
func Warning(summary string, path api.Path, format string, args ...any) api.Warning {
	return api.Warning{Summary: summary, Problem: api.Problem{Path: path, Message: fmt.Sprintf(format, args...)}}
}

// NodesOf lists the nodes of a placement for users.
func NodesOf(at api.Placement) string {
	return placement.Abridge(slices.Compact(slices.Sorted(maps.Values(at))))
}

// JoinKeys lists the keys of a map for users, and abridges a long list.
func JoinKeys[V any](m map[string]V) string { return placement.Abridge(slices.Sorted(maps.Keys(m))) }
