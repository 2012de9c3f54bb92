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
	var pairs []string
	longestFirst := func(a, b string) int { return cmp.Or(len(env[b])-len(env[a]), strings.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(env), longestFirst) {
		if len(env[name]) >= shortestSecret && !slices.Contains(identityVariables, name) && !strings.HasPrefix(name, portPrefix) {
			pairs = append(pairs, env[name], "$"+name)
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
