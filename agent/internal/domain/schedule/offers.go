package schedule

import (
	"terraform-provider-rh/agent/internal/domain/schedule/placement"
	"terraform-provider-rh/agent/internal/domain/state"
)

// offersFor returns one for each of the sites, or nil if this view has no use for them.
func (v *View) offersFor(nodeInfos []*state.NodeInfo, wholeFleet bool) []state.Offer {
	if !wholeFleet || v.base != v.sch.Projected || v.ignoreLoad || v.allRun || len(v.without) > 0 || len(nodeInfos) != len(v.sch.Offers) {
		return nil
	}
	return v.sch.Offers
}

// offer keeps only that of a node on which nothing is going on.
func (v *View) offer(s *state.NodeInfo, node placement.Node) state.Offer {
	if sum, kept := v.base.Charges[s.Name]; !kept || sum.Changes != s.Session.Version || node.Closed != "" || node.Leaving != "" {
		return state.Offer{}
	}
	return state.Offer{Node: node, Until: s.Session.Heard.Add(v.sch.DownAfter)}
}
