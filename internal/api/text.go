package api

import (
	"strings"
	"unicode"
)

// Printable makes a component's output or a file name safe for a terminal, by
// replacing control characters other than line feed and tab.
func Printable(s string) string {
	// Logs are long, and nearly always plain ASCII.
	plain := 0
	for plain < len(s) && (' ' <= s[plain] && s[plain] <= '~' || s[plain] == '\n') {
		plain++
	}
	if plain == len(s) {
		return s
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n"))
}
