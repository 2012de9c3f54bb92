package property

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-rh/internal/api"
)

// Check returns a user's value in its canonical spelling, or why p cannot have
// it. Fields that a struct leaves out keep their present values, and null takes
// an optional one away. The mode is the caller's to check. No error quotes the
// value, which may be a secret.
func Check(p api.Property, given json.RawMessage) (json.RawMessage, error) {
	given = bytes.TrimSpace(given)
	if !json.Valid(given) {
		return nil, errors.New("the value is not JSON")
	}
	switch p.Shape {
	case api.ShapeSequence:
		return checkList(given, func(item json.RawMessage) (json.RawMessage, error) { return checkSimple(p, item) })
	case api.ShapeStruct:
		return checkStruct(p.Fields, p.Value, given)
	case api.ShapeStructSequence:
		return checkList(given, func(item json.RawMessage) (json.RawMessage, error) { return checkStruct(p.Fields, nil, item) })
	default:
		return checkSimple(p, given)
	}
}

func checkList(given json.RawMessage, check func(json.RawMessage) (json.RawMessage, error)) (json.RawMessage, error) {
	var items []json.RawMessage
	if json.Unmarshal(given, &items) != nil || items == nil {
		return nil, errors.New("the value is not a list")
	}
	for i, item := range items {
		var err error
		if items[i], err = check(item); err != nil {
			return nil, fmt.Errorf("element %d: %w", i, err)
		}
	}
	return Encode(items), nil
}

func checkStruct(fields []api.Property, present, given json.RawMessage) (json.RawMessage, error) {
	var members map[string]json.RawMessage
	if json.Unmarshal(given, &members) != nil || members == nil {
		return nil, fmt.Errorf("the value is not an object with the fields %s", fieldNames(fields))
	}
	values := Defaults(fields)
	if present != nil {
		values = map[string]json.RawMessage{}
		if err := json.Unmarshal(present, &values); err != nil || values == nil {
			return nil, errors.New("the present value is not a struct")
		}
	}
	givenAs := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		i, found := Find(fields, key)
		if !found {
			return nil, fmt.Errorf("there is no field %.80q, only %s", key, fieldNames(fields))
		}
		field := fields[i]
		if other, twice := givenAs[field.ID]; twice {
			return nil, fmt.Errorf("%q and %q are the same field", other, key)
		}
		givenAs[field.ID] = key
		if string(members[key]) == "null" {
			delete(values, field.ID)
			continue
		}
		var err error
		if values[field.ID], err = Check(field, members[key]); err != nil {
			return nil, fmt.Errorf("field %q: %w", key, err)
		}
	}
	for _, field := range fields {
		if values[field.ID] == nil && !field.Optional {
			return nil, fmt.Errorf("field %q needs a value", cmp.Or(field.Name, field.ID))
		}
	}
	return Encode(values), nil
}

// Defaults returns, by id, the values of those fields that have one.
func Defaults(fields []api.Property) map[string]json.RawMessage {
	values := map[string]json.RawMessage{}
	for _, field := range fields {
		if field.Value != nil {
			values[field.ID] = field.Value
		}
	}
	return values
}

func fieldNames(fields []api.Property) string {
	var names []string
	for _, field := range fields {
		names = append(names, cmp.Or(field.Name, field.ID))
	}
	return strings.Join(names, ", ")
}

func checkSimple(p api.Property, given json.RawMessage) (json.RawMessage, error) {
	if p.Complex && given[0] == '{' {
		var parts map[string]json.RawMessage
		if json.Unmarshal(given, &parts) != nil || len(parts) != 2 || parts["real"] == nil || parts["imag"] == nil {
			return nil, errors.New("the value must have real and imag, and nothing else")
		}
		return byUser.complexOf(p.Type, unquoted(parts["real"]), unquoted(parts["imag"]))
	}
	if given[0] == '{' || given[0] == '[' || string(given) == "null" {
		return nil, fmt.Errorf("the value is not a single %s", p.Type)
	}
	value, err := byUser.simple(p, unquoted(given))
	if err != nil || p.Complex || !Numeric(p.Type) {
		return value, err
	}
	// The comparisons are negated so that nan is outside every range.
	number, _ := strconv.ParseFloat(unquoted(value), 64)
	if p.Min != nil && !(number >= *p.Min) {
		return nil, fmt.Errorf("the value is below the minimum of %v", *p.Min)
	}
	if p.Max != nil && !(number <= *p.Max) {
		return nil, fmt.Errorf("the value is above the maximum of %v", *p.Max)
	}
	return value, nil
}
