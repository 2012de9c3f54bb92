package placement

import (
	"fmt"
	"slices"
)

// ties is what makes a node's answer to an item depend on which other components
// are there or nearby. A new constraint of that sort adds its demand here, and
// its state to occupancy.
type ties struct {
	// Both are sorted. keys has only those that someone excludes.
	keys, excludes []string
	// excluders are the members that excludes comes from.
	excluders []AntiAffinity
	seats     []seat
	meshes    []*mesh
	claims    []*claim
	// conflict is set if the item's own members cannot share a node.
	conflict *conflict
}

type conflict struct {
	unit           int
	member, reason string
}

// tiesOf sums up the ties of units that share a node. It is nil if they have none.
func (s *solver) tiesOf(units []int) *ties {
	var t *ties
	for _, u := range units {
		for i := range s.units[u].Members {
			m := &s.units[u].Members[i]
			shunned, claims := s.occupancy.shunned[m.Key], s.claims != nil && s.claims[u][i] != nil
			if !shunned && !claims && len(m.Excludes) == 0 && m.Role == nil && m.Mesh == "" {
				continue
			}
			if t == nil {
				t = &ties{}
			}
			if claims {
				t.claims = append(t.claims, s.claims[u][i])
			}
			if reason := s.tie(t, m, shunned); reason != "" && t.conflict == nil {
				t.conflict = &conflict{u, m.Name, reason}
			}
		}
	}
	return t
}

// tie adds a member to t, and says why it cannot be with those added before.
func (s *solver) tie(t *ties, m *Member, shunned bool) (reason string) {
	excludes := sorted(m.Excludes)
	if key, found := firstShared(excludes, t.keys); found {
		reason = m.Key + " excludes " + key
	} else if _, found := slices.BinarySearch(t.excludes, m.Key); found {
		reason = t.excluderOf(m.Key) + " excludes " + m.Key
	}
	if len(m.Excludes) > 0 {
		t.excluders = append(t.excluders, m.AntiAffinity)
	}
	if shunned {
		t.keys = union(t.keys, []string{m.Key})
	}
	t.excludes = union(t.excludes, excludes)
	if m.Mesh != "" {
		t.meshes = including(t.meshes, s.occupancy.meshNamed(m.Mesh))
	}
	if m.Role != nil {
		if seat := t.addSeat(s.occupancy.groupOf(m.Role), m.Role.AtMost); seat.count > seat.atMost {
			reason = fmt.Sprintf("%d of them have role %s, which allows %d per %s", seat.count, m.Role.Group, seat.atMost, seat.group.zones.per())
		}
	}
	return reason
}

func (t *ties) excluderOf(key string) string {
	return t.excluders[slices.IndexFunc(t.excluders, func(c AntiAffinity) bool { return slices.Contains(c.Excludes, key) })].Key
}

func (t *ties) addSeat(g *group, atMost int) seat {
	i := slices.IndexFunc(t.seats, func(s seat) bool { return s.group == g })
	if i < 0 {
		i, t.seats = len(t.seats), append(t.seats, seat{group: g, atMost: atMost})
	}
	t.seats[i] = seat{g, t.seats[i].count + 1, min(t.seats[i].atMost, atMost)}
	return t.seats[i]
}

func (t *ties) equal(other *ties) bool {
	if t == nil || other == nil {
		return t == other
	}
	return slices.Equal(t.keys, other.keys) && slices.Equal(t.excludes, other.excludes) &&
		slices.Equal(t.seats, other.seats) && slices.Equal(t.meshes, other.meshes) &&
		slices.EqualFunc(t.claims, other.claims, (*claim).fitsAs)
}

// countable reports whether filling the nodes one by one places as many items
// with these ties as any other way would. Claims do not change that, as they bear
// on one node only.
func (t *ties) countable() bool { return len(t.meshes) == 0 && len(t.seats) <= 1 }

// sorted returns the keys themselves if they are in order, and otherwise a sorted copy.
func sorted(keys []string) []string {
	if slices.IsSorted(keys) {
		return keys
	}
	return slices.Sorted(slices.Values(keys))
}

// union takes two sorted lists, and may change the first.
func union(set, more []string) []string {
	before := len(set)
	for _, key := range more {
		_, found := slices.BinarySearch(set[:before], key)
		if !found {
			set = append(set, key)
		}
	}
	if len(set) > before {
		slices.Sort(set)
	}
	return set
}

// firstShared takes two sorted lists, and reads the whole of only the shorter.
func firstShared(a, b []string) (string, bool) {
	if len(b) < len(a) {
		a, b = b, a
	}
	for _, key := range a {
		_, found := slices.BinarySearch(b, key)
		if found {
			return key, true
		}
	}
	return "", false
}
