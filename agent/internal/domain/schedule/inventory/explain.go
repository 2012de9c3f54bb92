package inventory

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
)

// Refusal says why requests cannot be met on a node.
type Refusal struct {
	// Request is the index of the one to blame.
	Request int
	// Need completes "the component needs", and Offer follows the node's name.
	Need, Offer string
}

// Explain words the failure of Allocate for the same requests, and returns nil
// if it does not fail. It is apart because most failures are never shown.
func (s *State) Explain(requests []Request) *Refusal {
	base, refusal := s.withFixed(requests)
	if refusal != nil {
		return refusal
	}
	k := newKeeper(base, requests)
	_, err := k.arrange()
	if err == nil {
		return nil
	}
	solve := func(demands []demand) (*answer, error) { return base.solve(demands, new(searchBudget), 0) }
	refuse := func(d demand, offer string) *Refusal { return &Refusal{d.request, d.String(), offer} }
	for _, d := range k.demands {
		if !base.couldMeet(d) {
			return refuse(d, base.offer(d))
		}
	}
	// Blame the first demand that does not fit beside those before it.
	at := sort.Search(len(k.demands)-1, func(i int) bool {
		_, err := solve(k.demands[:i+1])
		return err != nil
	})
	d := k.demands[at]
	before, failure := solve(k.demands[:at])
	if failure != nil || errors.Is(err, ErrBudget) {
		return refuse(d, fmt.Sprintf("may have room, but a search of %d steps found no way to meet all %d requests together", searchBudget, len(requests)))
	}
	after := base.fork()
	var rivals []string
	for _, p := range before.picks {
		holder := requests[p.request].Holder
		after.grant(holder, p.pool, p.amount)
		if s.tree.competes(p.pool, d) && !slices.Contains(rivals, holder) {
			rivals = append(rivals, holder)
		}
	}
	return refuse(d, counting(rivals)+after.offer(d))
}

// competes reports whether pool p lies in the same tree as one that could meet d.
func (t *Tree) competes(p int, d demand) bool {
	root := t.pools[p].provider
	for t.providers[root].parent != none {
		root = t.providers[root].parent
	}
	return slices.ContainsFunc(d.pools, func(other int) bool {
		return root <= t.pools[other].provider && t.pools[other].provider < t.providers[root].end
	})
}

func counting(rivals []string) string {
	const named = 3
	slices.Sort(rivals)
	switch {
	case len(rivals) == 0:
		return ""
	case len(rivals) > named:
		return fmt.Sprintf("after serving %s and %d more ", strings.Join(rivals[:named], ", "), len(rivals)-named)
	default:
		return "after serving " + strings.Join(rivals, ", ") + " "
	}
}

// offer says what s has for a demand that it cannot meet.
func (s *State) offer(d demand) string {
	t := s.tree
	if len(t.byClass[d.class]) == 0 {
		return "has no provider of " + d.class
	}
	if len(d.pools) == 0 {
		return fmt.Sprintf("has no provider of %s with %s", d.class, strings.Join(d.traits, " and "))
	}
	name := func(p int) string { return t.providers[t.pools[p].provider].name }
	roomiest := d.pools[0]
	for _, p := range d.pools {
		if s.available(p) > s.available(roomiest) {
			roomiest = p
		}
	}
	var offer string
	switch most, reach := s.available(roomiest), s.reach(d.pools); {
	case most == 0:
		offer = "has none free"
	case d.span && (reach >= d.amount || reach == 0):
		offer = fmt.Sprintf("has %d free, but min_unit and step_size allow no amounts that add up to %d", s.supply(d.pools, s.available), d.amount)
		if s.hasNestedExclusive(d.pools) {
			offer += " without excluding each other"
		}
	case d.span:
		offer = fmt.Sprintf("can give at most %d from all its providers together", reach)
	case most >= d.amount:
		offer = fmt.Sprintf("has %d free in %s, which gives %s", most, name(roomiest), t.pools[roomiest].brokenRule(d.amount))
	default:
		offer = fmt.Sprintf("has at most %d in one provider, %s", most, name(roomiest))
		if reach >= d.amount {
			offer += fmt.Sprintf(" (%d in all, see resource_span)", reach)
		}
	}
	for _, p := range d.pools {
		if s.missing[p] != nil {
			offer += ", while device " + s.missing[p][0] + " is absent"
			break
		}
	}
	// Name one provider that has the room, and what stands in its way.
	wouldHelp := func(p int) bool {
		return d.span && s.free[p] > 0 || s.free[p] >= d.amount && t.pools[p].allows(d.amount)
	}
	for _, p := range d.pools {
		if wouldHelp(p) && s.excluded(p) {
			return offer + ", and " + s.excluder(p)
		}
	}
	for _, p := range t.byClass[d.class] {
		if trait := t.missingTrait(t.pools[p].provider, d.traits); trait != "" && wouldHelp(p) {
			return fmt.Sprintf("%s, and %s lacks the trait %s", offer, name(p), trait)
		}
	}
	return offer
}

// hasNestedExclusive reports whether one of pools, which are in the tree's order, is exclusive and has another beneath it.
func (s *State) hasNestedExclusive(pools []int) bool {
	for i := 1; i < len(pools); i++ {
		if above := &s.tree.pools[pools[i-1]]; above.exclusive && s.tree.pools[pools[i]].provider < s.tree.providers[above.provider].end {
			return true
		}
	}
	return false
}
