package inventory

import (
	"cmp"
	"slices"

	"terraform-provider-rh/internal/api"
)

// union leaves a and b as they are, so that states can share them.
func union(a, b api.Units) api.Units {
	all := slices.Concat(a, b)
	slices.SortFunc(all, func(x, y api.UnitRange) int { return cmp.Compare(x.First, y.First) })
	merged := all[:0]
	for _, r := range all {
		if last := len(merged) - 1; last >= 0 && r.First <= merged[last].Last+1 {
			merged[last].Last = max(merged[last].Last, r.Last)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

func overlap(a, b api.Units) bool {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].Last < b[0].First:
			a = a[1:]
		case b[0].Last < a[0].First:
			b = b[1:]
		default:
			return true
		}
	}
	return false
}

// lowest returns the first amount units, from next on, that are not taken.
func lowest(taken api.Units, next, amount int64) api.Units {
	var units api.Units
	for _, r := range taken {
		if gap := min(r.First-next, amount); gap > 0 {
			units = append(units, api.UnitRange{First: next, Last: next + gap - 1})
			amount -= gap
		}
		next = max(next, r.Last+1)
	}
	if amount > 0 {
		units = append(units, api.UnitRange{First: next, Last: next + amount - 1})
	}
	return units
}
