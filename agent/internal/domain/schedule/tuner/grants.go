package tuner

import (
	"slices"

	"terraform-provider-rh/internal/api"
)

// Grants returns what each requester gets, once all are placed, in the order of its requests.
// If the search has given up on one, it returns that one instead.
func (m *Matcher) Grants() (grants [][]api.TunerGrant, unmet int) {
	m.budget = m.fullBudget
	m.Keep()
	m.narrow()
	m.chooseTuners()
	grants = make([][]api.TunerGrant, len(m.requesters))
	for i, q := range m.requesters {
		grants[i] = make([]api.TunerGrant, len(q.requests))
		for _, r := range q.requests {
			if !r.isMet() {
				return nil, i
			}
			grants[i][r.index] = m.grant(r)
		}
	}
	return grants, none
}

// narrow frees each slot, the most versatile first, whose claim can do with a lesser one.
func (m *Matcher) narrow() {
	for slot := len(m.slots) - 1; slot > 0; slot-- {
		if c := m.taken[slot]; c != nil && m.free.hasAnyBelow(slot) {
			before := len(m.trail)
			m.put(slot, nil)
			if !m.augment(c, slot) {
				m.undo(before)
			}
		}
	}
}

// chooseTuners shares out the tuners of each rh_radio that is taken, in the order in which the requests were given.
func (m *Matcher) chooseTuners() {
	for slot, c := range m.taken {
		s := &m.slots[slot]
		if c == nil || s.radio.Device {
			continue
		}
		m.shareOut(s, slices.SortedFunc(slices.Values(c), func(a, b *request) int { return a.index - b.index }))
		for t, r := range m.users {
			if r != nil {
				r.tuner = &s.tuners[t]
			}
		}
	}
}

func (m *Matcher) grant(r *request) api.TunerGrant {
	slot := r.slot
	if slot == none {
		slot = r.allowed.firstShared(r.shared)
	}
	s := &m.slots[slot]
	grant := api.TunerGrant{Request: r.given.ID, Uses: r.uses, OfAssembly: r.given.OfAssembly, Radio: s.radio.Name, Device: s.radio.Device, Node: s.radio.Node, Args: s.radio.Args, Listens: r.listens}
	if len(s.tuners) == 0 {
		return grant
	}
	t := &s.tuners[0]
	switch {
	case s.holder != nil:
		grant.TunerSettings = s.holder.TunerSettings
	case s.radio.Device: // Only the device knows which rate it will reach.
		grant.TunerSettings = m.taken[slot][0].TunerSettings
	default:
		t, grant.TunerSettings = r.tuner, r.TunerSettings
		if r.SampleRate != 0 {
			grant.SampleRate = t.rateFor(&r.need)
		}
	}
	grant.Tuner, grant.Channel = t.name, t.channel
	return grant
}
