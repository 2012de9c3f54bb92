package api

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// Printable makes a component's output or a file name safe for a terminal, by
// replacing control characters other than line feed and tab.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n"))
}

// shortestSecret keeps values such as "1" and "true" from being hidden.
const shortestSecret = 6

// HideValues writes $NAME for the value of each variable that the user gave, as
// a component may have printed a secret, and plans are posted for review.
func HideValues(text string, env map[string]string) string {
	// A program may print a value trimmed, or line by line.
	names := map[string]string{}
	for name, value := range Sorted(env) {
		for _, part := range append(strings.Split(value, "\n"), value) {
			part = strings.TrimSpace(part)
			if len(part) >= shortestSecret && len(part) <= len(text) && !givenByAgent(name) {
				names[part] = "$" + name
			}
		}
	}
	var pairs []string
	for _, part := range slices.SortedFunc(maps.Keys(names), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }) {
		pairs = append(pairs, part, names[part])
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
