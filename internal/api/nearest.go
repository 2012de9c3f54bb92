package api

import (
	"strings"

	"github.com/agext/levenshtein"
)

// Nearest returns the known name that was most likely meant by a misspelt one, or ""
// if none resembles it. Of equally likely names it returns the first.
func Nearest(name string, known []string) string {
	const longestTypo = 256 // Comparing costs the product of the lengths.
	if len(name) > longestTypo {
		return ""
	}
	nearest, best := "", 0.0
	for _, candidate := range known {
		if score := resemblance(strings.ToLower(name), strings.ToLower(candidate)); score > best {
			nearest, best = candidate, score
		}
	}
	return nearest
}

// resemblance is 1 for equal names, and 0 for those that have too little in common.
func resemblance(a, b string) float64 {
	const enough = 0.5
	score := levenshtein.Similarity(a, b, nil)
	switch {
	case min(len(a), len(b)) >= 3 && (strings.Contains(a, b) || strings.Contains(b, a)):
		// A word too many or too few, as in restart_policy for restart, takes many edits.
		return max(score, 0.6+score/10)
	case score < enough:
		return 0
	}
	return score
}
