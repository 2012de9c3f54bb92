package provider

import (
	"bytes"
	"encoding/json"
	"math/big"
	"strconv"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-rh/internal/api"
)

// flattener turns a Terraform value into what encoding/json writes. Unlike the
// framework's models, it copes with an unknown value at any depth.
type flattener struct {
	unknown  api.Paths
	problems []api.Problem
}

// flatten gives nil for null and for unknown. A null entry of a map is left out,
// so that `cond ? x : null` works there as it does for an attribute.
func (f *flattener) flatten(value tftypes.Value, at api.Path) any {
	if !value.IsKnown() {
		f.unknown = append(f.unknown, at)
		return nil
	}
	if value.IsNull() {
		return nil
	}
	switch value.Type().(type) {
	case tftypes.Object, tftypes.Map:
		entries := map[string]any{}
		for key, entry := range api.Sorted(as[map[string]tftypes.Value](value)) {
			if !entry.IsNull() {
				entries[key] = f.flatten(entry, at.To(key))
			}
		}
		return entries
	case tftypes.List, tftypes.Set, tftypes.Tuple:
		elements := []any{}
		for i, element := range as[[]tftypes.Value](value) {
			if element.IsNull() && at[0] != "properties" && at[0] != "external_properties" {
				f.problems = append(f.problems, api.Problem{Path: at.To(strconv.Itoa(i)), Message: "the element is null; compact() removes such"})
			}
			elements = append(elements, f.flatten(element, at.To(strconv.Itoa(i))))
		}
		return elements
	}
	switch {
	case value.Type().Is(tftypes.Number):
		number := as[big.Float](value)
		if number.IsInf() {
			f.problems = append(f.problems, api.Problem{Path: at, Message: "the number is infinite"})
			return nil
		}
		return json.Number(number.Text('f', -1))
	case value.Type().Is(tftypes.Bool):
		return as[bool](value)
	}
	return as[string](value)
}

// as converts a known value whose type the caller has looked at.
func as[T any](value tftypes.Value) T {
	var out T
	if err := value.As(&out); err != nil {
		panic(err)
	}
	return out
}

// plain turns a struct of the api into what inflate takes.
func plain(value any) map[string]any {
	var fields map[string]any
	encoded, _ := json.Marshal(value) // it was decoded from JSON
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	_ = decoder.Decode(&fields)
	return fields
}

// inflate is the reverse of flatten. It passes over what typ has no place for.
func inflate(value any, typ tftypes.Type) tftypes.Value {
	if typ.Is(tftypes.DynamicPseudoType) {
		typ = literalType(value)
	}
	switch value := value.(type) {
	case map[string]any:
		entries := map[string]tftypes.Value{}
		if object, ok := typ.(tftypes.Object); ok {
			for name, attribute := range object.AttributeTypes {
				entries[name] = inflate(value[name], attribute)
			}
			return tftypes.NewValue(typ, entries)
		}
		for key, entry := range value {
			entries[key] = inflate(entry, typ.(tftypes.Map).ElementType)
		}
		return tftypes.NewValue(typ, entries)
	case []any:
		elements := make([]tftypes.Value, len(value))
		for i, element := range value {
			if tuple, ok := typ.(tftypes.Tuple); ok {
				elements[i] = inflate(element, tuple.ElementTypes[i])
			} else {
				elements[i] = inflate(element, typ.(tftypes.List).ElementType)
			}
		}
		return tftypes.NewValue(typ, elements)
	case json.Number:
		number, _, _ := big.ParseFloat(string(value), 10, 512, big.ToNearestEven) // as Terraform parses them
		return tftypes.NewValue(typ, number)
	}
	return tftypes.NewValue(typ, value)
}

// literalType is the type that value would have if it were written out in HCL.
func literalType(value any) tftypes.Type {
	switch value := value.(type) {
	case map[string]any:
		object := tftypes.Object{AttributeTypes: map[string]tftypes.Type{}}
		for name, attribute := range value {
			object.AttributeTypes[name] = literalType(attribute)
		}
		return object
	case []any:
		tuple := tftypes.Tuple{ElementTypes: []tftypes.Type{}}
		for _, element := range value {
			tuple.ElementTypes = append(tuple.ElementTypes, literalType(element))
		}
		return tuple
	case json.Number:
		return tftypes.Number
	case bool:
		return tftypes.Bool
	case string:
		return tftypes.String
	}
	return tftypes.DynamicPseudoType
}
