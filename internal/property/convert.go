package property

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	"terraform-provider-rh/internal/api"
)

// These match as much of a text as C's number parsers read.
var (
	integerPrefix        = onFirstUse(`^[+-]?(0[xX][0-9a-fA-F]+|0[0-7]*|\d+)`)
	decimalIntegerPrefix = onFirstUse(`^[+-]?\d+`)
	decimalFloatPrefix   = onFirstUse(`^[+-]?` + decimalFloat)
	floatPrefix          = onFirstUse(`^[+-]?(?i:inf(inity)?|nan(\(\w*\))?|0x([0-9a-f]+\.?[0-9a-f]*|\.[0-9a-f]+)(p[+-]?\d+)?|` + decimalFloat + `)`)
	timePrefix           = onFirstUse(`^` + timeField + `:` + timeField + `:` + timeField + `::` + timeField + `:` + timeField + `:\s*(\d+)(\.\d*)?`)
)

const (
	decimalFloat = `(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?`
	timeField    = `\s*([+-]?\d+)`
)

// Convert returns the value that REDHAWK 2.2's domain gives a literal in a profile:
// a simple, or one element if p is a sequence. That is not always what the literal
// seems to say, but it is what the component has always been sent. Convert refuses
// what REDHAWK refuses, except for white space after a number. Min and Max are not checked.
func Convert(p api.Property, text string) (json.RawMessage, error) {
	switch {
	case p.Complex:
		return convertComplex(p.Type, text), nil
	case p.Type == "boolean":
		value, _ := boolean(text)
		return marshal(string(value) == "true"), nil
	case p.Type == "char":
		// It is the first byte of a C string. A char is spelled as Latin-1.
		return marshal(string(rune((text + "\x00")[0]))), nil
	case p.Type == "utctime":
		return convertTime(text)
	case p.Type == "objref":
		text = strings.TrimSpace(text)
	case Numeric(p.Type):
		return convertNumber(p, text)
	}
	return Parse(p, text)
}

func convertNumber(p api.Property, text string) (json.RawMessage, error) {
	number := strings.TrimSpace(text)
	float := floatPrefix().FindString(number)
	// REDHAWK does not check the elements of a sequence.
	accepted := p.Shape == api.ShapeSequence || text == "(null)" || float != "" && float == number
	if isFloat(p.Type) {
		if !accepted {
			return nil, errors.New("the value is not a number")
		}
		return floatOf(p.Type, cFloat(float, p.Type)), nil
	}
	if !accepted && text != "" {
		return nil, errors.New("the value is not a whole number")
	}
	prefix, base := integerPrefix(), 0
	if p.Shape == api.ShapeSequence && p.Type == "ulong" {
		// This one kind of sequence is read with atoll, which knows neither hex nor octal.
		prefix, base = decimalIntegerPrefix(), 10
	}
	// As strtoll does, ParseInt gives 0 for no digits and the nearest limit for too many.
	whole, _ := strconv.ParseInt(prefix.FindString(number), base, 64)
	return wrapped(p.Type, whole), nil
}

// cFloat returns the number that floatPrefix has matched, or 0 if it matched nothing.
func cFloat(text, typ string) float64 {
	text = strings.ToLower(text)
	switch {
	case strings.Contains(text, "nan"):
		text = "nan"
	case strings.Contains(text, "x") && !strings.Contains(text, "p"):
		text += "p0"
	}
	number, _ := strconv.ParseFloat(text, bitsOf[typ])
	return number
}

// wrapped keeps as many low bits as the integer type has, as a cast in C does.
func wrapped(typ string, whole int64) json.RawMessage {
	unused := 64 - bitsOf[typ]
	if integerRanges[typ].least < 0 {
		return marshal(whole << unused >> unused)
	}
	return marshal(uint64(whole) << unused >> unused)
}

// convertTime carries over what is out of range, so that 30 February is in March.
// Text that is no time gives "", which stands for a time that is not set.
func convertTime(text string) (json.RawMessage, error) {
	if text == "now" {
		return marshal(text), nil
	}
	parts := timePrefix().FindStringSubmatch(text)
	if parts == nil {
		return marshal(""), nil
	}
	var n [6]int
	for i := range n {
		n[i], _ = strconv.Atoi(parts[i+1])
	}
	moment := time.Date(n[0], time.Month(n[1]), n[2], n[3], n[4], n[5], 0, time.UTC)
	return utcTime(moment.Format(utcLayout) + parts[7])
}
