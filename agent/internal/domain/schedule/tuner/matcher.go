package tuner

import (
	"slices"

	"terraform-provider-rh/internal/api"
)

// Matcher keeps one assignment of tuners to all requests while their requesters are being placed. A requester
// that has no node yet may have tuners on any node that could take it. So a node is refused to one requester
// not only if it has no tuner for it, but also if that would leave another without.
//
// Requesters and nodes are given by their indexes in the lists that New got.
type Matcher struct {
	slots      []slot
	sites      []*site
	requesters []*requester
	requests   []*request
	// Plain radios are rh_radios.
	hasPlainRadios, hasMultiTunerRadios bool

	// taken has the claim of each slot, and free those that could have one and have none.
	taken []claim
	free  bitset
	trail []change

	// round counts the rounds of the search, and blockers has those of the latest.
	round    int
	blockers []*request
	// budget is what the search has left of fullBudget. work counts the steps since Spent was called.
	budget, fullBudget, work int
	gaveUp, hopeless         bool
	// placedOnly is set by StopLookingAhead.
	placedOnly bool

	// The rest is memory that augment and shareOut use again.
	steps   []step
	visited bitset
	users   []*request
	tried   []bool
}

// New returns a matcher that has yet to Start. It only reads its arguments. The budget bounds the backtracking.
func New(radios []Radio, nodes []Node, requesters []Requester, budget int) *Matcher {
	m := &Matcher{slots: slotsOf(radios), budget: budget, fullBudget: budget}
	m.sites, m.taken = sitesOf(nodes, m.slots), make([]claim, len(m.slots))
	m.free, m.visited = newBitset(len(m.slots)), newBitset(len(m.slots))
	for i, s := range m.slots {
		if s.holder == nil && len(s.tuners) > 0 {
			m.free.add(i)
		}
		m.hasPlainRadios = m.hasPlainRadios || !s.radio.Device
		m.hasMultiTunerRadios = m.hasMultiTunerRadios || len(s.tuners) > 1
	}
	for i := range requesters {
		q := m.newRequester(&requesters[i])
		m.requesters, m.requests = append(m.requesters, q), append(m.requests, q.requests...)
	}
	m.findFollowed()
	return m
}

// StopLookingAhead has the matcher keep no tuners for the requesters that have no node yet. It must come before Start.
//
// Looking ahead spares the solver most dead ends. But to share out all radios of a tightly packed fleet can be too
// hard a search by itself. Without it, Admits searches only one node, and gets a budget of its own each time.
func (m *Matcher) StopLookingAhead() { m.placedOnly = true }

// HasListeners reports whether any request listens. Its controller needs a tuner even before that is placed, which rules out StopLookingAhead.
func (m *Matcher) HasListeners() bool {
	return slices.ContainsFunc(m.requests, func(r *request) bool { return r.listens })
}

// LooksAhead reports whether tuners are kept for the requesters that have no node yet.
func (m *Matcher) LooksAhead() bool { return !m.placedOnly }

// isLeftOut reports whether no tuners are kept for a requester. They always are for one that may use
// the devices of other nodes, since its own node says little about which it takes.
func (m *Matcher) isLeftOut(q *requester) bool {
	return m.placedOnly && q.node == none && !slices.ContainsFunc(q.requests, func(r *request) bool { return !r.collocated })
}

// Offer tells the matcher which nodes could take a requester, if it were alone and asked for no tuner.
func (m *Matcher) Offer(requester int, nodes []int) {
	q := m.requesters[requester]
	offered := m.union(nodes, q)
	for _, r := range q.requests {
		m.findPossible(r, offered.within(r))
	}
	// A node that has nothing for one of its requests is of no use to the others.
	if len(q.requests) > 1 {
		offered = m.union(slices.DeleteFunc(slices.Clone(nodes), func(n int) bool { return !q.mightUse(m.sites[n]) }), q)
	}
	for _, r := range q.requests {
		r.possible.setToBoth(r.possible, offered.within(r))
		copy(r.allowed, r.possible)
	}
	slices.SortStableFunc(q.requests, func(a, b *request) int { return a.choices() - b.choices() })
}

// union returns all that a requester could use from any of some nodes.
func (m *Matcher) union(nodes []int, q *requester) *site {
	all := &site{local: newBitset(len(m.slots)), reachable: newBitset(len(m.slots))}
	remote := slices.ContainsFunc(q.requests, func(r *request) bool { return !r.collocated })
	for _, n := range nodes {
		for _, slot := range m.sites[n].list {
			all.local.add(slot)
		}
		if remote {
			all.reachable.addAll(m.sites[n].reachable)
		}
	}
	return all
}

// mightUse reports whether a site has something for each of the requests.
func (q *requester) mightUse(at *site) bool {
	return !slices.ContainsFunc(q.requests, func(r *request) bool { return r.possible.firstShared(at.within(r)) == none })
}

// choices counts the slots that a controller could get. Any other request counts as having more.
func (r *request) choices() int {
	if r.controls {
		return r.possible.count()
	}
	return 64*len(r.possible) + 1
}

// Choices is lower for the requesters that are better placed first.
func (m *Matcher) Choices(requester int) int { return m.requesters[requester].requests[0].choices() }

// Start finds a first assignment, once each requester has had its Offer. It returns the requesters for
// which there is none. Those that hold tuners come first, so that it is the newcomers that are refused.
func (m *Matcher) Start() (refused []int) {
	order, keys := make([]int, len(m.requesters)), make([][2]int, len(m.requesters))
	for i, q := range m.requesters {
		order[i], keys[i] = i, [2]int{-min(len(q.Had), 1), m.Choices(i)}
	}
	slices.SortStableFunc(order, func(a, b int) int { return slices.Compare(keys[a][:], keys[b][:]) })
	// If there are too few tuners in all, what follows only has to find a requester to blame.
	m.hopeless = !m.hasOptional() && !m.hasEnoughFor(m.requests)
	refused = m.matchInOrder(order)
	// If the budget has run out, a fresh start with the refused one in front mostly does better than a longer search.
	for round := 0; round < restarts && refused != nil && m.gaveUp && !m.hasOptional(); round++ {
		m.undo(0)
		m.budget, m.gaveUp = m.fullBudget, false
		order = slices.Concat(refused, slices.DeleteFunc(order, func(i int) bool { return i == refused[0] }))
		refused = m.matchInOrder(order)
	}
	return refused
}

// restarts bounds how often Start begins again.
const restarts = 20

func (m *Matcher) matchInOrder(order []int) (refused []int) {
	for _, controls := range []bool{true, false} {
		for _, i := range order {
			q := m.requesters[i]
			requests := slices.DeleteFunc(slices.Clone(q.requests), func(r *request) bool { return r.controls != controls })
			if !q.Optional && !m.isLeftOut(q) && len(requests) > 0 && !m.rearrange(requests) {
				refused = append(refused, i)
				if !m.hasOptional() {
					return refused
				}
			}
		}
	}
	return refused
}

func (m *Matcher) hasOptional() bool {
	return slices.ContainsFunc(m.requesters, func(q *requester) bool { return q.Optional })
}

// Keep ties each request to the tuner that it holds now, unless that leaves another without. It reports whether it tied any.
func (m *Matcher) Keep() (tied bool) {
	for _, r := range m.requests {
		had := grantFor(r.of.Had, r.given)
		if had == nil || r.of.Fixed || r.onlyTuner != "" || !r.isMet() {
			continue
		}
		possible, allowed := r.possible, slices.Clone(r.allowed)
		r.possible, r.onlyTuner = m.slotOf(r, had)
		r.allowed.setToBoth(r.allowed, r.possible)
		if r.isMet() && !r.of.combines || m.rearrange([]*request{r}) {
			tied = true
		} else {
			r.possible, r.allowed, r.onlyTuner = possible, allowed, ""
		}
	}
	return tied
}

// questionShare gives each call of Admits its part of the budget, after StopLookingAhead.
const questionShare = 20

// Admits reports whether all requests can still be met if some requesters go to a node.
func (m *Matcher) Admits(requesters []int, node int) bool {
	m.trail = m.trail[:0]
	if m.placedOnly {
		m.budget = m.fullBudget / questionShare
	}
	ok := m.confine(requesters, node)
	// Any other new assignment is as good as the old one, and spares Enter the work.
	if m.requesters[requesters[0]].Optional {
		m.undo(0)
	}
	m.Leave(requesters)
	return ok
}

// Enter puts requesters on a node that admits them.
func (m *Matcher) Enter(requesters []int, node int) {
	// The solver also puts items back where they were without asking, so this must not lack the budget.
	left := m.budget
	m.budget = m.fullBudget
	m.confine(requesters, node)
	m.budget, m.trail = left, m.trail[:0]
}

// Leave takes requesters off their node. What they have stays valid, since they now have more choice.
func (m *Matcher) Leave(requesters []int) {
	for _, i := range requesters {
		m.requesters[i].node = none
		for _, r := range m.requesters[i].requests {
			copy(r.allowed, r.possible)
		}
		if m.isLeftOut(m.requesters[i]) {
			m.round++
			m.withdraw(m.requesters[i].requests)
		}
	}
}

func (m *Matcher) confine(requesters []int, node int) bool {
	var unmet []*request
	for _, i := range requesters {
		q := m.requesters[i]
		if !q.mightUse(m.sites[node]) {
			return false
		}
		q.node = node
		for _, r := range q.requests {
			r.allowed.setToBoth(r.possible, m.sites[node].within(r))
			if !r.isMet() {
				unmet = append(unmet, r)
			}
		}
	}
	return unmet == nil || m.rearrange(unmet)
}

// Cost estimates how versatile the radios are that some requesters would take on a node.
// It is highest if there seem to be none.
func (m *Matcher) Cost(requesters []int, node int) (cost int) {
	for _, i := range requesters {
		for _, r := range m.requesters[i].requests {
			if r.collocated {
				cost += m.costOf(r, m.sites[node])
			}
		}
	}
	return cost
}

func (m *Matcher) costOf(r *request, at *site) int {
	for _, slot := range at.list {
		if !r.possible.has(slot) {
			continue
		}
		c := m.taken[slot]
		if r.controls && (c == nil || c[0].of.node == none) {
			return m.slots[slot].rank
		}
		if !r.controls && (r.shared.has(slot) || c != nil && r.canJoin(c[0])) {
			return 0
		}
	}
	return len(m.slots) * api.MaxTuners
}

// Interchangeable reports whether two requesters could trade places in any assignment.
func (m *Matcher) Interchangeable(a, b int) bool {
	x, y := m.requesters[a], m.requesters[b]
	return slices.EqualFunc(x.requests, y.requests, func(r, other *request) bool {
		return r.need == other.need && r.allocationID == "" && r.follows == other.follows && r.onlyTuner == other.onlyTuner && slices.Equal(r.possible, other.possible)
	})
}

// HasRadios reports whether anything is offered on a node.
func (m *Matcher) HasRadios(node int) bool { return len(m.sites[node].list) > 0 }

// CrossesNodes reports whether a request may get a device on another node than its requester's.
func (m *Matcher) CrossesNodes() bool {
	return slices.ContainsFunc(m.requests, func(r *request) bool { return !r.collocated })
}

// GaveUp reports whether the budget ran out, so that something may have been refused that is possible.
func (m *Matcher) GaveUp() bool { return m.gaveUp }

// Spent returns the steps that were taken since it was last called.
func (m *Matcher) Spent() (work int) {
	work, m.work = m.work, 0
	return work
}
