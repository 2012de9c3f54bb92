package schedule

import (
	"slices"

	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/internal/api"
)

// An answer is the best only for the nodes that it was solved for. So a memo has a hash of them, and a
// later plan that sees other nodes or other settings solves again, even if the old answer still fits.
//
// Terraform plans and applies the destroy of a node in no fixed order with the waveforms. So the nodes
// that a memo's own plan destroys are listed apart, and count the same whether they are still there or gone.

// candidatesOf returns the nodes that a workload is limited to, or nil for all.
func candidatesOf(spec api.Spec) []string {
	if spec.Waveform != nil {
		return spec.Waveform.Nodes
	}
	return api.Value(spec.Reservation, api.ReservationSpec{}).Nodes
}

// hashNodes combines the hashes of the nodes and the radios that a workload may use. It does so by
// exclusive or, which lets one node be taken out again.
func (v *View) hashNodes(spec api.Spec, except []string) (sum uint64) {
	candidates, sum := candidatesOf(spec), v.hashRadios(spec)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(candidates))) {
		sum ^= v.NodeInfo(name).PlacementHash()
	}
	if candidates == nil {
		for _, s := range v.sch.AllNodes() {
			sum ^= s.PlacementHash()
		}
		for name, planned := range v.plan.nodeInfos {
			sum ^= v.sch.NodeInfo(name).PlacementHash() ^ planned.PlacementHash()
		}
	}
	for _, name := range except {
		sum ^= v.NodeInfo(name).PlacementHash()
	}
	return sum
}

func isCandidate(spec api.Spec, node string) bool {
	return candidatesOf(spec) == nil || slices.Contains(candidatesOf(spec), node)
}

// solvedFor describes the view's nodes for the memo of a workload.
func (v *View) solvedFor(spec api.Spec) state.SolvedFor {
	nodes := state.SolvedFor{NodesHash: v.hashNodes(spec, nil)}
	for name, s := range v.plan.nodeInfos {
		if !s.Admitted() && isCandidate(spec, name) {
			nodes.Destroyed = append(nodes.Destroyed, name)
		}
	}
	slices.Sort(nodes.Destroyed)
	return nodes
}

// hasSameNodes reports whether a memo was solved for the nodes that a run sees.
func (sch *Scheduler) hasSameNodes(m *state.Memo, run string) bool {
	// A run asks about a node only if it is in the configuration, and so stays.
	stays := func(node string) bool { return sch.run(run).nodes[node] }
	return !slices.ContainsFunc(m.Destroyed, stays) && sch.ViewOfRun(run).hashNodes(m.Spec, m.Destroyed) == m.NodesHash
}

// noteDestroyedNode takes a node out of the memos that a run has made so far. It comes before the
// memo of the destroy is stored, while the run still sees the node.
func (sch *Scheduler) noteDestroyedNode(run, node string) {
	hash := sch.ViewOfRun(run).NodeInfo(node).PlacementHash()
	for _, m := range sch.placedIn(run) {
		if isCandidate(m.Spec, node) && !slices.Contains(m.Destroyed, node) {
			m.SolvedFor = state.SolvedFor{NodesHash: m.NodesHash ^ hash, Destroyed: append(slices.Clip(m.Destroyed), node)}
			sch.Memos.Put(m.Key(), m)
		}
	}
}
