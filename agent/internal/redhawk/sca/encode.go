package sca

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/internal/api"
)

func absent(value json.RawMessage) bool { return len(value) == 0 || string(value) == "null" }

// toAny types a value exactly, because C++ components convert no sequences.
func toAny(property api.Property, value json.RawMessage) (giop.Any, error) {
	if absent(value) {
		return noValue, nil
	}
	switch property.Shape {
	case api.ShapeStruct:
		return toStruct(property.Fields, value)
	case api.ShapeStructSequence:
		structs, err := toElements(value, func(element json.RawMessage) (any, error) { return toStruct(property.Fields, element) })
		return giop.Any{Type: structSequenceType, Value: structs}, err
	}
	t, err := elementType(property)
	if err != nil {
		return giop.Any{}, err
	}
	if property.Shape == api.ShapeSequence {
		elements, err := toElements(value, func(element json.RawMessage) (any, error) { return toSimple(t, element) })
		return giop.Any{Type: sequenceOf(t), Value: elements}, err
	}
	simple, err := toSimple(t, value)
	return giop.Any{Type: t, Value: simple}, err
}

// toStruct sends every field, in order and even with no value: Python rejects
// omissions, and some C++ goes by position.
func toStruct(fields []api.Property, value json.RawMessage) (giop.Any, error) {
	values, err := parse[map[string]json.RawMessage](value, "an object")
	if err != nil {
		return giop.Any{}, err
	}
	pairs := []any{}
	for _, field := range fields {
		converted, err := toAny(field, values[field.ID])
		if err != nil {
			return giop.Any{}, fmt.Errorf("field %s: %w", field.ID, err)
		}
		pairs = append(pairs, []any{field.ID, converted})
		delete(values, field.ID)
	}
	for id := range values {
		return giop.Any{}, fmt.Errorf("it has no field %s", id)
	}
	return giop.Any{Type: structType, Value: pairs}, nil
}

func toElements(value json.RawMessage, convert func(json.RawMessage) (any, error)) ([]any, error) {
	values, err := parse[[]json.RawMessage](value, "an array")
	if err != nil {
		return nil, err
	}
	elements := make([]any, len(values))
	for i := range values {
		elements[i], err = convert(values[i])
		if err != nil {
			return nil, fmt.Errorf("element %d: %w", i, err)
		}
	}
	return elements, nil
}

func toSimple(t *giop.TypeCode, value json.RawMessage) (any, error) {
	switch t.Kind {
	case giop.Boolean:
		return parse[bool](value, "a boolean")
	case giop.Octet:
		return parse[uint8](value, "an octet")
	case giop.Short:
		return parse[int16](value, "a short")
	case giop.Ushort:
		return parse[uint16](value, "a ushort")
	case giop.Long:
		return parse[int32](value, "a long")
	case giop.Ulong:
		return parse[uint32](value, "a ulong")
	case giop.LongLong:
		return parse[int64](value, "a longlong")
	case giop.UlongLong:
		return parse[uint64](value, "a ulonglong")
	case giop.Float:
		return toFloat[float32](value, "a float")
	case giop.Double:
		return toFloat[float64](value, "a double")
	case giop.Char:
		return toChar(value)
	case giop.String:
		text, err := parse[string](value, "a string")
		if strings.Contains(text, "\x00") {
			return nil, fmt.Errorf("%.40s holds a NUL", value)
		}
		return text, err
	}
	if t == timeType {
		return toTime(value)
	}
	return toComplex(partType(t), value)
}

func toFloat[T float32 | float64](value json.RawMessage, wanted string) (T, error) {
	switch string(value) {
	case `"inf"`:
		return T(math.Inf(1)), nil
	case `"-inf"`:
		return T(math.Inf(-1)), nil
	case `"nan"`:
		return T(math.NaN()), nil
	}
	return parse[T](value, wanted)
}

// toChar takes a char's one byte as Latin-1, so that each has a spelling.
func toChar(value json.RawMessage) (byte, error) {
	text, _ := parse[string](value, "a char")
	if characters := []rune(text); len(characters) == 1 && characters[0] <= math.MaxUint8 {
		return byte(characters[0]), nil
	}
	return 0, fmt.Errorf("%.40s is not a char", value)
}

func toComplex(part *giop.TypeCode, value json.RawMessage) ([]any, error) {
	values, _ := parse[map[string]json.RawMessage](value, "an object")
	if len(values) != 2 || values["real"] == nil || values["imag"] == nil {
		return nil, fmt.Errorf(`%.40s is not an object of "real" and "imag"`, value)
	}
	realPart, err := toSimple(part, values["real"])
	if err != nil {
		return nil, err
	}
	imaginaryPart, err := toSimple(part, values["imag"])
	return []any{realPart, imaginaryPart}, err
}

func parse[T any](value json.RawMessage, wanted string) (T, error) {
	var parsed T
	if absent(value) || json.Unmarshal(value, &parsed) != nil {
		return parsed, fmt.Errorf("%.40s is not %s", value, wanted)
	}
	return parsed, nil
}
