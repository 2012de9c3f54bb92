package property

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
)

// afterRealPart matches the sign, the character in the place of the j, and the rest.
var afterRealPart = onFirstUse(`(?s)^\s*(\S)\s*\S\s*(.*)`)

// convertComplex reads A+jB as REDHAWK does, from a C++ stream: the parts are
// decimal, and all that follows the first fault is 0.
func convertComplex(typ, text string) json.RawMessage {
	prefix := decimalIntegerPrefix()
	if isFloat(typ) {
		prefix = decimalFloatPrefix()
	}
	switch {
	case strings.HasPrefix(text, "j"):
		text = "0+" + text
	case strings.HasPrefix(text, "-j"):
		text = "0" + text
	}
	text = strings.TrimSpace(text)
	realText, imagText, negated := prefix.FindString(text), "", false
	realPart, ok := complexPart(typ, realText, false)
	rest := afterRealPart().FindStringSubmatch(text[len(realText):])
	if ok && rest != nil && strings.Contains(text, "j") {
		imagText, negated = prefix.FindString(rest[2]), rest[1] == "-"
	}
	imagPart, _ := complexPart(typ, imagText, negated)
	return Encode(map[string]json.RawMessage{"real": realPart, "imag": imagPart})
}

// complexPart reads a decimal number, and reports whether a stream would go on
// after it. One that is too large becomes the limit of its type.
func complexPart(typ, text string, negated bool) (json.RawMessage, bool) {
	sign := int64(1)
	if negated {
		sign = -1
	}
	switch typ {
	case "float", "double":
		most := math.MaxFloat64
		if typ == "float" {
			most = math.MaxFloat32
		}
		number, err := strconv.ParseFloat(text, bitsOf[typ])
		return floatOf(typ, float64(sign)*min(max(number, -most), most)), err == nil
	case "boolean":
		whole, err := strconv.ParseInt(text, 10, 64)
		return marshal(whole != 0), err == nil && (whole == 0 || whole == 1)
	case "char":
		whole, ok := streamInteger("long", text)
		return wrapped("octet", sign*whole), ok
	case "octet":
		whole, ok := streamInteger("ulong", text)
		return wrapped("octet", sign*whole), ok
	}
	whole, ok := streamInteger(typ, text)
	return wrapped(typ, sign*whole), ok
}

func streamInteger(typ, text string) (int64, bool) {
	if integerRanges[typ].least < 0 {
		whole, err := strconv.ParseInt(text, 10, bitsOf[typ])
		return whole, err == nil
	}
	size, err := strconv.ParseUint(strings.TrimLeft(text, "+-"), 10, bitsOf[typ])
	if err == nil && text[0] == '-' {
		size = -size
	}
	return int64(size), err == nil
}
