package tuner

import (
	"cmp"
	"slices"
)

// none stands for the index of no slot, tuner or node.
const none = -1

// slot is what is given out as a whole: an rh_radio, or one tuner of a device. Each
// device also has a slot without a tuner, which any number of requests can share.
type slot struct {
	radio  *Radio
	tuners []tuner
	// rank is the same for slots that are equally versatile, and higher for those that can do more.
	rank int
	// likeBefore is set if the slot before is of the same device, and can do the same.
	likeBefore bool
	// holder has it already, and is not being placed. It is nil if the slot is free.
	holder *Hold
}

// slotsOf returns the slots of some radios, the least versatile first. A request
// takes the first that will do, which leaves the others to those that need them.
func slotsOf(radios []Radio) []slot {
	var slots []slot
	for i := range radios {
		radio := &radios[i]
		tuners := tunersOf(radio)
		if !radio.Device {
			slots = append(slots, slot{radio: radio, tuners: tuners, holder: radio.controllerOf("")})
			continue
		}
		slots = append(slots, slot{radio: radio})
		for t := range tuners {
			slots = append(slots, slot{radio: radio, tuners: tuners[t : t+1], holder: radio.controllerOf(tuners[t].name)})
		}
	}
	slices.SortStableFunc(slots, func(a, b slot) int { return cmp.Or(compareVersatility(a, b), cmp.Compare(a.radio.Name, b.radio.Name)) })
	for i := 1; i < len(slots); i++ {
		slots[i].rank = slots[i-1].rank + compareVersatility(slots[i], slots[i-1])
		slots[i].likeBefore = slots[i].radio == slots[i-1].radio && slices.EqualFunc(slots[i].tuners, slots[i-1].tuners, doTheSame)
	}
	return slots
}

// compareVersatility goes by the range of frequencies, then by the number of tuners, and then by the rate.
func compareVersatility(a, b slot) int {
	if len(a.tuners) == 0 || len(b.tuners) == 0 {
		return cmp.Compare(len(a.tuners), len(b.tuners))
	}
	x, y := &a.tuners[len(a.tuners)-1], &b.tuners[len(b.tuners)-1]
	return cmp.Or(cmp.Compare(x.span(), y.span()), cmp.Compare(len(a.tuners), len(b.tuners)), cmp.Compare(x.maxRate, y.maxRate))
}

// controllerOf returns who controls a tuner, or with "" any tuner. During a roll-out that is the newer version.
func (r *Radio) controllerOf(tuner string) *Hold {
	for i, hold := range slices.Backward(r.Held) {
		if hold.Controls() && (tuner == "" || hold.Tuner == tuner) {
			return &r.Held[i]
		}
	}
	return nil
}

// meets reports whether the slot is able to meet a need, whoever holds it.
func (s *slot) meets(n *need) bool {
	if !n.controls && !n.listens {
		return s.radio.Device && len(s.tuners) == 0
	}
	for t := range s.tuners {
		if s.tuners[t].shortfall(n) == noShortfall {
			return true
		}
	}
	return false
}

// site is the slots that can be used from one node.
type site struct {
	// local has those on the node, and list has the same in order. reachable adds the devices that CORBA reaches from there.
	local, reachable bitset
	list             []int
}

// sitesOf returns the site of each node. Nodes without radios share theirs.
func sitesOf(nodes []Node, slots []slot) []*site {
	nothing, remote, byName := newBitset(len(slots)), newBitset(len(slots)), map[string]*site{}
	for i, s := range slots {
		if byName[s.radio.Node] == nil {
			local := newBitset(len(slots))
			byName[s.radio.Node] = &site{local: local, reachable: local}
		}
		at := byName[s.radio.Node]
		at.local.add(i)
		at.list = append(at.list, i)
		if s.radio.Device && s.radio.Reachable {
			remote.add(i)
		}
	}
	sites, apart, connected := make([]*site, len(nodes)), &site{local: nothing, reachable: nothing}, &site{local: nothing, reachable: remote}
	for n, node := range nodes {
		switch at := byName[node.Name]; {
		case at != nil && node.Reachable:
			sites[n] = &site{local: at.local, reachable: slices.Clone(remote), list: at.list}
			sites[n].reachable.addAll(at.local)
		case at != nil:
			sites[n] = at
		case node.Reachable:
			sites[n] = connected
		default:
			sites[n] = apart
		}
	}
	return sites
}

// within returns the slots that a request could use from the site.
func (s *site) within(r *request) bitset {
	if r.collocated {
		return s.local
	}
	return s.reachable
}
