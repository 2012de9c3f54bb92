package tuner

import "math/bits"

// claim is the requests that take one slot together: some controllers of one process on an rh_radio, or a
// controller and its listeners on a tuner of a device. A controller comes first. A claim is never changed.
//
// Giving each claim a slot of its own is a bipartite matching, which is kept up by augmenting paths.
type claim []*request

// change is an entry of the trail: what a slot had before.
type change struct {
	slot int
	was  claim
}

// put gives a slot to a claim, or with nil frees it, in a way that undo can take back.
func (m *Matcher) put(slot int, c claim) {
	m.trail = append(m.trail, change{slot, m.taken[slot]})
	m.set(slot, c)
}

func (m *Matcher) set(slot int, c claim) {
	for _, r := range m.taken[slot] {
		if r.slot == slot {
			r.slot = none
		}
	}
	for _, r := range c {
		r.slot = slot
	}
	m.taken[slot] = c
	m.free.remove(slot)
	if c == nil {
		m.free.add(slot)
	}
}

// undo goes back to when the trail had that length.
func (m *Matcher) undo(length int) {
	for i := len(m.trail) - 1; i >= length; i-- {
		m.set(m.trail[i].slot, m.trail[i].was)
	}
	m.trail = m.trail[:length]
}

// step is a claim that would have to give up its slot to the claim of an earlier step.
type step struct {
	claim         claim
	slot, earlier int
}

// augment finds a slot below limit for a claim that has none, and moves as few others as it can to make room. If it
// fails it changes nothing, and m.steps has the claims that are in the way.
func (m *Matcher) augment(c claim, limit int) bool {
	clear(m.visited)
	m.steps = append(m.steps[:0], step{c, none, none})
	slot := m.firstFree(c, limit)
	for i := 0; slot == none && i < len(m.steps); i++ {
		slot = m.explore(i, limit)
	}
	m.work += len(m.steps)
	if slot == none {
		return false
	}
	for i := len(m.steps) - 1; i != none; slot, i = m.steps[i].slot, m.steps[i].earlier {
		m.put(slot, m.steps[i].claim)
	}
	return true
}

// explore adds a step for each claim that the claim of a step could displace, until it
// meets one that could move to a free slot. It returns that slot, or none.
func (m *Matcher) explore(from, limit int) int {
	c := m.steps[from].claim
	for w := range m.free {
		for word := c.allowedOf(w, ^(m.free[w] | m.visited[w])); word != 0; word &= word - 1 {
			slot := w*64 + bits.TrailingZeros64(word)
			if slot >= limit || !m.hasTunersFor(slot, c) {
				continue
			}
			m.visited.add(slot)
			m.steps = append(m.steps, step{m.taken[slot], slot, from})
			if free := m.firstFree(m.taken[slot], limit); free != none {
				return free
			}
		}
	}
	return none
}

// firstFree returns the first free slot below limit that a claim can take, or none.
func (m *Matcher) firstFree(c claim, limit int) int {
	for w, word := range m.free {
		if word == 0 {
			continue
		}
		for word = c.allowedOf(w, word); word != 0; word &= word - 1 {
			if slot := w*64 + bits.TrailingZeros64(word); slot < limit && m.hasTunersFor(slot, c) {
				return slot
			}
		}
	}
	return none
}

// allowedOf returns those slots in word w of a bitset that all its requests are allowed.
func (c claim) allowedOf(w int, word uint64) uint64 {
	for _, r := range c {
		word &= r.allowed[w]
	}
	return word
}

// hasTunersFor reports whether a slot that suits each request of a claim has a tuner for each of its controllers.
func (m *Matcher) hasTunersFor(slot int, c claim) bool {
	s := &m.slots[slot]
	switch {
	case len(c) == 1:
		return true
	case s.radio.Device:
		return !c[1].controls
	}
	return len(c) <= len(s.tuners) && m.shareOut(s, c)
}

// shareOut gives each request of a claim on an rh_radio a tuner of its own, if it can.
// It leaves the user of each tuner in m.users.
func (m *Matcher) shareOut(s *slot, c claim) bool {
	m.users, m.tried = append(m.users[:0], make([]*request, len(s.tuners))...), append(m.tried[:0], make([]bool, len(s.tuners))...)
	m.work += len(c)
	for _, r := range c {
		clear(m.tried)
		if !m.findTuner(s, r) {
			return false
		}
	}
	return true
}

// findTuner is augment for the tuners of one radio.
func (m *Matcher) findTuner(s *slot, r *request) bool {
	suits := func(t *tuner) bool {
		return (r.onlyTuner == "" || r.onlyTuner == t.name) && t.shortfall(&r.need) == noShortfall
	}
	for t := range s.tuners {
		if m.users[t] == nil && suits(&s.tuners[t]) {
			m.users[t] = r
			return true
		}
	}
	for t := range s.tuners {
		if m.tried[t] || !suits(&s.tuners[t]) {
			continue
		}
		m.tried[t] = true
		if m.findTuner(s, m.users[t]) {
			m.users[t] = r
			return true
		}
	}
	return false
}
