package schedule

import (
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// checkAgents refuses a waveform with an attribute that the agent of one of its nodes would ignore. It is no
// constraint on placement, since adding a health check must not move a component.
func (pl *planner) checkAgents(next *state.Version) error {
	for part, node := range api.Sorted(next.Placement) {
		s := pl.view.NodeInfo(node)
		path := s.Facts().Unsupported(next.Spec, api.ComponentName(part))
		if s.Agent == nil || path == nil {
			continue
		}
		refusal := api.Errorf(api.CodeInvalid, "%s is placed on %s, whose agent is too old for %s and would ignore it. "+
			"Upgrade that agent, which restarts no component, or leave %[2]s out of nodes.", part, node, path[len(path)-1]).At(path...)
		if !pl.hasSameConfiguration() {
			return refusal
		}
		if !pl.applying() {
			pl.warn("The agent of "+node+" is too old for "+string(pl.kind())+" "+pl.Name, path, "%s", refusal.Message)
		}
		return nil
	}
	return nil
}
