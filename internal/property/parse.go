package property

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"terraform-provider-rh/internal/api"
)

// dialect is who wrote a value. A profile may use C's notation, while a user is
// told of anything that would not arrive as it was written.
type dialect int

const (
	byUser dialect = iota
	byProfile
)

// Parse returns what a literal says, such as the bound of a range or an argument on
// a command line. A leading zero means octal, an integer loses its fraction, and a
// float that is too large is infinite. Min and Max are not checked.
// For the value that REDHAWK gives a property, see Convert.
func Parse(p api.Property, text string) (json.RawMessage, error) {
	return byProfile.simple(p, text)
}

// Known reports whether a PRF may name the type.
func Known(typ string) bool {
	switch typ {
	case "boolean", "char", "string", "objref", "utctime":
		return true
	}
	return Numeric(typ)
}

func (d dialect) simple(p api.Property, text string) (json.RawMessage, error) {
	if p.Complex {
		re, im := splitComplex(text)
		return d.complexOf(p.Type, re, im)
	}
	switch p.Type {
	case "string", "objref":
		if strings.ContainsRune(text, 0) {
			return nil, errors.New("the value holds a NUL, which CORBA cannot carry")
		}
		return marshal(text), nil
	case "char":
		if len(text) != 1 || text[0] >= utf8.RuneSelf {
			return nil, errors.New("the value is not one ASCII character")
		}
		return marshal(text), nil
	case "utctime":
		return utcTime(strings.TrimSpace(text))
	}
	return d.quantity(p.Type, text)
}

// quantity reads the types that a complex can be made of.
func (d dialect) quantity(typ, text string) (json.RawMessage, error) {
	text = strings.TrimSpace(text)
	switch typ {
	case "boolean":
		return boolean(text)
	case "float", "double":
		return d.float(text, typ)
	}
	return d.integer(text, typ)
}

func boolean(text string) (json.RawMessage, error) {
	switch text {
	case "true", "True", "TRUE", "1":
		return marshal(true), nil
	case "false", "False", "FALSE", "0":
		return marshal(false), nil
	}
	return nil, errors.New("the value is neither true nor false")
}

func splitComplex(text string) (re, im string) {
	before, after, found := strings.Cut(text, "j")
	if !found {
		return text, "0"
	}
	before, after = strings.TrimSpace(before), strings.TrimSpace(after)
	re, negative := strings.CutSuffix(before, "-")
	if negative {
		after = "-" + after
	} else {
		re, found = strings.CutSuffix(before, "+")
		if !found && re != "" {
			return text, "0"
		}
	}
	if re == "" {
		re = "0"
	}
	return re, after
}

func (d dialect) complexOf(typ, re, im string) (json.RawMessage, error) {
	if typ == "char" {
		typ = "octet"
	}
	realPart, err := d.quantity(typ, re)
	if err != nil {
		return nil, fmt.Errorf("the real part of a complex such as 4+j5: %w", err)
	}
	imagPart, err := d.quantity(typ, im)
	if err != nil {
		return nil, fmt.Errorf("the imaginary part of a complex such as 4+j5: %w", err)
	}
	return Encode(map[string]json.RawMessage{"real": realPart, "imag": imagPart}), nil
}

const utcLayout = "2006:1:2::15:4:5"

// utcForm holds apart the fraction, which may be finer than a time.Time's.
var utcForm = regexp.MustCompile(`^(\d{4}:\d\d?:\d\d?::\d\d?:\d\d?:\d\d?)(\.\d*)?$`)

func utcTime(text string) (json.RawMessage, error) {
	if text == "now" {
		return marshal(text), nil
	}
	if parts := utcForm.FindStringSubmatch(text); parts != nil {
		if t, err := time.Parse(utcLayout, parts[1]); err == nil {
			fraction := strings.TrimSuffix(strings.TrimRight(parts[2], "0"), ".")
			return marshal(fmt.Sprintf("%04d:%d:%d::%d:%d:%d%s", t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), fraction)), nil
		}
	}
	return nil, errors.New("the value is neither \"now\" nor a time such as 2017:2:1::12:01:00.123")
}
