package domain

import (
	"time"

	"terraform-provider-rh/agent/internal/placement"
)

// offer is what a node has for new work, by the books ahead. Most nodes of a large fleet
// are as they were for the last plan, and their offers lie side by side in memory.
type offer struct {
	placement.Node
	// until is when the node will no longer count as connected, or zero if the offer is void.
	until time.Time
}

// unsettle is for when a node's load, or what is charged there, has changed.
func (d *Core) unsettle(node string) {
	d.link(node).changes++
	if s := d.sites[node]; s != nil && d.roster != nil {
		d.offers[s.rank].until = time.Time{}
	}
}

// offersFor returns one for each of the sites, or nil if this view has no use for them.
func (v *view) offersFor(sites []*site, wholeFleet bool) []offer {
	if !wholeFleet || v.books != v.d.ahead || v.calm || v.allRun || len(v.without) > 0 || len(sites) != len(v.d.offers) {
		return nil
	}
	return v.d.offers
}

// offer keeps only that of a node on which nothing is going on.
func (v *view) offer(s *site, node placement.Node) offer {
	if sum, kept := v.books.sums[s.name]; !kept || sum.changes != s.link.changes || node.Closed != "" || node.Leaving != "" {
		return offer{}
	}
	return offer{node, s.link.heard.Add(v.d.downAfter)}
}
