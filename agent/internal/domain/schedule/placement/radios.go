package placement

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-rh/agent/internal/domain/schedule/tuner"
	"terraform-provider-rh/internal/api"
)

// radios is what the solver keeps for the members that ask for tuners or devices.
type radios struct {
	*tuner.Matcher
	// members has the unit and the member of each requester, and requesterOf is its inverse.
	members     [][2]int
	requesterOf map[[2]int]int
	// started is set once the matcher has a say in which nodes admit an item.
	started bool
	// kept is set if members were tied to the tuners that they hold. With mayChange none is, until all are placed.
	kept, mayChange bool
	// preferences is memory for bestForTuners.
	preferences []preference
}

const (
	// tunerStepCost is how many steps of the search take as long as one of the matcher.
	tunerStepCost = 5
	// tunerBudgetShare gives the matcher's own backtracking its part of the short budget.
	tunerBudgetShare = 20
)

// AsksForRadios reports whether any member needs a tuner or a device.
func (p Problem) AsksForRadios() bool {
	return slices.ContainsFunc(p.Units, func(u Unit) bool {
		return slices.ContainsFunc(u.Members, func(m Member) bool { return len(m.Tuners) > 0 })
	})
}

func (s *solver) newRadios(p Problem) *radios {
	r := &radios{requesterOf: map[[2]int]int{}}
	var requesters []tuner.Requester
	for u, unit := range p.Units {
		_, optional := slices.BinarySearch(p.Optional, u)
		for i, m := range unit.Members {
			if len(m.Tuners) == 0 {
				continue
			}
			waveform, _ := api.SplitQualified(m.Key)
			r.requesterOf[[2]int{u, i}], r.members = len(requesters), append(r.members, [2]int{u, i})
			requesters = append(requesters, tuner.Requester{
				Name: waveform + "/" + m.Name, Requests: m.Tuners, Had: m.HadTuners, Fixed: m.Fixed && unit.Pin != "", Chosen: m.ChosenTuners, Optional: optional,
			})
		}
	}
	nodes := make([]tuner.Node, len(s.nodes))
	for n, node := range s.nodes {
		nodes[n] = tuner.Node{Name: node.Name, Reachable: node.corba}
	}
	r.Matcher = tuner.New(p.Radios, nodes, requesters, s.budget.short/tunerBudgetShare)
	return r
}

func (k *kind) needsTuners() bool { return k.constraints != nil && len(k.constraints.requesters) > 0 }

// matchTuners brings the radios into play for items that could each be placed without them.
func (s *solver) matchTuners(items []*item) *Refusal {
	r := s.occupancy.radios
	if refused := s.startMatching(items); refused != nil {
		return s.explain(refused)
	}
	r.kept = !r.mayChange && r.Keep()
	for _, it := range items {
		if it.needsTuners() && !s.findFewestMoves(it) {
			return s.explain(it)
		}
	}
	return nil
}

// startMatching tells the matcher where each item could go, and has it find a first
// assignment. It returns an item for which there is none, or nil.
func (s *solver) startMatching(items []*item) (refused *item) {
	r, itemOf := s.occupancy.radios, map[int]*item{}
	useful := s.allNodes()
	if !r.CrossesNodes() {
		useful = slices.DeleteFunc(useful, func(n int) bool { return !r.HasRadios(n) })
	}
	var nodes []int
	for _, it := range items {
		if !it.needsTuners() {
			continue
		}
		nodes = nodes[:0]
		for _, n := range useful {
			if _, ok := s.offer(it, n); ok {
				nodes = append(nodes, n)
			}
		}
		for _, requester := range it.constraints.requesters {
			r.Offer(requester, nodes)
			itemOf[requester] = it
		}
		it.tunerChoices = r.Choices(it.constraints.requesters[0])
	}
	r.started = true
	if unmet := r.Start(); len(unmet) > 0 {
		return itemOf[unmet[0]]
	}
	return nil
}

// spent is the matcher's work since it was last asked for. r may be nil.
func (r *radios) spent() int {
	if r == nil {
		return 0
	}
	return r.Spent() * tunerStepCost
}

// bestForTuners returns the best node for an item that needs tuners. It asks the matcher about
// the nodes in the order of preference, since that takes much longer than ranking them.
func (s *solver) bestForTuners(it *item) option {
	r := s.occupancy.radios
	left := r.preferences[:0]
	for n := range s.capacities {
		if h := &s.capacities[n]; h.open && h.left.Covers(&it.least) && it.match.suits(n, h.class) {
			left = append(left, s.preference(it, n, it.movers))
		}
	}
	r.preferences = left
	for len(left) > 0 {
		best := 0
		for i := range left {
			if left[i].tunerCost <= left[best].tunerCost && left[i].beats(left[best]) {
				best = i
			}
		}
		if o, ok := s.offer(it, left[best].node); ok {
			return o
		}
		left[best] = left[len(left)-1]
		left = left[:len(left)-1]
	}
	return option{}
}

// withTuners adds to a solution what each member gets of the radios.
func (s *solver) withTuners(solution Solution, items []*item) (Solution, *Refusal) {
	r := s.occupancy.radios
	grants, unmet := r.Grants()
	if grants == nil {
		blamed := slices.IndexFunc(items, func(it *item) bool { return it.needsTuners() && slices.Contains(it.constraints.requesters, unmet) })
		return Solution{}, s.explainTuners(items[blamed])
	}
	solution.Tuners = make([][][]api.TunerGrant, len(s.units))
	for u := range s.units {
		solution.Tuners[u] = make([][]api.TunerGrant, len(s.units[u].Members))
	}
	for requester, at := range r.members {
		solution.Tuners[at[0]][at[1]] = grants[requester]
	}
	return solution, nil
}

// explainTuners tells why an item gets no tuner, radio by radio.
func (s *solver) explainTuners(it *item) *Refusal {
	r := s.occupancy.radios
	r.started = false
	defer func() { r.started = true }()
	refusal := &Refusal{Cause: CauseTuner}
	var nodeNeeds []string
	explained := r.Explain(it.constraints.requesters, func(node string) string {
		n, unit := s.find(node), &s.units[it.units[0]]
		switch {
		case unit.Pin != "" && unit.Pin != node:
			return "and not on " + unit.Pin
		case n == nowhere || !it.owner.mayUse(n):
			return "which is not among the waveform's nodes"
		}
		if _, ok := s.offer(it, n); ok {
			return ""
		}
		rejected := s.reject(it, n)
		if rejected.Cause == CauseResources || rejected.Cause == causeNoProvider {
			s.describeResourceRejection(&rejected, it)
		}
		if rejected.need != "" {
			nodeNeeds = including(nodeNeeds, rejected.need)
		}
		if rejected.isShortage() {
			refusal.Shortages = including(refusal.Shortages, Shortage{node, rejected.Cause})
		}
		return "which " + cmp.Or(rejected.offer, "it may not use")
	})
	at := r.members[explained.Requester]
	refusal.Unit, refusal.Index, refusal.Member = s.units[at[0]], at[0], s.units[at[0]].Members[at[1]].Name
	refusal.Request, refusal.OutOfBudget = explained.Request, s.occupancy.gaveUp()
	label := refusal.Member
	if explained.Request.OfAssembly {
		label = refusal.Unit.Owner.Name
	}
	refusal.Reason = label + " needs " + strings.Join(append(explained.Needs, nodeNeeds...), " and ") + "; " + strings.Join(explained.Offers, "; ")
	return refusal
}

// compareTunerChoices puts the items that need tuners before all others, and of those the ones that the fewest suit.
func compareTunerChoices(a, b *item) int {
	switch {
	case a.needsTuners() == b.needsTuners():
		return a.tunerChoices - b.tunerChoices
	case a.needsTuners():
		return -1
	}
	return 1
}
