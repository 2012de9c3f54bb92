package sca

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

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
	case uint32:
		if t.Kind == giop.Enum && int64(value) < int64(len(t.Members)) {
			return t.Members[value].Name, nil
		}
	case []byte:
		return fromBytes(t, value), nil
	case *giop.TypeCode:
		return map[string]any{"kind": value.Kind, "id": value.ID}, nil
	case giop.UnionValue:
		return fromUnion(t, value)
	case []any:
		if t.Kind == giop.Struct || t.Kind == giop.Exception {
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

// fromMembers reads a utctime, a complex, or else any struct as an object.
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
	object := map[string]any{}
	for i, member := range t.Members {
		value, err := fromWire(api.Property{}, member.Type, members[i])
		if err != nil {
			return nil, err
		}
		object[cmp.Or(member.Name, strconv.Itoa(i))] = value // A type need not carry names.
	}
	return object, nil
}

// fromUnion returns an object with the discriminator, under a key that no member can have, and the selected member.
func fromUnion(t *giop.TypeCode, union giop.UnionValue) (map[string]any, error) {
	discriminator, err := fromWire(api.Property{}, t.Element, union.Discriminator)
	object := map[string]any{"_d": discriminator}
	if member := t.Selected(union.Discriminator); member != nil && err == nil {
		object[cmp.Or(member.Name, "_v")], err = fromWire(api.Property{}, member.Type, union.Value)
	}
	return object, err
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
