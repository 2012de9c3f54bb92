package placement

import (
	"math"
	"math/rand/v2"
	"slices"
)

// repair is the local search. It puts every item on a node, even where that overloads the node or
// brings rivals together. It then moves and swaps items, each time in the way that lowers the penalties of a
// faulty node the most, until no fault is left. The rules on what items share are never broken, because they
// cannot say by how much. An item that they refuse everywhere evicts others instead.
type repair struct {
	*choices
	penalties
	parts []part
	// on has the parts on each node, and waiting those on none.
	on      [][]*part
	waiting []*part
	// suspects has every node that has a fault, and some that no longer have one.
	suspects  []int
	isSuspect []bool
	// random has a fixed seed, so equal problems get equal answers.
	random *rand.Rand
	// turn counts the changes that were sought, and stalls those that found no improvement.
	turn, stalls int
	// steps is what the run has left, and work counts the light steps that are yet to be taken from it.
	steps, work int
}

// part is an item as the local search sees it.
type part struct {
	*item
	set *twins
	// It may not go back to the node that it left before the turn tabuUntil, or the search would go in circles.
	left, tabuUntil int
	// evictions counts how often it had to evict others. One that is hard to place is the last to be evicted.
	evictions int64
}

// lightSteps is how many sums of penalties, or the like, take as long as one step of the budget.
const lightSteps = 8

// These were chosen on generated problems. Half or twice as much makes little difference.
const (
	// tenure is the fewest turns for which a part keeps away from the node that it left.
	tenure = 3
	// The weights are halved, and a part is kicked, once in so many stalls.
	forgetEvery, kickEvery = 500, 50
	// movePrice is the penalty for each member that is away from its home. It never rises, so a fit always comes first.
	movePrice = clashPrice / 2
)

func newRepair(c *choices) *repair {
	r := &repair{
		choices: c, penalties: newPenalties(c), parts: make([]part, 0, len(c.items)),
		on: make([][]*part, len(c.capacities)), isSuspect: make([]bool, len(c.capacities)),
		random: rand.New(rand.NewPCG(1, 1)), //nolint:gosec // It must be repeatable.
	}
	for _, t := range c.sets {
		for _, it := range t.items {
			r.parts = append(r.parts, part{item: it, set: t})
		}
	}
	return r
}

// run starts from what the strategy would do, as far as that fits. If it finds no fit, all are left unplaced.
func (r *repair) run(steps int) bool {
	for _, it := range r.keepHomes(r.items) {
		if o := r.best(it, r.slack); o.cost != nil {
			r.take(it, o)
		}
	}
	r.adopt()
	r.occupancy.spent() // Starting costs no steps, so a problem is never refused for its size.
	r.steps, r.work = steps, 0
	if r.settle() {
		return true
	}
	r.unplace(r.items)
	return false
}

// adopt starts from where the items are now, with all weights at 1.
func (r *repair) adopt() {
	r.tournaments, r.waiting = r.tournaments[:0], r.waiting[:0]
	for n := range r.on {
		r.on[n] = r.on[n][:0]
	}
	for i := len(r.parts) - 1; i >= 0; i-- {
		if p := &r.parts[i]; p.isPlaced() {
			r.on[p.placed.node] = append(r.on[p.placed.node], p)
		} else {
			r.waiting = append(r.waiting, p)
		}
	}
	r.lowerWeights(0)
}

// settle changes the arrangement until it fits or the steps run out, and reports whether it fits.
func (r *repair) settle() bool {
	for {
		n := r.faultyNode()
		if n == nowhere && len(r.waiting) == 0 {
			return true
		}
		r.steps -= 1 + r.work/lightSteps + r.occupancy.spent()
		r.work = 0
		if r.steps < 0 || r.budget.isCancelled() {
			return false
		}
		r.turn++
		if last := len(r.waiting) - 1; last >= 0 && (n == nowhere || r.turn%2 == 0) {
			r.seat(r.waiting[last])
		} else {
			r.improve(n)
		}
	}
}

// faultyNode returns any node that is overloaded or has a clash, or nowhere.
func (r *repair) faultyNode() int {
	for len(r.suspects) > 0 {
		i, last := r.random.IntN(len(r.suspects)), len(r.suspects)-1
		n := r.suspects[i]
		r.work += len(r.on[n])
		if !r.capacities[n].left.Covers(nothing) || slices.ContainsFunc(r.on[n], func(p *part) bool { return r.clashesOf(p) > 0 }) {
			return n
		}
		r.suspects[i], r.isSuspect[n] = r.suspects[last], false
		r.suspects = r.suspects[:last]
	}
	return nowhere
}

// change sends a part to another node. If it is a swap, another part comes back from there.
type change struct {
	part, other *part
	to          int
	// penalty is what it adds to the penalties, and ties counts the changes that are as good.
	penalty int64
	ties    int
}

// improve makes the best change that takes a part off a faulty node, even if that is for the worse.
func (r *repair) improve(n int) {
	best := change{penalty: math.MaxInt64}
	overloaded := !r.capacities[n].left.Covers(nothing)
	for _, p := range r.on[n] {
		if overloaded || r.clashesOf(p) > 0 {
			r.considerChanges(p, &best)
		}
	}
	r.work += len(r.on[n])
	if best.penalty >= 0 {
		r.raiseWeights(n)
		r.stalls++
		if r.stalls%forgetEvery == 0 {
			r.lowerWeights(50)
		}
		if r.stalls%kickEvery == 0 {
			r.kick(r.on[n][r.random.IntN(len(r.on[n]))])
			return
		}
	}
	if best.part == nil {
		return
	}
	r.lift(best.part)
	if best.other != nil {
		r.lift(best.other)
		r.put(best.other, n)
	}
	r.put(best.part, best.to)
}

// considerChanges looks for a better change among the moves of a part, and its swaps with those on the nodes that
// have no room for it.
func (r *repair) considerChanges(p *part, best *change) {
	from, cost := p.placed.node, p.placed.cost
	// relief is what taking the part off the node could save at most.
	relief := r.overloadOf(from, nothing, nothing) + r.clashesOf(p) + movePrice*int64(p.placed.moves)
	without := r.overloadOf(from, cost, nothing)
	r.work += 2 * len(r.scope)
	for _, to := range r.scope {
		if to == from || !p.set.possible[to] || r.isTabu(p, to) {
			continue
		}
		there := r.optionOn(p.item, to)
		clashes, overloadWith := r.clashesOn(p.set, to), r.overloadOf(to, nothing, there.cost)
		base := clashes + movePrice*int64(there.moves) - relief - r.overloadOf(to, nothing, nothing)
		r.consider(best, change{part: p, to: to, penalty: base + without + overloadWith})
		if overloadWith == 0 && !p.constraints.shares() {
			continue
		}
		r.work += len(r.on[to])
		for _, other := range r.on[to] {
			if other.set == p.set || !other.set.possible[from] || r.isTabu(other, from) {
				continue
			}
			back := r.optionOn(other.item, from)
			penalty := base + r.overloadOf(from, cost, back.cost) + r.overloadOf(to, other.placed.cost, there.cost) + movePrice*int64(back.moves-other.placed.moves)
			if len(other.set.rivals) > 0 {
				clashesBack := r.clashesOn(other.set, from)
				penalty += clashesBack - r.clashesOf(other)
				if clashes > 0 && clashesBack > 0 {
					// The two pass each other, and do not meet.
					penalty -= 2 * r.weightBetween(p.set, other.set)
				}
			}
			if penalty <= best.penalty {
				r.consider(best, change{part: p, other: other, to: to, penalty: penalty})
			}
		}
	}
}

func (r *repair) isTabu(p *part, n int) bool { return p.left == n && r.turn < p.tabuUntil }

// consider makes a change the best if it is better, and draws lots among equals.
func (r *repair) consider(best *change, c change) {
	if c.penalty > best.penalty {
		return
	}
	c.ties = 1
	if c.penalty == best.penalty {
		best.ties++
		c.ties = best.ties
		if r.random.IntN(c.ties) > 0 {
			return
		}
	}
	if r.hasSharesFor(c) {
		*best = c
	}
}

// lift takes a part off its node.
func (r *repair) lift(p *part) {
	n := p.placed.node
	p.left, p.tabuUntil = n, r.turn+1+tenure+r.random.IntN(1+tenure)
	r.on[n], r.waiting = without(r.on[n], p), append(r.waiting, p)
	r.countClashes(p.set, n, -1)
	r.giveBack(p.item)
}

// put places a waiting part.
func (r *repair) put(p *part, n int) {
	r.on[n], r.waiting = append(r.on[n], p), without(r.waiting, p)
	r.countClashes(p.set, n, 1)
	r.take(p.item, r.optionOn(p.item, n))
	if !r.isSuspect[n] {
		r.suspects, r.isSuspect[n] = append(r.suspects, n), true
	}
	r.work += 2 * lightSteps
}

// reduceMoves starts from a fit. It sends one moved part after another home, repairs
// what that breaks, and keeps the result unless it has more moves.
func (r *repair) reduceMoves() {
	// patience is how many attempts in a row may gain nothing, for each part that has moved.
	const patience = 32
	for failures := 0; r.budget.sendingHome > 0 && !r.budget.isCancelled(); failures++ {
		var moved []*part
		for i := range r.parts {
			if p := &r.parts[i]; p.placed.moves > p.fewest {
				moved = append(moved, p)
			}
		}
		if failures >= patience*len(moved) {
			return
		}
		at, before, p := slices.Clone(r.at), extraMoves(r.items), moved[r.random.IntN(len(moved))]
		home := slices.MinFunc(p.listed, func(a, b option) int { return a.moves - b.moves })
		r.adopt()
		r.force(p, home.node)
		steps := len(r.parts) * len(r.scope)
		r.steps = steps
		if !r.settle() || extraMoves(r.items) > before {
			r.restore(r.items, at)
		} else if extraMoves(r.items) < before {
			failures = -1
		}
		r.budget.sendingHome -= steps - r.steps + len(r.parts)
	}
}
