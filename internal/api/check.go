package api

import (
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

var (
	namePattern       = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,62}$`)
	identifierPattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,62}$`)
	// The lengths of these are checked apart, since a pattern takes memory for each repetition that it counts.
	variablePattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	hostPattern     = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.-]*$`)
)

func validVariable(s string) bool { return len(s) <= 255 && variablePattern.MatchString(s) }

func validHost(s string) bool { return len(s) <= 253 && hostPattern.MatchString(s) }

// NameRule says in words what ValidName accepts.
const NameRule = `up to 63 letters, digits, "_", "." and "-", starting with a letter or digit`

// ValidName reports whether s can name a node, reservation or waveform. Such a
// name is also safe as a file name and in a URL.
func ValidName(s string) bool { return namePattern.MatchString(s) }

// ValidComponentName reports whether s can name a component. Such a name is also
// safe as a file name.
func ValidComponentName(s string) bool { return identifierPattern.MatchString(s) }

// ValidHash reports whether s is a SHA-256 in lower-case hexadecimal.
func ValidHash(s string) bool { return len(s) == 64 && strings.Trim(s, "0123456789abcdef") == "" }

// Sorted ranges over m in the order of its keys.
func Sorted[M ~map[string]V, V any](m M) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		keys := slices.AppendSeq(make([]string, 0, len(m)), maps.Keys(m))
		slices.Sort(keys)
		for _, key := range keys {
			if !yield(key, m[key]) {
				return
			}
		}
	}
}

// checker collects the problems of one spec. An unknown value arrives as its
// type's zero, so nothing is held against it.
type checker struct {
	unknown  SortedPaths
	problems []Problem
}

func newChecker(unknown Paths) *checker { return &checker{unknown: SortPaths(unknown)} }

// maxProblems keeps the answer to a spec that is wrong throughout short.
const maxProblems = 100

func (c *checker) fail(path Path, format string, args ...any) {
	if !c.unknown.Cover(path) {
		c.refuse(path, format, args...)
	}
}

// refuse is fail for a problem that an unknown value cannot have.
func (c *checker) refuse(path Path, format string, args ...any) {
	if len(c.problems) < maxProblems {
		c.problems = append(c.problems, Problem{Path: path, Message: fmt.Sprintf(format, args...)})
	}
}

func (c *checker) name(path Path, s string) {
	if !ValidName(s) {
		c.fail(path, "%.80q is not a valid name: use %s", s, NameRule)
	}
}

func (c *checker) identifier(path Path, what, s string) {
	if !identifierPattern.MatchString(s) {
		c.fail(path, `%.80q is not a valid %s name: use up to 63 letters, digits, "_" and "-", starting with a letter or "_"`, s, what)
	}
}

func (c *checker) candidates(path Path, nodes []string) {
	if nodes != nil && len(nodes) == 0 {
		c.fail(path, "an empty list allows no node; leave the attribute out to allow all")
	}
	if !c.atMost(path, len(nodes), MaxCandidateNodes, "nodes") {
		return
	}
	for i, node := range nodes {
		c.name(path.To(strconv.Itoa(i)), node)
	}
}

func (c *checker) cores(path Path, cores *float64) {
	if cores != nil && *cores != 0 && (*cores < 0.001 || *cores > MaxCores) {
		c.fail(path, "%v is not a number of cores: use 0, or from 0.001 to %d", *cores, MaxCores)
	}
}

func (c *checker) amount(path Path, n *int64, of, unit string) {
	if n != nil && (*n < 0 || *n > MaxMemoryMB) {
		c.fail(path, "%d is not an amount of %s: use from 0 to %d %s", *n, of, int64(MaxMemoryMB), unit)
	}
}

func (c *checker) memory(path Path, mb *int64) { c.amount(path, mb, "memory", "MB") }

func (c *checker) diskAndNetwork(at Path, mb, mbps *int64) {
	c.amount(at.To("disk_mb"), mb, "disk", "MB")
	c.amount(at.To("network_mbps"), mbps, "bandwidth", "Mbit/s")
}

func (c *checker) duration(path Path, s *string) {
	if s == nil {
		return
	}
	if d, err := time.ParseDuration(*s); err != nil || d <= 0 || d > MaxDuration {
		c.fail(path, `%.80q is not a duration above zero and up to 24h, such as "500ms" or "2m"`, *s)
	}
}

func (c *checker) oneOf(path Path, s *string, allowed []string) {
	if s != nil && !slices.Contains(allowed, *s) {
		c.fail(path, "%.80q is not one of %q", *s, allowed)
	}
}

// word checks text that is matched exactly and printed in explanations.
func (c *checker) word(path Path, s string) {
	if s == "" || len(s) > maxWordBytes || strings.ContainsFunc(s, unicode.IsControl) {
		c.fail(path, "%.80q must be 1 to 255 bytes of text with no control characters", s)
	}
}

func (c *checker) pairs(path Path, pairs map[string]string) {
	if !c.atMost(path, len(pairs), MaxEntries, "entries") {
		return
	}
	for key, value := range Sorted(pairs) {
		c.word(path, key)
		if value != "" {
			c.word(path.To(key), value)
		}
	}
}

// argument checks text that goes to execve. It may be a secret, so it is not quoted.
func (c *checker) argument(path Path, s string) {
	if len(s) > MaxArgumentBytes {
		c.refuse(path, "the value is %d bytes long, and the limit is %d", len(s), MaxArgumentBytes)
	}
	if strings.ContainsRune(s, 0) {
		c.fail(path, "the value holds a NUL character, which no process can be given")
	}
}

func (c *checker) variable(path Path, name string) {
	switch {
	case !validVariable(name):
		c.fail(path, `%.80q is not a variable name: use letters, digits and "_", not starting with a digit`, name)
	case reservedVariable(name):
		c.fail(path, "%s is set by the agent; choose another name", name)
	}
}

func (c *checker) env(path Path, env map[string]string) {
	for name, value := range Sorted(env) {
		c.variable(path, name)
		c.argument(path.To(name), value)
	}
}
