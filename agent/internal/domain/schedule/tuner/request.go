package tuner

import (
	"slices"

	"terraform-provider-rh/internal/api"
)

// requester is a Requester within a Matcher.
type requester struct {
	*Requester
	// requests are in the order of the fewest choices.
	requests []*request
	// node is where it is placed, or none.
	node int
	// combines is set if two of its requests might share an rh_radio.
	combines bool
}

// request is a Request within a Matcher.
type request struct {
	need
	// given has that index among its requester's Requests.
	given *Request
	index int
	of    *requester
	// possible has the slots that it could get on any node, and allowed those of them that it can get where its requester is placed.
	possible, allowed bitset
	// shared has those that it can use without taking anything: a device as such, or a tuner that has a controller already.
	shared bitset
	// onlyTuner is the one tuner that it may get, or empty for any.
	onlyTuner string
	// follows is the request of its own waveform that a listener names, if there is one.
	follows *request
	// slot is that of the claim which it is a part of, or none.
	slot int
	// tuner is the one that it gets of an rh_radio. Only Grants sets it.
	tuner *tuner
	// inSearch and inTheWay are the last rounds of the search in which it was rearranged, and in which it blocked another.
	inSearch, inTheWay int
}

func (m *Matcher) newRequester(given *Requester) *requester {
	q, controllers := &requester{Requester: given, node: none}, 0
	for i := range given.Requests {
		r := &request{need: needOf(&given.Requests[i]), given: &given.Requests[i], index: i, of: q, slot: none}
		r.possible, r.allowed, r.shared = newBitset(len(m.slots)), newBitset(len(m.slots)), newBitset(len(m.slots))
		q.requests = append(q.requests, r)
		if r.controls && !r.needsDevice() {
			controllers++
		}
	}
	q.combines = controllers > 1 && m.hasMultiTunerRadios
	return q
}

// findFollowed lets each listener that names an allocation mean the one in its own waveform, if that has
// one. Two launches of one SAD have the same ids.
func (m *Matcher) findFollowed() {
	byID := map[[2]string]*request{}
	for _, r := range m.requests {
		if r.controls && r.allocationID != "" {
			waveform := waveformOf(r.of.Name)
			byID[[2]string{waveform, r.allocationID}], byID[[2]string{waveform, idInProfile(r.allocationID)}] = r, r
		}
	}
	for _, r := range m.requests {
		if r.listensTo != "" {
			r.follows = byID[[2]string{waveformOf(r.of.Name), r.listensTo}]
		}
	}
}

// findPossible works out which slots of some radios a request could get.
func (m *Matcher) findPossible(r *request, among bitset) {
	suits := false
	for i := range among.all() {
		s := &m.slots[i]
		if !s.likeBefore {
			suits = s.meets(&r.need) && m.objection(r, s.radio) == ""
		}
		if !suits || r.controls && s.holder != nil {
			continue
		}
		if r.listens && s.holder != nil && (r.follows != nil || !r.hears(s.holder.AllocationID, s.holder.TunerSettings)) {
			continue
		}
		r.possible.add(i)
		if !r.controls && (!r.listens || s.holder != nil) {
			r.shared.add(i)
		}
	}
	if r.of.Fixed {
		r.possible, r.onlyTuner = m.slotOf(r, grantFor(r.of.Chosen, r.given))
	}
}

// objection says why a request is not to get a radio whatever its tuners can do, or returns "".
func (m *Matcher) objection(r *request, radio *Radio) string {
	switch {
	case r.radio != "" && !radio.Named(r.radio):
		return "is not the one that it names"
	case !radio.Device && r.needsDevice():
		return "is an rh_radio, and only an rh_device will do"
	case radio.Device && r.given.Unsuitable[radio.Name] != "":
		return r.given.Unsuitable[radio.Name]
	case radio.Undecided != "":
		return radio.Undecided
	case radio.Closed != "" && !slices.ContainsFunc(r.of.Had, radio.isHardwareOf):
		return radio.Closed
	case radio.Device && m.hasPlainRadios && r.expectsPlainRadio() && !slices.ContainsFunc(r.of.Had, radio.Covers):
		return "is an rh_device, which a request gets only if it names that as its radio, or if there is no rh_radio"
	}
	return ""
}

// slotOf returns the slot of a grant as a set, which is empty if the request cannot get it, and the name of its tuner.
func (m *Matcher) slotOf(r *request, grant *api.TunerGrant) (bitset, string) {
	only := newBitset(len(m.slots))
	if grant == nil {
		return only, ""
	}
	granted := func(t tuner) bool { return t.name == grant.Tuner && t.shortfall(&r.need) == noShortfall }
	for i := range r.possible.all() {
		if s := &m.slots[i]; s.radio.Node == grant.Node || s.radio.Name == grant.Radio {
			if s.radio.Covers(*grant) && (len(s.tuners) == 0 || slices.ContainsFunc(s.tuners, granted)) {
				only.add(i)
			}
		}
	}
	return only, grant.Tuner
}

// isMet reports whether the request has a slot that it is allowed.
func (r *request) isMet() bool {
	if r.slot != none {
		return r.allowed.has(r.slot)
	}
	return r.allowed.firstShared(r.shared) != none
}

// canJoin reports whether a listener can share the tuner of a controller that is being placed too.
func (r *request) canJoin(controller *request) bool {
	if r.follows != nil {
		return controller == r.follows
	}
	return r.hears(controller.allocationID, controller.TunerSettings)
}

// hasChoice reports whether the request could be a part of another claim than it is.
func (r *request) hasChoice() bool { return r.listens || r.of.combines }
