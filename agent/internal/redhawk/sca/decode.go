package sca

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/internal/api"
)

// fromWire returns what encoding/json spells as api.Property asks, or nil for
// no value. The type on the wire decides. The declaration, which may be empty,
// corrects it where Python sends a float as a double.
func fromWire(declared api.Property, t *giop.TypeCode, value any) (any, error) {
	t = t.Unaliased()
	switch value := value.(type) {
	case giop.Any:
		return fromWire(declared, value.Type, value.Value)
	case giop.IOR:
		return objectOf(value), nil
	case float32:
		return fromFloat(value), nil
	case float64:
		if declared.Type == "float" {
			return fromFloat(float32(value)), nil
		}
		return fromFloat(value), nil
	case byte:
		if t.Kind == giop.Char {
			return string(rune(value)), nil
		}
	case []any:
		if t.Kind == giop.Struct {
			return fromMembers(declared, t, value)
		}
		if t.Element.Unaliased().ID == pairType.ID {
			return fromPairs(declared.Fields, value)
		}
		return fromElements(declared, t.Element, value)
	}
	return value, nil
}

func fromFloat[T float32 | float64](value T) any {
	switch wide := float64(value); {
	case math.IsNaN(wide):
		return "nan"
	case math.IsInf(wide, 1):
		return "inf"
	case math.IsInf(wide, -1):
		return "-inf"
	}
	return value
}

func fromElements(declared api.Property, t *giop.TypeCode, values []any) (elements []any, err error) {
	elements = make([]any, len(values))
	for i, value := range values {
		elements[i], err = fromWire(declared, t, value)
		if err != nil {
			return nil, err
		}
	}
	return elements, nil
}

func fromPairs(fields []api.Property, pairs []any) (map[string]any, error) {
	object := map[string]any{}
	for _, element := range pairs {
		id, value, ok := twoOf[string, giop.Any](element)
		if !ok {
			return nil, errors.New("a field is not an id and a value")
		}
		var declared api.Property
		if i := slices.IndexFunc(fields, func(field api.Property) bool { return field.ID == id }); i >= 0 {
			declared = fields[i]
		}
		converted, err := fromWire(declared, value.Type, value.Value)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", id, err)
		}
		if converted != nil {
			object[id] = converted
		}
	}
	return object, nil
}

// fromMembers reads a utctime or a complex.
func fromMembers(declared api.Property, t *giop.TypeCode, members []any) (any, error) {
	if t.ID == timeType.ID && len(members) == 3 {
		if whole, fraction, ok := twoOf[float64, float64](members[1:]); ok {
			return fromTime(members[0] != int16(0), whole, fraction), nil
		}
	}
	for _, simple := range simpleTypes {
		if len(members) == 2 && t.ID == "IDL:CF/"+simple.complexName+":1.0" &&
			t.Members[0].Type.Unaliased().Kind == simple.kind && t.Members[1].Type.Unaliased().Kind == simple.kind {
			parts, err := fromElements(declared, partType(t), members)
			if err != nil {
				return nil, err
			}
			return complexValue{Real: parts[0], Imag: parts[1]}, nil
		}
	}
	return nil, fmt.Errorf("%.80q is not a property's type", t.ID)
}

// complexValue has its fields in the order of their keys.
type complexValue struct {
	Imag any `json:"imag"`
	Real any `json:"real"`
}

// twoOf checks a struct's members, since a peer can give any struct any id.
func twoOf[A, B any](value any) (a A, b B, ok bool) {
	if members, _ := value.([]any); len(members) == 2 {
		a, ok = members[0].(A)
		if ok {
			b, ok = members[1].(B)
		}
	}
	return a, b, ok
}
