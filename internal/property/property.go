// Package property turns the values of REDHAWK properties, as users and profiles
// write them, into the one spelling that api.Property describes. Two values are
// equal exactly if those spellings are.
package property

import (
	"encoding/json"
	"slices"
	"strings"

	"terraform-provider-rh/internal/api"
)

// Find returns the index of a property. An id wins over another's name.
func Find(props []api.Property, idOrName string) (int, bool) {
	i := slices.IndexFunc(props, func(p api.Property) bool { return p.ID == idOrName })
	if i < 0 && idOrName != "" {
		i = slices.IndexFunc(props, func(p api.Property) bool { return p.Name == idOrName })
	}
	return i, i >= 0
}

// Text returns a simple's value as REDHAWK puts it on a command line, where a
// boolean is 1 or 0.
func Text(p api.Property) string {
	var parts map[string]json.RawMessage
	if !p.Complex || json.Unmarshal(p.Value, &parts) != nil {
		return argument(p.Value)
	}
	re, im := argument(parts["real"]), argument(parts["imag"])
	if size, negative := strings.CutPrefix(im, "-"); negative {
		return re + "-j" + size
	}
	return re + "+j" + im
}

// Encode spells an array or object of canonical values.
func Encode[T []json.RawMessage | map[string]json.RawMessage](values T) json.RawMessage {
	return marshal(values)
}

// marshal is only given values that JSON can hold.
func marshal(value any) json.RawMessage {
	encoded, _ := json.Marshal(value)
	return encoded
}

func unquoted(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

func argument(value json.RawMessage) string {
	switch string(value) {
	case "true":
		return "1"
	case "false":
		return "0"
	}
	// An argument cannot hold the NUL that an empty char is.
	return strings.TrimSuffix(unquoted(value), "\x00")
}
