package secrets

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
)

const (
	// minHeldLine is the shortest start of a value for which the end of a line is held back. Without
	// it, each line that ends with a value's first letter would reach the log only with the next line.
	minHeldLine = 4
	// maxHeld bounds what is held back, since any number of empty lines could follow the start of a value.
	maxHeld = 8 * api.MaxSecretBytes
)

// Masker replaces the values of secrets in a stream of output. It finds a value however that is cut
// into writes, and ignores white space, so also one that is wrapped or indented.
type Masker struct {
	patterns []pattern
	// tail is the end of the input so far, which may be the start of a value. Its first done bytes have been passed on.
	tail []byte
	done int
}

// pattern is one spelling of a value, without white space.
type pattern struct {
	text []byte
	mask string
}

// NewMasker returns nil if there is nothing to mask.
func NewMasker(values Values) *Masker {
	if len(values) == 0 {
		return nil
	}
	m := &Masker{}
	for ref, value := range values {
		for _, spelling := range api.Spellings(value) {
			text, _ := withoutSpace([]byte(spelling))
			m.patterns = append(m.patterns, pattern{text, "[secret " + ref.Spec().Name + "]"})
		}
	}
	return m
}

// Mask returns a whole text with the values replaced.
func (v Values) Mask(text string) string {
	if len(v) == 0 || text == "" {
		return text
	}
	m := NewMasker(v)
	return string(append(m.Write([]byte(text)), m.Flush()...))
}

// Write takes the next piece of the stream, and returns what may be passed on now.
func (m *Masker) Write(piece []byte) (out []byte) {
	input := slices.Concat(m.tail, piece)
	text, positions := withoutSpace(input)
	done := m.done
	for _, found := range m.find(text) {
		start, end := int(positions[found.start]), int(positions[found.end-1])+1
		if end > done {
			out = append(append(out, input[done:max(done, start)]...), found.mask...)
			done = end
		}
	}

	open, tailStart := m.openStart(text), len(input)
	if open > 0 {
		tailStart = max(int(positions[len(text)-open]), len(input)-maxHeld)
	}
	passed := max(done, tailStart)
	if open < minHeldLine && bytes.HasSuffix(input, []byte("\n")) {
		passed = len(input)
	}
	m.tail, m.done = bytes.Clone(input[tailStart:]), passed-tailStart
	return append(out, input[done:passed]...)
}

// Flush returns what is held back, at the end of the stream.
func (m *Masker) Flush() []byte {
	held := m.tail[m.done:]
	m.tail, m.done = nil, 0
	return held
}

type match struct {
	start, end int
	mask       string
}

// find returns the places of the patterns in order, and of those at one place the longest first.
func (m *Masker) find(text []byte) (matches []match) {
	for _, p := range m.patterns {
		for from := 0; ; {
			i := bytes.Index(text[from:], p.text)
			if i < 0 {
				break
			}
			matches = append(matches, match{from + i, from + i + len(p.text), p.mask})
			from += i + len(p.text)
		}
	}
	slices.SortFunc(matches, func(a, b match) int { return cmp.Or(a.start-b.start, b.end-a.end, strings.Compare(a.mask, b.mask)) })
	return matches
}

// openStart returns the length of the longest end of text that more input could complete to a pattern.
func (m *Masker) openStart(text []byte) (longest int) {
	for _, p := range m.patterns {
		for n := min(len(p.text)-1, len(text)); n > longest; n-- {
			if text[len(text)-n] == p.text[0] && bytes.HasSuffix(text, p.text[:n]) {
				longest = n
			}
		}
	}
	return longest
}

// withoutSpace also returns the position in input of each byte that it keeps.
func withoutSpace(input []byte) (text []byte, positions []int32) {
	text, positions = make([]byte, 0, len(input)), make([]int32, 0, len(input))
	for i, b := range input {
		if b != '\n' && b != '\r' && b != ' ' && b != '\t' {
			text, positions = append(text, b), append(positions, int32(i))
		}
	}
	return text, positions
}
