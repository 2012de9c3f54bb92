package placement

import (
	"cmp"
	"math"
	"slices"
)

// This is how the local search keeps the rules on what items share: meshes, roles, resource providers
// and radios. It knows them only by asking the occupancy.

// hasShareFor reports whether those rules let a waiting part go to a node.
func (r *repair) hasShareFor(p *part, n int) bool {
	return !p.constraints.shares() || r.occupancy.hasShareFor(p.constraints, n)
}

// hasSharesFor reports whether those rules allow a change. It tries the change, and undoes it.
func (r *repair) hasSharesFor(c change) bool {
	if !c.part.constraints.shares() && (c.other == nil || !c.other.constraints.shares()) {
		return true
	}
	r.work += 4 * lightSteps
	was := c.part.placed
	r.giveBack(c.part.item)
	defer r.take(c.part.item, was)
	if c.other == nil {
		return r.hasShareFor(c.part, c.to)
	}
	otherWas := c.other.placed
	r.giveBack(c.other.item)
	defer r.take(c.other.item, otherWas)
	if !r.hasShareFor(c.part, c.to) {
		return false
	}
	r.take(c.part.item, r.optionOn(c.part.item, c.to))
	defer r.giveBack(c.part.item)
	return r.hasShareFor(c.other, was.node)
}

// seat places a waiting part where it adds the least penalty. If no node has a share for it, it evicts the parts
// that have been the easiest to place.
func (r *repair) seat(p *part) {
	best := change{to: nowhere, penalty: math.MaxInt64}
	nodes := r.placesOf(p)
	for _, n := range nodes {
		o := r.optionOn(p.item, n)
		penalty := r.overloadOf(n, nothing, o.cost) - r.overloadOf(n, nothing, nothing) + r.clashesOn(p.set, n) + movePrice*int64(o.moves)
		if penalty < best.penalty && r.hasShareFor(p, n) {
			best = change{to: n, penalty: penalty}
		}
	}
	if best.to != nowhere {
		r.put(p, best.to)
		return
	}
	p.evictions++
	var victims []*part
	for _, n := range nodes {
		inTheWay, ok := r.inTheWayOf(p, n)
		var penalty int64
		for _, other := range inTheWay {
			penalty += 1 + other.evictions
		}
		if ok && penalty < best.penalty {
			best, victims = change{to: n, penalty: penalty}, inTheWay
		}
	}
	if best.to != nowhere {
		r.evictFor(p, best.to, victims)
	}
	// Lifting one more lets a tight packing of tuners shift, and may free a tuner that is held from another node.
	if other := &r.parts[r.random.IntN(len(r.parts))]; other.isPlaced() && other.needsTuners() {
		r.lift(other)
	}
}

// placesOf returns the nodes that could take a part, in a random order.
func (r *repair) placesOf(p *part) []int {
	nodes := slices.DeleteFunc(slices.Clone(r.scope), func(n int) bool { return !p.set.possible[n] })
	r.random.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	r.work += 4 * len(r.scope)
	return nodes
}

// inTheWayOf returns the parts that must go so that a node has a share for a waiting part, or false if none would do.
// It takes away all that compete with the part, and then lets back those that still fit, the hardest to place first.
func (r *repair) inTheWayOf(p *part, n int) (victims []*part, ok bool) {
	if r.hasShareFor(p, n) {
		return nil, true
	}
	var competitors []*part
	for i := range r.parts {
		other := &r.parts[i]
		if other.isPlaced() && other.constraints.shares() && p.constraints.competes(n, other.constraints, other.placed.node) {
			competitors = append(competitors, other)
		}
	}
	r.work += len(r.parts) + 4*lightSteps*len(competitors)
	r.random.Shuffle(len(competitors), func(i, j int) { competitors[i], competitors[j] = competitors[j], competitors[i] })
	slices.SortStableFunc(competitors, func(a, b *part) int { return cmp.Compare(b.evictions, a.evictions) })
	was := make([]option, len(competitors))
	for i, other := range competitors {
		was[i] = other.placed
		r.giveBack(other.item)
	}
	ok = r.hasShareFor(p, n)
	if ok {
		r.take(p.item, r.optionOn(p.item, n))
		for i, other := range competitors {
			if r.hasShareFor(other, was[i].node) {
				r.take(other.item, was[i])
			} else {
				victims = append(victims, other)
			}
		}
		r.giveBack(p.item)
	}
	for i, other := range competitors {
		if !other.isPlaced() {
			r.take(other.item, was[i])
		}
	}
	return victims, ok
}

func (r *repair) evictFor(p *part, n int, victims []*part) {
	for _, other := range victims {
		r.lift(other)
	}
	r.put(p, n)
}

// force sends a placed part to a node, whatever the penalty and whoever must go. If it cannot be there, it is left waiting.
func (r *repair) force(p *part, n int) {
	r.lift(p)
	if !p.set.possible[n] {
		return
	}
	victims, ok := r.inTheWayOf(p, n)
	if ok {
		r.evictFor(p, n, victims)
	}
}

// kick forces a part to any node. That reaches what no move or swap does, such as a whole mesh on another node.
func (r *repair) kick(p *part) { r.force(p, r.scope[r.random.IntN(len(r.scope))]) }
