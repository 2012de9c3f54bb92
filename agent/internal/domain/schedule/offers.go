package schedule

import (
	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
)

// An offer is a node as the solver sees it, kept from one plan to the next. On 5,000 nodes a plan takes
// 0.5 ms of CPU time with these and 0.8 ms without; see BenchmarkPlanOnALargeFleet.

// offersFor returns the cached offers of the nodes, or nil if they do not apply to this view.
func (v *View) offersFor(nodeInfos []*state.NodeInfo, wholeFleet bool) []state.Offer {
	if !wholeFleet || v.base != v.sch.Projected || v.ignoreLoad || v.allRun || len(v.without) > 0 || len(nodeInfos) != len(v.sch.Offers) {
		return nil
	}
	return v.sch.Offers
}

// offer returns a node's offer to cache, or an invalid one if the node is closed, is being left or has no
// cached charge.
func (v *View) offer(s *state.NodeInfo, node placement.Node) state.Offer {
	if sum, kept := v.base.Charges[s.Name]; !kept || sum.Changes != s.Session.Version || node.Closed != "" || node.Leaving != "" {
		return state.Offer{}
	}
	return state.Offer{Node: node, Until: s.Session.Heard.Add(v.sch.DownAfter)}
}
