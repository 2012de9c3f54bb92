package domain

import (
	"maps"
	"strings"

	"terraform-provider-rh/internal/api"
)

// Terraform plans a node before the waveforms and reservations that depend on it. So the
// node's plan cannot see which of its tenants the same plan will move, and goes by which of
// them earlier plans have held together with it. That is not stored, and is learnt anew
// after a restart of the domain.

// notePlannedTogether remembers which of a claim's nodes its run has planned before it.
func (pl *planner) notePlannedTogether() {
	if pl.applying() {
		return // An apply asks only about what changes.
	}
	key := pl.claim.key()
	if pl.d.plannedWith[key] == nil {
		pl.d.plannedWith[key] = map[string]bool{}
	}
	for _, at := range []api.Placement{pl.claim.Homes, pl.memo.Placement} {
		for _, node := range at {
			if pl.d.run(pl.Run).nodes[node] {
				pl.d.plannedWith[key][node] = true
			}
		}
	}
}

// forgetPlannedTogether drops the claims that neither exist nor are planned.
func (d *Domain) forgetPlannedTogether() {
	d.book()
	maps.DeleteFunc(d.plannedWith, func(key string, _ map[string]bool) bool { return d.now.stakes[key] == nil && d.memosByName[key] == nil })
}

// warnOfTenants lists what stays on a node that is to be left, because another configuration
// holds it. What this one holds is moved by the same plan, or draws a warning of its own.
func (d *Domain) warnOfTenants(request api.PreviewRequest) []api.Warning {
	if !api.Value(request.Node.Drain, false) && !api.Value(request.Node.Fenced, false) {
		return nil
	}
	s := d.site(request.Name)
	var lines []string
	for key, stakes := range api.Sorted(maps.Collect(d.viewOfRun(request.Run).on(request.Name))) {
		// One that has not been planned since the restart is reported once it has outlasted an apply.
		nodes, seen := d.plannedWith[key]
		if nodes[request.Name] || !seen && !s.draining() && !s.fenced() {
			continue
		}
		if stakes[0].Waveform == nil {
			lines = append(lines, key)
		} else if parts := d.unfinishedParts(stakes[0], request.Name); len(parts) > 0 {
			lines = append(lines, key+": "+joinKeys(parts))
		}
	}
	if lines == nil {
		return nil
	}
	return []api.Warning{warning("Node "+request.Name+" is not empty yet", nil,
		"These are still on it, and each leaves with the next apply of its own configuration:\n%s", indent(strings.Join(lines, "\n")))}
}

// unfinishedParts leaves out the jobs that have finished, as those are never moved.
func (d *Domain) unfinishedParts(st *stake, node string) api.Placement {
	parts := maps.Clone(st.Placement)
	maps.DeleteFunc(parts, func(_, at string) bool { return at != node })
	if w := d.waveforms.rows[st.name()]; w != nil {
		for _, in := range w.instancesOn(node) {
			if in.Status.State == api.StateFinished {
				delete(parts, in.Component)
			}
		}
	}
	return parts
}
