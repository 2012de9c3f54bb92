package placement

import (
	"encoding/binary"
	"errors"
	"slices"

	"terraform-provider-rh/agent/internal/domain/schedule/inventory"
)

// allocator tracks the resource requests on each node. Whenever one is added, all on the node are
// allocated again together, so that an early choice of provider never blocks a later request. That
// work is quadratic. So once a node has many requests, a new one is first tried beside the existing
// allocation.
type allocator struct {
	nodes []Node
	// now has the current set of each node. An entry is nil until the node is first considered.
	now []*allocationSet
	// vacant has the empty set that all nodes with the same inventory start from.
	vacant map[inventory.Likeness]*allocationSet
	known  map[string]*allocationSet
	// steps counts the work of allocating, for a search to charge to its budget.
	steps int
	// size sums the sizes of all allocations so far.
	size int
	// gaveUp is set once an allocation has run out of steps.
	gaveUp bool
	// key and resourceRequests are scratch memory.
	key              []byte
	resourceRequests []*resourceRequest
}

// allocationSet is the resource requests on a node, and the result of allocating them. Nodes with the
// same inventory share it.
type allocationSet struct {
	// sample is the first such node.
	sample           int
	resourceRequests []*resourceRequest
	// score and err are valid once it is tried.
	tried bool
	score inventory.Score
	err   error
	// A large set keeps the allocated state while nodes, the number that use the set, is above zero, or
	// while the set is being tried.
	state *inventory.State
	nodes int
	// last and floor cache the latest answers, because an item asks many nodes in a row.
	last  trial
	floor floor
}

// trial is the result of adding an item's resource requests to a set.
type trial struct {
	constraints *constraints
	to          *allocationSet
	// cost is what they add to the score. It is nil if that is nothing.
	cost *inventory.Score
}

// allocationCost is what an allocation takes from a budget, beside its steps.
const allocationCost = 100

const (
	// An allocation set is large from manyRequests on, if the size of its allocation is above largeAllocation.
	manyRequests    = 8
	largeAllocation = 4_000
	// allocationLimit bounds the sizes of all allocations for one problem, to a few seconds.
	allocationLimit = 100_000_000
	// mostSets bounds the memory of the sets that are remembered, to some tens of megabytes.
	mostSets = 50_000
)

var noProviders = inventory.New(nil, nil, nil).State(nil)

func (n *Node) providers() *inventory.State {
	if n.Inventory == nil {
		return noProviders
	}
	return n.Inventory
}

func newAllocator(nodes []Node, resourceRequests [][]*resourceRequest) *allocator {
	al := &allocator{nodes: nodes, now: make([]*allocationSet, len(nodes)), vacant: map[inventory.Likeness]*allocationSet{}, known: map[string]*allocationSet{}}
	for _, ofUnit := range resourceRequests {
		for _, c := range ofUnit {
			// A holding names its units, so its node is like no other.
			if c != nil && c.node != nowhere {
				al.now[c.node] = &allocationSet{sample: c.node, tried: true}
			}
		}
	}
	return al
}

func (al *allocator) on(n int) *allocationSet {
	if al.now[n] == nil {
		likeness := al.nodes[n].providers().Likeness()
		al.now[n] = al.vacant[likeness]
		if al.now[n] == nil {
			al.now[n] = &allocationSet{sample: n, tried: true}
			al.vacant[likeness] = al.now[n]
		}
	}
	return al.now[n]
}

// tryAdding tries an item's resource requests on a node, and changes nothing there.
func (al *allocator) tryAdding(t *constraints, n int) *trial {
	from := al.on(n)
	if from.last.constraints != t {
		al.resourceRequests = append(al.resourceRequests[:0], from.resourceRequests...)
		for _, c := range t.resourceRequests {
			al.resourceRequests = append(al.resourceRequests, c.on(n))
		}
		slices.SortFunc(al.resourceRequests, func(a, b *resourceRequest) int { return a.id - b.id })
		to := al.intern(from.sample, al.resourceRequests)
		if from.last.to != nil && from.last.to != to {
			from.last.to.dropIfUnused()
		}
		from.last = trial{constraints: t, to: to}
		al.extend(from, to, t, n)
		if cost := al.try(to).Minus(al.try(from)); cost.Compare(inventory.Score{}) > 0 {
			from.last.cost = new(cost)
		}
	}
	return &from.last
}

// extend allocates only the new requests of a large set, beside the earlier ones. It does nothing
// unless they fit there and keep what they hold.
func (al *allocator) extend(from, to *allocationSet, t *constraints, n int) {
	if from.state == nil || to.tried {
		return
	}
	added := make([]*resourceRequest, len(t.resourceRequests))
	for i, c := range t.resourceRequests {
		added[i] = c.on(n)
	}
	allocation, err := al.allocate(from.state, added)
	if err == nil && allocation.Score.Changed == 0 {
		to.tried, to.score, to.state = true, from.score.Plus(allocation.Score), allocation.After
	}
}

func (t *allocationSet) dropIfUnused() {
	if t.nodes == 0 {
		t.state = nil
	}
}

func (al *allocator) move(n int, to *allocationSet) {
	from := al.now[n]
	al.now[n] = to
	to.nodes++
	if len(from.resourceRequests) > 0 {
		from.nodes--
		from.dropIfUnused()
	}
}

func (al *allocator) enter(t *constraints, n int) { al.move(n, al.tryAdding(t, n).to) }

func (al *allocator) leave(t *constraints, n int) {
	al.resourceRequests = append(al.resourceRequests[:0], al.now[n].resourceRequests...)
	for _, c := range t.resourceRequests {
		al.resourceRequests = without(al.resourceRequests, c.on(n))
	}
	al.move(n, al.intern(al.now[n].sample, al.resourceRequests))
}

func (al *allocator) intern(sample int, resourceRequests []*resourceRequest) *allocationSet {
	al.key = binary.AppendUvarint(al.key[:0], uint64(sample))
	for _, c := range resourceRequests {
		al.key = binary.AppendUvarint(al.key, uint64(c.id))
	}
	t := al.known[string(al.key)]
	if t == nil {
		t = &allocationSet{sample: sample, resourceRequests: slices.Clone(resourceRequests), tried: len(resourceRequests) == 0}
		al.known[string(al.key)] = t
	}
	return t
}

// try allocates an allocation set's resource requests, unless that has been done, and returns its score.
func (al *allocator) try(t *allocationSet) inventory.Score {
	if !t.tried {
		allocation, err := al.allocate(al.nodes[t.sample].providers(), t.resourceRequests)
		t.tried, t.score, t.err = true, allocation.Score, err
		al.gaveUp = al.gaveUp || errors.Is(err, inventory.ErrBudget)
		if len(t.resourceRequests) >= manyRequests && allocation.Size > largeAllocation {
			t.state = allocation.After
		}
	}
	return t.score
}

func (al *allocator) allocate(state *inventory.State, resourceRequests []*resourceRequest) (inventory.Allocation, error) {
	if al.size > allocationLimit {
		al.steps += allocationCost
		return inventory.Allocation{}, inventory.ErrBudget
	}
	requests := make([]inventory.Request, len(resourceRequests))
	for i, c := range resourceRequests {
		requests[i] = c.request
	}
	allocation, err := state.Allocate(requests)
	al.steps, al.size = al.steps+allocation.Steps+allocationCost, al.size+allocation.Size
	return allocation, err
}

// score sums up the scores of all nodes.
func (al *allocator) score() (sum inventory.Score) {
	for _, t := range al.now {
		if t != nil {
			sum = sum.Plus(al.try(t))
		}
	}
	return sum
}

// isWornOut reports whether a search should give up rather than ask for more allocations. al may be nil.
func (al *allocator) isWornOut() bool {
	return al != nil && (al.size > allocationLimit || len(al.known) > mostSets)
}

// spent returns the steps taken since the last call.
func (al *allocator) spent() (steps int) {
	if al != nil {
		steps, al.steps = al.steps, 0
	}
	return steps
}
