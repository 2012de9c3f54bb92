package api

import "slices"

// SortedPaths answers as Paths does, by a binary search. It is for asking many times.
type SortedPaths struct{ Paths }

// SortPaths leaves ps as it is.
func SortPaths(ps Paths) SortedPaths {
	return SortedPaths{slices.SortedFunc(slices.Values(ps), slices.Compare)}
}

func (s SortedPaths) search(p Path) (int, bool) {
	return slices.BinarySearchFunc(s.Paths, p, slices.Compare)
}

// Cover reports whether any of the paths is or holds the value at p.
func (s SortedPaths) Cover(p Path) bool {
	for length := range len(p) + 1 {
		_, found := s.search(p[:length])
		if found {
			return true
		}
	}
	return false
}

// Touch reports whether any of the paths is, holds or lies within the value at p.
// A step "*" in p stands for every key.
func (s SortedPaths) Touch(p Path) bool {
	if slices.Contains(p, "*") {
		return s.Paths.Touch(p)
	}
	// Those that lie within p follow it directly.
	next, _ := s.search(p)
	return s.Cover(p) || s.Paths[next:min(next+1, len(s.Paths))].Touch(p)
}
