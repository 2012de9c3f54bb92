package provider

import (
	"bytes"
	"encoding/json"
	"math/big"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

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

// inflate is the reverse of decoding. It passes over what typ has no place for.
func inflate(value any, typ tftypes.Type) tftypes.Value {
	if isDynamic(typ) {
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
		number, _ := parseNumber(string(value)) // it was written by encoding/json
		return tftypes.NewValue(typ, number)
	}
	return tftypes.NewValue(typ, value)
}

// parseNumber reads a number with the precision that Terraform gives it.
func parseNumber(text string) (*big.Float, error) {
	number, _, err := big.ParseFloat(text, 10, 512, big.ToNearestEven)
	return number, err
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
