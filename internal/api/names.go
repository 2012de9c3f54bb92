package api

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

var notInIdentifier = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// FreeName returns the first of the spellings that is an identifier and is not
// taken, or else makes one of the first.
func FreeName[V any](taken map[string]V, spellings ...string) string {
	for _, name := range spellings {
		if _, used := taken[name]; !used && ValidComponentName(name) {
			return name
		}
	}
	base := fmt.Sprintf("%.56s", notInIdentifier.ReplaceAllString(cmp.Or(spellings...), "_"))
	if !ValidComponentName(base) {
		base = "_" + base
	}
	for name, n := base, 2; ; name, n = fmt.Sprint(base, "_", n), n+1 {
		if _, used := taken[name]; !used {
			return name
		}
	}
}

// AsName makes the name of a waveform out of any text.
func AsName(text string) string {
	if ValidName(text) {
		return text
	}
	return cmp.Or(fmt.Sprintf("%.63s", strings.TrimLeft(notInIdentifier.ReplaceAllString(text, "_"), "_-")), "imported")
}
