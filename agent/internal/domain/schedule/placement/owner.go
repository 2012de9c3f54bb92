package placement

import "slices"

// owner is what the solver keeps for an Owner.
type owner struct {
	of       *Owner
	strategy Strategy
	// position has each node's place among the candidates, from 1, or 0 if it is
	// none. It is nil if all nodes are.
	position []int32
	matches  []*match
	// Under Together, present counts its items on each node, and used lists the
	// nodes that have any.
	present []int32
	used    []int
}

func (s *solver) ownerOf(u *Unit) *owner {
	if s.lastOwner == nil || s.lastOwner.of != u.Owner {
		s.lastOwner = s.owners[u.Owner]
	}
	if s.lastOwner == nil {
		s.lastOwner = s.newOwner(u)
	}
	return s.lastOwner
}

func (s *solver) newOwner(u *Unit) *owner {
	o := &owner{of: u.Owner, strategy: u.Owner.Strategy}
	if o.strategy == Together {
		o.present = make([]int32, len(s.nodes))
	}
	if u.Owner.Candidates != nil {
		o.position = make([]int32, len(s.nodes))
		for i, name := range u.Owner.Candidates {
			for n := s.find(name); n != nowhere && n < len(s.nodes) && s.nodes[n].Name == name && o.position[n] == 0; n++ {
				o.position[n] = int32(i + 1)
			}
		}
	}
	put(&s.owners, u.Owner, o)
	return o
}

func (o *owner) mayUse(n int) bool { return o.position == nil || o.position[n] != 0 }

func (o *owner) enter(n int) {
	o.present[n]++
	if o.present[n] == 1 {
		o.used = append(o.used, n)
	}
}

func (o *owner) leave(n int) {
	o.present[n]--
	if o.present[n] == 0 {
		o.used = without(o.used, n)
	}
}

// without removes the last occurrence of value, in place.
func without[T comparable](list []T, value T) []T {
	i := len(list) - 1
	for list[i] != value {
		i--
	}
	return slices.Delete(list, i, i+1)
}

// including adds value unless the list has it.
func including[T comparable](list []T, value T) []T {
	if slices.Contains(list, value) {
		return list
	}
	return append(list, value)
}
