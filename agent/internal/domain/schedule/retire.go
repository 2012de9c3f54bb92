package schedule

import (
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// LastingUsers returns the users of what p destroys, except those that the same plan takes off it.
// Terraform destroys a dependency before it updates its former dependents.
func (sch *Scheduler) LastingUsers(p api.Proposal) []string {
	present := sch.UsersOf(p.Kind, p.Name)
	if len(present) == 0 {
		return nil
	}
	after := sch.ProjectedView()
	for _, m := range sch.newestFirst(maps.Keys(sch.MemosByName[state.ResourceKey(p.Kind, p.Name)])) {
		if m.Empty() && m.Prior.ID == p.Prior.ID {
			after.overlay(sch.planned(m.Run))
			break
		}
	}
	users := after.About(state.TopicUses(p.Kind, p.Name))
	if p.Kind == api.KindNode {
		users = after.on(p.Name)
	}
	lasting := maps.Collect(users)
	return slices.DeleteFunc(present, func(key string) bool { return lasting[key] == nil || lasting[key][0].Retired })
}
