package placement

import (
	"encoding/binary"
	"errors"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/inventory"
)

// tenancies has the claims on each node. They are allocated together and afresh
// with each that joins them, so an early choice of provider never shuts one out.
// That takes the square of their number, so once they are many, a new one is
// first tried beside the others as they are.
type tenancies struct {
	nodes []Node
	// now is nil for a node that nobody has asked about.
	now []*tenancy
	// vacant has the tenancy without claims that like nodes start from.
	vacant map[inventory.Likeness]*tenancy
	known  map[string]*tenancy
	// steps counts the work of allocating, for a search to charge to its budget.
	steps int
	// size sums the sizes of all allocations so far.
	size int
	// gaveUp is set once an allocation has run out of steps.
	gaveUp bool
	// key and claims are scratch memory.
	key    []byte
	claims []*claim
}

// tenancy is some claims on a node, or on any like it.
type tenancy struct {
	// sample is the first such node.
	sample int
	claims []*claim
	// score and err are valid once it is tried.
	tried bool
	score inventory.Score
	err   error
	// A large one has the state with its claims allocated, for as long as it is
	// on offer for a node or some nodes have it.
	state *inventory.State
	nodes int
	// These are the last asked for, and serve the many nodes that an item asks in a row.
	last  arrival
	floor floor
}

// arrival is what comes of adding an item's claims to a tenancy.
type arrival struct {
	ties *ties
	to   *tenancy
	// cost is what they add to the score. It is nil if that is nothing.
	cost *inventory.Score
}

// allocationCost is what an allocation takes from a budget, beside its steps.
const allocationCost = 100

const (
	// A tenancy is large from manyClaims on, if the size of its allocation is above largeAllocation.
	manyClaims      = 8
	largeAllocation = 4_000
	// allocationLimit bounds the sizes of all allocations for one problem, to a few seconds.
	allocationLimit = 100_000_000
)

var noProviders = inventory.New(nil, nil, nil).State(nil)

func (n *Node) providers() *inventory.State {
	if n.Inventory == nil {
		return noProviders
	}
	return n.Inventory
}

func newTenancies(nodes []Node, claims [][]*claim) *tenancies {
	ts := &tenancies{nodes: nodes, now: make([]*tenancy, len(nodes)), vacant: map[inventory.Likeness]*tenancy{}, known: map[string]*tenancy{}}
	for _, ofUnit := range claims {
		for _, c := range ofUnit {
			// A holding names its units, so its node is like no other.
			if c != nil && c.node != nowhere {
				ts.now[c.node] = &tenancy{sample: c.node, tried: true}
			}
		}
	}
	return ts
}

func (ts *tenancies) on(n int) *tenancy {
	if ts.now[n] == nil {
		likeness := ts.nodes[n].providers().Likeness()
		if ts.now[n] = ts.vacant[likeness]; ts.now[n] == nil {
			ts.now[n] = &tenancy{sample: n, tried: true}
			ts.vacant[likeness] = ts.now[n]
		}
	}
	return ts.now[n]
}

// arrive tries an item's claims on a node, and changes nothing there.
func (ts *tenancies) arrive(t *ties, n int) *arrival {
	from := ts.on(n)
	if from.last.ties != t {
		ts.claims = append(ts.claims[:0], from.claims...)
		for _, c := range t.claims {
			ts.claims = append(ts.claims, c.on(n))
		}
		slices.SortFunc(ts.claims, func(a, b *claim) int { return a.id - b.id })
		to := ts.intern(from.sample, ts.claims)
		if from.last.to != nil && from.last.to != to {
			from.last.to.dropIfUnused()
		}
		from.last = arrival{ties: t, to: to}
		ts.extend(from, to, t, n)
		if cost := ts.try(to).Minus(ts.try(from)); cost.Compare(inventory.Score{}) > 0 {
			from.last.cost = new(cost)
		}
	}
	return &from.last
}

// extend settles a large tenancy without allocating its earlier claims again, if
// the new ones fit beside them and keep what they hold.
func (ts *tenancies) extend(from, to *tenancy, t *ties, n int) {
	if from.state == nil || to.tried {
		return
	}
	added := make([]*claim, len(t.claims))
	for i, c := range t.claims {
		added[i] = c.on(n)
	}
	allocation, err := ts.allocate(from.state, added)
	if err == nil && allocation.Score.Changed == 0 {
		to.tried, to.score, to.state = true, from.score.Plus(allocation.Score), allocation.After
	}
}

func (t *tenancy) dropIfUnused() {
	if t.nodes == 0 {
		t.state = nil
	}
}

func (ts *tenancies) move(n int, to *tenancy) {
	from := ts.now[n]
	ts.now[n] = to
	to.nodes++
	if len(from.claims) > 0 {
		from.nodes--
		from.dropIfUnused()
	}
}

func (ts *tenancies) enter(t *ties, n int) { ts.move(n, ts.arrive(t, n).to) }

func (ts *tenancies) leave(t *ties, n int) {
	ts.claims = append(ts.claims[:0], ts.now[n].claims...)
	for _, c := range t.claims {
		ts.claims = without(ts.claims, c.on(n))
	}
	ts.move(n, ts.intern(ts.now[n].sample, ts.claims))
}

func (ts *tenancies) intern(sample int, claims []*claim) *tenancy {
	ts.key = binary.AppendUvarint(ts.key[:0], uint64(sample))
	for _, c := range claims {
		ts.key = binary.AppendUvarint(ts.key, uint64(c.id))
	}
	t := ts.known[string(ts.key)]
	if t == nil {
		t = &tenancy{sample: sample, claims: slices.Clone(claims), tried: len(claims) == 0}
		ts.known[string(ts.key)] = t
	}
	return t
}

// try allocates a tenancy's claims, unless that has been done, and returns its score.
func (ts *tenancies) try(t *tenancy) inventory.Score {
	if !t.tried {
		allocation, err := ts.allocate(ts.nodes[t.sample].providers(), t.claims)
		t.tried, t.score, t.err = true, allocation.Score, err
		ts.gaveUp = ts.gaveUp || errors.Is(err, inventory.ErrBudget)
		if len(t.claims) >= manyClaims && allocation.Size > largeAllocation {
			t.state = allocation.After
		}
	}
	return t.score
}

func (ts *tenancies) allocate(state *inventory.State, claims []*claim) (inventory.Allocation, error) {
	if ts.size > allocationLimit {
		ts.steps += allocationCost
		return inventory.Allocation{}, inventory.ErrBudget
	}
	requests := make([]inventory.Request, len(claims))
	for i, c := range claims {
		requests[i] = c.request
	}
	allocation, err := state.Allocate(requests)
	ts.steps, ts.size = ts.steps+allocation.Steps+allocationCost, ts.size+allocation.Size
	return allocation, err
}

// score sums up the scores of all nodes.
func (ts *tenancies) score() (sum inventory.Score) {
	for _, t := range ts.now {
		if t != nil {
			sum = sum.Plus(ts.try(t))
		}
	}
	return sum
}

// spent returns the steps taken since the last call.
func (ts *tenancies) spent() (steps int) {
	if ts != nil {
		steps, ts.steps = ts.steps, 0
	}
	return steps
}
