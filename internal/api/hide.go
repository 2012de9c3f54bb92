package api

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Terraform does not tell a provider which values are sensitive, and what an apply prints ends up in
// CI logs. So text that is quoted from a component shows none of the values that the user gave it.
// Each is replaced by its name, which is enough for whoever has the configuration.

const (
	// A value that is shorter than minInfix is hidden only where it is a whole word or number.
	minInfix = 4
	// A line or an encoding of a value that is shorter than minPart could well be other text.
	minPart = 6
)

var (
	// assignment matches an argument such as --password=VALUE.
	assignment = regexp.MustCompile(`^[\w.-]+=(.+)$`)
	// urlPassword matches the password in a URL such as postgres://me:PASSWORD@host.
	urlPassword = regexp.MustCompile(`://[^\s:/]*:([^\s/]+)@`)
	// word matches what stands between the delimiters of a script or a URL.
	word = regexp.MustCompile(`[^\s'"=:;,@&|/?()<>]+`)
	// These match the text before and after a short value that is only a part of a decimal number or an address.
	numberBefore = regexp.MustCompile(`[0-9]\.?$`)
	numberAfter  = regexp.MustCompile(`^([0-9]|\.0*[1-9])`)
)

// Spellings returns the forms in which a program is likely to print a value: trimmed, line by line,
// escaped for JSON or a URL, and in base64. None is empty.
func Spellings(value string) []string {
	quoted := jsonText(value)
	parts := append(strings.Split(value, "\n"), quoted[1:len(quoted)-1], url.QueryEscape(value), base64.RawStdEncoding.EncodeToString([]byte(value)))
	spellings := []string{strings.TrimSpace(value)}
	for _, part := range parts {
		part = strings.TrimSpace(part)
		if len(part) >= minPart {
			spellings = append(spellings, part)
		}
	}
	slices.Sort(spellings)
	return slices.DeleteFunc(slices.Compact(spellings), func(s string) bool { return s == "" })
}

// AddArguments adds to values the arguments of a command, under names such as command[2]. The
// program is left out, since an error must be able to say which one was not found.
func AddArguments(values map[string]string, attribute string, command []string) {
	for i := 1; i < len(command); i++ {
		var literal []string
		for text := range pieces(command[i]) {
			literal = append(literal, text)
		}
		values[fmt.Sprintf("%s[%d]", attribute, i)] = strings.Join(literal, "\n")
	}
}

// HideValues writes $NAME in place of each value that the user gave. Of a value that is JSON, as a
// nested property is, it hides each leaf too, as $NAME.KEY or $NAME[INDEX].
func HideValues(text string, values map[string]string) string {
	if text == "" {
		return ""
	}
	h := hidden{names: map[string]string{}, longest: len(text)}
	for name, value := range Sorted(values) {
		if !givenByAgent(name) {
			h.addValue("$"+name, value)
		}
	}
	return h.replaceIn(text)
}

// hidden has, by spelling, the name to write in its place. It takes no spelling that is longer than the text.
type hidden struct {
	names   map[string]string
	longest int
}

func (h hidden) addValue(name, value string) {
	h.addSpellings(name, value)
	var nested any
	decoder := json.NewDecoder(strings.NewReader(value))
	decoder.UseNumber()
	if json.Valid([]byte(value)) && decoder.Decode(&nested) == nil {
		h.addLeaves(name, nested)
	}
	match := assignment.FindStringSubmatch(value)
	if match != nil {
		h.addSpellings(name, match[1])
	}
	for _, inURL := range urlPassword.FindAllStringSubmatch(value, -1) {
		h.addSpellings(name, inURL[1])
	}
	// A script or a URL may have a password in it. To hide all its words would hide every message of the script.
	for _, w := range word.FindAllString(value, -1) {
		if len(w) >= minPart && strings.ContainsFunc(w, unicode.IsLetter) && strings.ContainsFunc(w, unicode.IsDigit) {
			h.addSpellings(name, w)
		}
	}
}

func (h hidden) addLeaves(name string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, inner := range Sorted(value) {
			h.addLeaves(name+"."+key, inner)
		}
	case []any:
		for i, inner := range value {
			h.addLeaves(fmt.Sprintf("%s[%d]", name, i), inner)
		}
	default:
		h.addSpellings(name, fmt.Sprint(value))
	}
}

func (h hidden) addSpellings(name, value string) {
	for _, s := range Spellings(value) {
		onlyPunctuation := len(s) < minInfix && !strings.ContainsFunc(s, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
		if len(s) <= h.longest && !onlyPunctuation {
			h.names[s] = cmp.Or(h.names[s], name)
		}
	}
}

// replaceIn tries every position, so that of two values that overlap neither is left in part.
func (h hidden) replaceIn(text string) string {
	byStart := map[string][]string{}
	for _, s := range slices.SortedFunc(maps.Keys(h.names), func(a, b string) int { return len(b) - len(a) }) {
		start := s[:min(len(s), minInfix)]
		byStart[start] = append(byStart[start], s)
	}
	var result strings.Builder
	done := 0
	for i := range len(text) {
		s := longestAt(text, i, byStart)
		switch {
		case s != "" && i+len(s) > done:
			result.WriteString(h.names[s])
			done = i + len(s)
		case i >= done:
			result.WriteByte(text[i])
		}
	}
	return result.String()
}

// longestAt returns the longest spelling that stands at a position of the text, or "".
func longestAt(text string, at int, byStart map[string][]string) string {
	rest := text[at:]
	for n := min(minInfix, len(rest)); n > 0; n-- {
		for _, s := range byStart[rest[:n]] {
			if strings.HasPrefix(rest, s) && (len(s) >= minInfix || standsAlone(text[max(0, at-2):at], s, rest[len(s):])) {
				return s
			}
		}
	}
	return ""
}

// standsAlone reports whether s continues neither a word nor a number of the text around it.
func standsAlone(before, s, after string) bool {
	isDigit := func(b byte) bool { return '0' <= b && b <= '9' }
	isLetter := func(b byte) bool { return unicode.IsLetter(rune(b)) }
	first, last := s[0], s[len(s)-1]
	switch {
	case isDigit(first) && numberBefore.MatchString(before), isDigit(last) && numberAfter.MatchString(after):
		return false
	case isLetter(first) && before != "" && isLetter(before[len(before)-1]), isLetter(last) && after != "" && isLetter(after[0]):
		return false
	}
	return true
}
