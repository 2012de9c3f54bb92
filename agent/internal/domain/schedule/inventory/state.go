package inventory

import (
	"slices"

	"terraform-provider-rh/internal/api"
)

// Held is a holding with the name that messages give its holder.
type Held struct {
	Holder  string
	Holding api.Holding
}

// State is a tree with what is held of it.
type State struct {
	usage
	taken []api.Units // by pool
	held  []Held
	// missing has, by pool, the paths of the devices that the node lacks. Their units are among the taken ones.
	missing map[int][]string
	// likeness is not kept up in a fork, which leaves the package only as Allocation.After.
	likeness Likeness
}

// State counts holdings, whether they run or are only planned. They may
// overlap, as two versions of a component do, and may no longer match the
// tree: what can still be located stays in use.
func (t *Tree) State(held []Held) *State {
	s := &State{
		usage: usage{t, make([]int64, len(t.pools)), make([]load, len(t.providers))},
		taken: make([]api.Units, len(t.pools)),
	}
	for p := range t.pools {
		s.free[p] = t.pools[p].capacity
	}
	for _, h := range held {
		s.hold(h.Holder, h.Holding)
	}
	s.likeness = Likeness{t.likeness, s.shape()}
	return s
}

// Provides reports whether any provider has the class, free or not.
func (s *State) Provides(class string) bool { return len(s.tree.byClass[class]) > 0 }

// fork returns a copy that hold may change.
func (s *State) fork() *State {
	return &State{usage: s.clone(), taken: slices.Clone(s.taken), held: slices.Clip(s.held), missing: s.missing}
}

func (s *State) hold(holder string, holding api.Holding) {
	s.held = append(s.held, Held{holder, holding})
	for _, g := range holding {
		switch n, p := s.tree.find(g); {
		case p != none:
			s.taken[p] = union(s.taken[p], g.Units)
			s.free[p] = s.tree.pools[p].capacity - s.taken[p].Count()
			s.count(n, s.tree.pools[p].exclusive, 1)
		case n != none:
			s.count(n, api.Inventory{}.IsExclusive(g.Class), 1)
		default:
			// An accelerator that is no longer listed still fills its slot.
			if slot, ok := s.tree.byName[g.Slot]; ok {
				s.countBeneath(slot, true, 1)
			}
		}
	}
}

// grant holds the lowest free units of pool p.
func (s *State) grant(holder string, p int, amount int64) api.Grant {
	pool := &s.tree.pools[p]
	provider := &s.tree.providers[pool.provider]
	units := lowest(s.taken[p], pool.reserved, amount)
	g := api.Grant{Class: pool.class, Provider: provider.name, Amount: amount, Units: units, Devices: pool.paths(units)}
	if provider.accelerator != "" {
		g.Slot, g.Accelerator = s.tree.providers[provider.parent].name, provider.accelerator
	}
	s.hold(holder, api.Holding{g})
	return g
}

// holderOf returns the first grant that matches, and who holds it.
func (s *State) holderOf(matches func(api.Grant) bool) (string, api.Grant) {
	for _, h := range s.held {
		if i := slices.IndexFunc(h.Holding, matches); i >= 0 {
			return h.Holder, h.Holding[i]
		}
	}
	return "", api.Grant{}
}
