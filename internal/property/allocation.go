package property

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-rh/internal/api"
)

// External is the action of an allocation property that the device itself decides on.
const External = "external"

// Match holds a request against a device's allocation properties, as REDHAWK's domain does. It returns
// the external ones with their types and values, for allocateCapacity. An error follows the device's name in a sentence.
func Match(wants []api.Want, offered []api.AllocationProperty) (external []api.Property, err error) {
	for _, want := range wants {
		i := slices.IndexFunc(offered, func(p api.AllocationProperty) bool { return p.ID == want.ID })
		if i < 0 {
			return nil, fmt.Errorf("has no allocation property %.80q", want.ID)
		}
		p := offered[i].Property
		if offered[i].Action != External {
			if err := compare(offered[i], want); err != nil {
				return nil, err
			}
			continue
		}
		// A device's PRF may give FRONTEND's fields no defaults, and its code refuses a field without a value.
		if j, standard := Find(frontendAllocations(), p.ID); standard {
			p = frontendAllocations()[j]
		}
		if p.Value, err = fromText(p, want.Value); err != nil {
			return nil, fmt.Errorf("cannot take the request's %s: %w", cmp.Or(p.Name, p.ID), err)
		}
		external = append(external, p)
	}
	return external, nil
}

func compare(offered api.AllocationProperty, want api.Want) error {
	name, wanted := cmp.Or(offered.Name, offered.ID), unquoted(want.Value)
	if offered.Shape != api.ShapeSimple || offered.Value == nil {
		return fmt.Errorf("has no single value of %s", name)
	}
	has := api.DeviceProperty{Value: unquoted(offered.Value), Action: offered.Action, Numeric: Numeric(offered.Type) && !offered.Complex}
	// The request takes the property's type first, so that 2.9 is 2 beside a long.
	typed, err := Convert(offered.Property, wanted)
	if err != nil || !Satisfies(has, unquoted(typed)) {
		return fmt.Errorf("has %s %.80q, which is not %s %.80q", name, has.Value, offered.Action, wanted)
	}
	return nil
}

// fromText types the value of an api.Want. As in REDHAWK, a field that the struct lacks is dropped.
func fromText(p api.Property, text json.RawMessage) (json.RawMessage, error) {
	isObject, isList := strings.HasPrefix(string(text), "{"), strings.HasPrefix(string(text), "[")
	if isObject != (p.Shape == api.ShapeStruct) || isList != (p.Shape == api.ShapeSequence || p.Shape == api.ShapeStructSequence) {
		return nil, errors.New("the value is not a " + string(p.Shape))
	}
	switch p.Shape {
	case api.ShapeSequence:
		return checkList(text, func(item json.RawMessage) (json.RawMessage, error) { return Convert(p, unquoted(item)) })
	case api.ShapeStructSequence:
		p.Shape = api.ShapeStruct
		return checkList(text, func(item json.RawMessage) (json.RawMessage, error) { return fromText(p, item) })
	case api.ShapeStruct:
		values, given := Defaults(p.Fields), Fields(text)
		for _, field := range p.Fields {
			if given[field.ID] == nil {
				continue
			}
			value, err := fromText(field, given[field.ID])
			if err != nil {
				return nil, fmt.Errorf("field %s: %w", cmp.Or(field.Name, field.ID), err)
			}
			values[field.ID] = value
		}
		return Encode(values), nil
	}
	return Convert(p, unquoted(text))
}

// Amount returns the value of a property that is one real number, as a capacity is.
func Amount(p api.Property) (amount float64, ok bool) {
	amount, err := strconv.ParseFloat(string(p.Value), 64)
	return amount, err == nil && p.Shape == api.ShapeSimple && Numeric(p.Type)
}

// Satisfies reports whether a value of a node or a device stands to the wanted one as its action says.
func Satisfies(offered api.DeviceProperty, wanted string) bool {
	switch {
	case offered.Numeric:
		wanted = respelled("double", wanted)
	case offered.Value == "true" || offered.Value == "false":
		wanted = respelled("boolean", wanted)
	}
	order := strings.Compare(offered.Value, wanted)
	if offered.Numeric {
		has, hasErr := strconv.ParseFloat(offered.Value, 64)
		wants, wantsErr := strconv.ParseFloat(wanted, 64)
		if hasErr != nil || wantsErr != nil {
			return false
		}
		order = cmp.Compare(has, wants)
	}
	return map[string]bool{
		"eq": order == 0, "ne": order != 0, "gt": order > 0, "ge": order >= 0, "lt": order < 0, "le": order <= 0, "external": order >= 0,
	}[offered.Action]
}

// respelled writes a literal such as 0x10 or True as a node's properties are written.
func respelled(typ, literal string) string {
	value, err := Parse(api.Property{Type: typ}, literal)
	if err != nil {
		return literal
	}
	return strings.Trim(string(value), `"`)
}
