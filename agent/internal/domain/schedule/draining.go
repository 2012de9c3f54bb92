package schedule

import (
	"maps"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// A node's plan warns of the workloads that a drain would leave on it. Terraform plans the node before those workloads,
// so it is not yet known which of them are in the same configuration and will be moved. The scheduler therefore
// remembers which workloads earlier plans had together with each node. That is not stored, and is learnt anew after a
// restart of the domain.

// notePlannedTogether remembers which of a workload's nodes its run has planned before it.
func (pl *planner) notePlannedTogether() {
	if pl.applying() {
		return // An apply asks only about what changes.
	}
	key := pl.workload.Key()
	if pl.sch.plannedWith[key] == nil {
		pl.sch.plannedWith[key] = map[string]bool{}
	}
	for _, at := range []api.Placement{pl.workload.Homes, pl.memo.Placement} {
		for _, node := range at {
			if pl.sch.run(pl.Run).nodes[node] {
				pl.sch.plannedWith[key][node] = true
			}
		}
	}
}

// ForgetPlannedTogether drops the workloads that neither exist nor are planned.
func (sch *Scheduler) ForgetPlannedTogether() {
	sch.RefreshAllocations()
	maps.DeleteFunc(sch.plannedWith, func(key string, _ map[string]bool) bool {
		return sch.Held.ByKey[key] == nil && sch.MemosByName[key] == nil
	})
}

// warnOfTenants lists what stays on a node that is to be left, because another configuration
// holds it. What this one holds is moved by the same plan, or draws a warning of its own.
func (sch *Scheduler) warnOfTenants(request api.PreviewRequest) []api.Warning {
	if !api.Value(request.Node.Drain, false) && !api.Value(request.Node.Fenced, false) {
		return nil
	}
	s := sch.NodeInfo(request.Name)
	var lines []string
	for key, allocations := range api.Sorted(maps.Collect(sch.ViewOfRun(request.Run).on(request.Name))) {
		// A workload that has not been planned since the restart is listed only once the drain or fence has been applied.
		nodes, seen := sch.plannedWith[key]
		if nodes[request.Name] || !seen && !s.Draining() && !s.Fenced() {
			continue
		}
		if allocations[0].Waveform != nil {
			key += ": " + partsOn(allocations[0].Placement, request.Name)
		}
		lines = append(lines, key)
	}
	if lines == nil {
		return nil
	}
	return []api.Warning{state.Warning(notEmpty(request.Name), nil,
		"These are still on it. Only an apply of their own configuration moves them:\n%s", state.Indent(strings.Join(lines, "\n")))}
}

// warnOfStaying tells of the parts of a waveform that its plan leaves on a node which is to be left.
func (pl *planner) warnOfStaying() {
	for _, node := range slices.Compact(slices.Sorted(maps.Values(pl.memo.Placement))) {
		if s := pl.view.NodeInfo(node); s.Draining() || s.Fenced() {
			pl.warn(notEmpty(node), nil, "It holds %s %s: %s. This plan leaves %s there.", pl.kind(), pl.Name, partsOn(pl.workload.Homes, node), partsOn(pl.memo.Placement, node))
		}
	}
}

func notEmpty(node string) string { return "Node " + node + " is not empty yet" }

func partsOn(at api.Placement, node string) string {
	parts := maps.Clone(at)
	maps.DeleteFunc(parts, func(_, where string) bool { return where != node })
	return state.JoinKeys(parts)
}
