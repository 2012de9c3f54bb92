// Package cpulist reads lists of CPUs and sockets as libnuma and the kernel
// write them.
package cpulist

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Highest is the highest number in a list, as in the largest kernels.
const Highest = 8191

// libnuma reads numbers as C does: 010 is 8, and 0x10 is 16.
var numberPattern = regexp.MustCompile(`^(0[xX][0-9a-fA-F]+|[0-9]+)$`)

// Set is ascending numbers. It is written as the kernel does, as in "0-3,8".
type Set []int

// NewSet sorts numbers and drops repeats.
func NewSet(numbers ...int) Set { return slices.Compact(slices.Sorted(slices.Values(numbers))) }

// ParseSet reads a list of the kernel's, which may be empty.
func ParseSet(text string) (Set, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	list, err := Parse(text)
	var numbers []int
	for _, r := range list.ranges {
		for n := r.first; n <= r.last; n++ {
			numbers = append(numbers, n)
		}
	}
	return NewSet(numbers...), err
}

// Has reports whether n is in s.
func (s Set) Has(n int) bool {
	_, found := slices.BinarySearch(s, n)
	return found
}

// Within returns the numbers of s that other has too.
func (s Set) Within(other Set) Set {
	return slices.DeleteFunc(slices.Clone(s), func(n int) bool { return !other.Has(n) })
}

// Without returns the numbers of s that other lacks.
func (s Set) Without(other Set) Set { return slices.DeleteFunc(slices.Clone(s), other.Has) }

func (s Set) String() string {
	var parts []string
	for i := 0; i < len(s); i++ {
		part := strconv.Itoa(s[i])
		if first := i; i+1 < len(s) && s[i+1] == s[i]+1 {
			for i+1 < len(s) && s[i+1] == s[i]+1 {
				i++
			}
			part = fmt.Sprintf("%d-%d", s[first], s[i])
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ",")
}

// MarshalText keeps a large set short in JSON.
func (s Set) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText is the reverse of MarshalText.
func (s *Set) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSet(string(text))
	return err
}

// List is a request in libnuma's syntax, whose meaning depends on the machine.
type List struct {
	inverted, relative, all bool
	ranges                  []span
}

type span struct{ first, last int }

// Parse reads an optional "!", an optional "+", and numbers and ranges between
// commas, of which the last may be "all". Unlike libnuma it refuses an empty
// list and a range that runs backwards, which would not mean what they say.
func Parse(text string) (List, error) {
	var list List
	rest := strings.TrimSpace(text)
	rest, list.inverted = strings.CutPrefix(rest, "!")
	rest, list.relative = strings.CutPrefix(rest, "+")
	parts := strings.Split(rest, ",")
	for i, part := range parts {
		if strings.TrimSpace(part) == "all" && i == len(parts)-1 {
			list.all = true
			continue
		}
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		r := span{number(from), number(to)}
		if r.first < 0 || r.last < r.first {
			return List{}, fmt.Errorf(`%.80q is not a list such as "5", "0-3,8", "!0", "+0-1" or "all", with rising ranges of numbers up to %d`, text, Highest)
		}
		list.ranges = append(list.ranges, r)
	}
	return list, nil
}

// number returns -1 for what is not one.
func number(text string) int {
	text = strings.TrimSpace(text)
	n, err := strconv.ParseInt(text, 0, 32)
	if err != nil || n > Highest || !numberPattern.MatchString(text) {
		return -1
	}
	return int(n)
}

// Select applies the list to a machine that has those numbers, and gives a
// process the usual ones unless it asks. "all", "+" and "!" go by the usual ones,
// so an isolated CPU is taken only by its number. complete is false if the list
// names something that the machine lacks; a gap inside a range does not count.
func (l List) Select(present, usual Set) (chosen Set, complete bool) {
	var numbers []int
	complete = true
	for _, r := range l.ranges {
		if l.relative {
			complete = complete && r.last < len(usual)
			numbers = append(numbers, usual[min(r.first, len(usual)):min(r.last+1, len(usual))]...)
			continue
		}
		complete = complete && present.Has(r.first) && present.Has(r.last)
		for _, n := range present {
			if r.first <= n && n <= r.last {
				numbers = append(numbers, n)
			}
		}
	}
	if l.all {
		numbers = append(numbers, usual...)
	}
	if l.inverted {
		return usual.Without(NewSet(numbers...)), complete
	}
	return NewSet(numbers...), complete
}
