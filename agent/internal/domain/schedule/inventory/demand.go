package inventory

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// demand is one class of one request.
type demand struct {
	request int
	amount  int64
	span    bool
	*source
}

// source is the pools that can meet the demands of one class with the same traits.
type source struct {
	class  string
	traits []string
	pools  []int
	// depth is how deep in the tree the class's highest exclusive pool is. Without one, it is greater than
	// any depth.
	depth int
	// plain says that no pool of the class has a min_unit or step_size.
	plain bool
}

// demands splits requests by class, in their order.
func (t *Tree) demands(requests []Request) []demand {
	demands := make([]demand, 0, len(requests))
	var sources []*source
	for i, r := range requests {
		first := len(demands)
		for class, amount := range r.Resources {
			traits := r.ResourceTraits[class]
			at := slices.IndexFunc(sources, func(s *source) bool { return s.class == class && slices.Equal(s.traits, traits) })
			if at < 0 {
				at, sources = len(sources), append(sources, t.source(class, traits))
			}
			demands = append(demands, demand{i, amount, slices.Contains(r.ResourceSpan, class), sources[at]})
		}
		slices.SortFunc(demands[first:], func(a, b demand) int { return strings.Compare(a.class, b.class) })
	}
	return demands
}

func (t *Tree) source(class string, traits []string) *source {
	s := &source{class: class, traits: traits, pools: make([]int, 0, len(t.byClass[class])), depth: len(t.providers), plain: true}
	for _, p := range t.byClass[class] {
		pool := &t.pools[p]
		if t.missingTrait(pool.provider, traits) == "" {
			s.pools = append(s.pools, p)
		}
		if pool.exclusive {
			s.depth = min(s.depth, t.providers[pool.provider].depth)
		}
		s.plain = s.plain && pool.least == 1 && pool.step == 1
	}
	return s
}

// hardestFirst orders demands for the search. Whole devices come before their parts. Within a class,
// demands that need one provider come first, the largest first. Those that may span providers follow,
// the most constrained first.
func hardestFirst(a, b demand) int {
	size, choice := cmp.Compare(b.amount, a.amount), len(a.pools)-len(b.pools)
	within := cmp.Or(size, choice)
	if a.span {
		within = cmp.Or(choice, size)
	}
	return cmp.Or(a.depth-b.depth, strings.Compare(a.class, b.class), cmp.Compare(bit(a.span), bit(b.span)), within, a.request-b.request)
}

func (d demand) String() string {
	text := strconv.FormatInt(d.amount, 10) + " " + d.class
	if len(d.traits) > 0 {
		text += " with " + strings.Join(d.traits, ", ")
	}
	return text
}

// reach is the most that a demand that spans could get from pools.
func (u usage) reach(pools []int) int64 {
	return u.supply(pools, func(p int) int64 { return u.tree.pools[p].largest(u.available(p)) })
}

// cannotFit reports whether counting alone shows that demands, which are sorted
// hardest first, cannot all be met. It spares the search the most common dead ends.
func (u usage) cannotFit(demands []demand) bool {
	var counted []*source
	for _, d := range demands {
		if !u.couldMeet(d) {
			return true
		}
		if !slices.Contains(counted, d.source) {
			counted = append(counted, d.source)
			if u.exceedsSource(d.source, demands) {
				return true
			}
		}
	}
	return false
}

// couldMeet is exact for a demand that does not span.
func (u usage) couldMeet(d demand) bool {
	if !d.span {
		return slices.ContainsFunc(d.pools, func(p int) bool { return u.tree.pools[p].allows(d.amount) && u.available(p) >= d.amount })
	}
	var step int64 // every sum of grants is a multiple of it
	for _, p := range d.pools {
		for other := u.tree.pools[p].step; other != 0; {
			step, other = other, step%other
		}
	}
	return u.reach(d.pools) >= d.amount && d.amount%step == 0
}

// exceedsSource reports whether the demands that only s can meet are too many for it. It tests their
// sum, and for each size, how many of that size or larger its pools have room for.
func (u usage) exceedsSource(s *source, demands []demand) bool {
	var sum, count, size, places int64
	for _, d := range demands {
		if d.class != s.class || slices.ContainsFunc(s.traits, func(trait string) bool { return !slices.Contains(d.traits, trait) }) {
			continue
		}
		sum += d.amount
		if d.span {
			continue
		}
		if d.amount != size {
			size = d.amount
			places = u.supply(s.pools, func(p int) int64 { return u.available(p) / size })
		}
		count++
		if count > places {
			return true
		}
	}
	return sum > u.supply(s.pools, u.available)
}
