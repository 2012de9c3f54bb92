package placement

import (
	"slices"

	"terraform-provider-rh/agent/internal/gpp"
)

// kind is what an item needs and costs on a node where it does not run now. Replicas share one.
type kind struct {
	owner *owner
	match *match
	// costs has the charge by class of node, or one for all. least is the lowest.
	costs []gpp.Amount
	least gpp.Amount
	// constraints is nil for most, which care only for capacity.
	constraints *constraints
	ranking     ranking
	// places is how many nodes could take one alone, up to 2, once counted is set.
	places  int
	counted bool
	// tunerChoices is lower for the items that fewer tuners suit. Each item that needs any has a kind of its own.
	tunerChoices int
}

func (k *kind) cost(class int32) *gpp.Amount {
	if len(k.costs) == 1 {
		return &k.costs[0]
	}
	return &k.costs[class]
}

// replicates reports whether u differs from other only in name and whereabouts.
func (u *Unit) replicates(other *Unit) bool {
	if u.Owner != other.Owner || u.Floor != other.Floor || u.Reservation != "" || other.Reservation != "" || len(u.Members) != len(other.Members) {
		return false
	}
	for i := range u.Members {
		if a, b := &u.Members[i], &other.Members[i]; a.Needs != b.Needs || a.holds() || b.holds() || len(a.Tuners) > 0 {
			return false
		}
	}
	return sameEntries(u.Requires, other.Requires)
}

func (s *solver) newKind(units []int) *kind {
	u := &s.units[units[0]]
	k := &s.kinds[units[0]]
	*k = kind{}
	k.owner, k.constraints = s.ownerOf(u), s.constraintsOf(units)
	k.match = s.matchOf(u, k.owner)
	if len(s.classes) > 1 && u.costDependsOnClass() {
		k.costs = make([]gpp.Amount, len(s.classes))
	} else {
		k.costs = s.costs[units[0]:][:min(1, len(s.classes))]
	}
	for c := range k.costs {
		if len(k.costs) == 1 || k.match.classes[c] {
			u.setCost(&k.costs[c], s.classes[c].sample)
		}
	}
	s.finish(k, units)
	return k
}

func (u *Unit) costDependsOnClass() bool {
	return slices.ContainsFunc(u.Members, func(m Member) bool { return m.Demand.Floor == nil || len(m.Implementations) > 0 })
}

// setCost sets cost to what u is charged on a node where it has not been measured.
func (u *Unit) setCost(cost *gpp.Amount, node *Node) {
	if len(u.Members) != 1 || u.Floor != nil || u.Reservation != "" {
		*cost = u.charge(node, false).Total()
		return
	}
	// Most units are a component on its own, which needs no ledger.
	var demand gpp.Component
	u.Members[0].setDemand(&demand, node, false)
	*cost = gpp.Amount{}
	demand.AddCharge(cost, node.GPP.Forecast)
}

// joinKinds returns the kind of several items on one node.
func (s *solver) joinKinds(items []*item, units []int) *kind {
	k := &kind{owner: items[0].owner, constraints: s.constraintsOf(units), costs: make([]gpp.Amount, len(s.classes))}
	var matches []*match
	for _, it := range items {
		matches = including(matches, it.match)
		for c := range k.costs {
			k.costs[c].Add(it.cost(int32(c)))
		}
	}
	k.match = s.intersect(matches)
	s.finish(k, units)
	return k
}

func (s *solver) finish(k *kind, units []int) {
	first := true
	for c, suits := range k.match.classes {
		if cost := k.cost(int32(c)); suits && first {
			k.least, first = *cost, false
		} else if suits {
			k.least.Lower(cost)
		}
	}
	k.ranking = s.rankingOf(k, units)
}

// sameAs reports whether two kinds can trade places on any nodes.
func (k *kind) sameAs(other *kind) bool {
	if k == other {
		return true
	}
	sameNodes := k.match == other.match || slices.Equal(k.match.classes, other.match.classes) && slices.Equal(k.match.nodes, other.match.nodes)
	return sameNodes && slices.Equal(k.costs, other.costs) && k.constraints.equal(other.constraints)
}
