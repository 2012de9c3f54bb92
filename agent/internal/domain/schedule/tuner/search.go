package tuner

import "slices"

// Which requests make up a claim is a choice for a listener, and for a process with several
// requests. The search makes these choices. Where there are none, it is one augment for each request.

// rearrange finds slots for some requests, and changes nothing if it cannot. It begins with the
// claims of the others as they are, and then draws in those that were in the way and have a choice.
func (m *Matcher) rearrange(requests []*request) bool {
	before := len(m.trail)
	for {
		m.round++
		m.blockers = m.blockers[:0]
		requests = m.withdraw(requests)
		if m.hasEnoughFor(requests) && m.assign(inOrderOfSearch(requests)) {
			return true
		}
		m.undo(before)
		if len(m.blockers) == 0 || !m.spend(len(requests)+len(m.blockers)) {
			return false
		}
		requests = append(requests, m.blockers...)
	}
}

// withdraw takes requests out of their claims. It returns them with all whose choices depend
// on theirs: their listeners, and the other requests of a process that may combine them.
func (m *Matcher) withdraw(requests []*request) (all []*request) {
	include := func(more ...*request) {
		for _, r := range more {
			if r.inSearch != m.round {
				r.inSearch, all = m.round, append(all, r)
			}
		}
	}
	include(requests...)
	for i := 0; i < len(all); i++ {
		r := all[i]
		if r.controls && r.of.combines {
			include(slices.DeleteFunc(slices.Clone(r.of.requests), func(other *request) bool { return !other.controls })...)
		}
		switch {
		case r.slot == none:
		case r.controls:
			include(m.taken[r.slot]...)
			m.put(r.slot, nil)
		default:
			m.put(r.slot, slices.DeleteFunc(slices.Clone(m.taken[r.slot]), func(other *request) bool { return other == r }))
		}
	}
	return all
}

// inOrderOfSearch puts first the requests that have no choice, so that a shortage among
// those is found before any choice is made. Listeners come after all controllers.
func inOrderOfSearch(requests []*request) []*request {
	if len(requests) == 1 {
		return requests
	}
	phase := func(r *request) int {
		switch {
		case !r.controls:
			return 2
		case r.of.combines && r != r.of.requests[0]:
			return 1
		}
		return 0
	}
	return slices.SortedStableFunc(slices.Values(requests), func(a, b *request) int { return phase(a) - phase(b) })
}

// assign meets the requests one after another, and backtracks.
func (m *Matcher) assign(requests []*request) bool {
	if len(requests) == 0 {
		return true
	}
	r, before := requests[0], len(m.trail)
	if r.isMet() {
		return m.assign(requests[1:])
	}
	wasSeated := false
	for _, partners := range m.claimsToJoin(r) {
		// Only a second choice costs budget, so a dead end that no choice led to is free.
		if wasSeated && !m.spend(len(m.steps)+backtrackCost) {
			return false
		}
		if partners != nil {
			m.put(partners[0].slot, nil)
		}
		seated := m.augment(append(slices.Clip(partners), r), len(m.slots))
		if seated && m.assign(requests[1:]) {
			return true
		}
		if !seated {
			m.noteBlockers()
		}
		m.undo(before)
		wasSeated = seated
	}
	return false
}

// backtrackCost is what taking back a choice costs of the budget, beside the claims that the dead end looked at.
const backtrackCost = 8

// claimsToJoin lists a request's choices, in which nil is a claim of its own. A process uses as few radios as it can.
func (m *Matcher) claimsToJoin(r *request) (claims []claim) {
	switch {
	case r.listens:
		// Those that are within its reach already come first, as they need not move.
		var others []claim
		for slot, c := range m.taken {
			i := slices.IndexFunc(c, func(other *request) bool { return other.controls && r.canJoin(other) })
			switch {
			case i < 0:
			case r.allowed.has(slot):
				claims = append(claims, c)
			case r.allowed.firstShared(c[i].allowed) != none:
				others = append(others, c)
			}
		}
		return append(claims, others...)
	case !r.controls:
		return nil
	case r.of.combines:
		for _, other := range r.of.requests {
			if other.controls && other.slot != none && m.taken[other.slot][0] == other {
				claims = append(claims, m.taken[other.slot])
			}
		}
	}
	return append(claims, nil)
}

// noteBlockers remembers, after a failed augment, the requests outside the search whose choices may be to blame.
func (m *Matcher) noteBlockers() {
	for _, s := range m.steps {
		for _, r := range s.claim {
			if r.inSearch != m.round && r.inTheWay != m.round && r.hasChoice() {
				r.inTheWay, m.blockers = m.round, append(m.blockers, r)
			}
		}
	}
}

// hasEnoughFor is false if there are too few tuners or too few radios for the controllers among some
// requests. The search would find that only after trying every way to combine them.
func (m *Matcher) hasEnoughFor(requests []*request) bool {
	if len(requests) == 1 {
		return true
	}
	usable, controllers := newBitset(len(m.slots)), map[*requester]int{}
	for _, r := range requests {
		if r.controls {
			usable.addAll(r.allowed)
			controllers[r.of]++
		}
	}
	tuners, mostInOne := 0, 1
	for slot := range usable.all() {
		tuners, mostInOne = tuners+len(m.slots[slot].tuners), max(mostInOne, len(m.slots[slot].tuners))
	}
	slots := usable.count()
	for _, count := range controllers {
		tuners, slots = tuners-count, slots-(count+mostInOne-1)/mostInOne
	}
	return tuners >= 0 && slots >= 0
}

// spend takes from the budget, and reports whether the search may go on.
func (m *Matcher) spend(cost int) bool {
	if m.hopeless {
		return false
	}
	m.budget, m.work = m.budget-cost, m.work+cost
	m.gaveUp = m.gaveUp || m.budget < 0
	return m.budget >= 0
}
