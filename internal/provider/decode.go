package provider

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-rh/internal/api"
)

// maxExponent bounds a number's binary exponent, because every digit of it is written out.
// It leaves room for all that a float64 can hold.
const maxExponent = 1100

// decoder checks a Terraform value against the type that describes it, and turns it into
// what encoding/json writes. It converts as Terraform would for a typed attribute, except
// that it refuses the keys that Terraform would drop.
type decoder struct {
	// unknown lists the values that Terraform does not know yet.
	unknown api.Paths
	// crlf lists the strings that hold a carriage return. Its line feed may be gone, as after split("\n", …).
	crlf     api.Paths
	problems []api.Problem
}

func (d *decoder) fail(at api.Path, format string, args ...any) {
	d.problems = append(d.problems, api.Problem{Path: at, Message: fmt.Sprintf(format, args...)})
}

// decode returns nil for a value that is null, unknown or refused. A dynamic type takes any value.
func (d *decoder) decode(value tftypes.Value, want tftypes.Type, at api.Path) any {
	// A set has no order, and may shrink, until all its elements are known.
	if _, isSet := value.Type().(tftypes.Set); !value.IsKnown() || isSet && !value.IsFullyKnown() {
		d.unknown = append(d.unknown, at)
		d.checkKeys(value.Type(), want, at)
		return nil
	}
	if value.IsNull() {
		return nil
	}
	switch value.Type().(type) {
	case tftypes.Object, tftypes.Map:
		return d.decodeEntries(value, want, at)
	case tftypes.List, tftypes.Set, tftypes.Tuple:
		return d.decodeElements(value, want, at)
	}
	return d.decodePrimitive(value, want, at)
}

// decodeEntries leaves out a null entry, so that `cond ? x : null` works for an entry
// of a map as it does for an attribute.
func (d *decoder) decodeEntries(value tftypes.Value, want tftypes.Type, at api.Path) any {
	object, isObject := want.(tftypes.Object)
	if _, isMap := want.(tftypes.Map); !isMap && !isObject && !isDynamic(want) {
		return d.mismatch(value, want, at)
	}
	given, entries, problems := as[map[string]tftypes.Value](value), map[string]any{}, len(d.problems)
	for key, entry := range api.Sorted(given) {
		entryType := d.entryType(want, key, at)
		if entryType != nil && !entry.IsNull() {
			entries[key] = d.decode(entry, entryType, at.To(key))
		}
	}
	// A required attribute that is misspelt has been reported already.
	if len(d.problems) == problems && len(object.OptionalAttributes) < len(object.AttributeTypes) {
		for name := range api.Sorted(object.AttributeTypes) {
			_, optional := object.OptionalAttributes[name]
			if _, present := entries[name]; !optional && !present {
				d.fail(at, "the attribute %q is required", name)
			}
		}
	}
	return entries
}

// entryType returns the type of one entry of a map or an object. For a key that
// the object does not have, it records the problem and returns nil.
func (d *decoder) entryType(want tftypes.Type, key string, at api.Path) tftypes.Type {
	switch want := want.(type) {
	case tftypes.Map:
		return want.ElementType
	case tftypes.Object:
		if want.AttributeTypes[key] == nil {
			d.fail(at.To(key), "There is no attribute named %.80q here. %s", key, suggestion(key, slices.Sorted(maps.Keys(want.AttributeTypes))))
		}
		return want.AttributeTypes[key]
	}
	return tftypes.DynamicPseudoType
}

func suggestion(typed string, known []string) string {
	if nearest := api.Nearest(typed, known); nearest != "" {
		return fmt.Sprintf("Did you mean %q?", nearest)
	}
	return "The attributes are " + strings.Join(known, ", ") + "."
}

// checkKeys finds the unknown keys in the type of a value that is not known yet,
// so that `terraform validate` refuses a typed variable that has one.
func (d *decoder) checkKeys(have, want tftypes.Type, at api.Path) {
	switch have := have.(type) {
	case tftypes.Object:
		for key, attribute := range api.Sorted(have.AttributeTypes) {
			if entryType := d.entryType(want, key, at); entryType != nil {
				d.checkKeys(attribute, entryType, at.To(key))
			}
		}
	case tftypes.Map:
		if want, isMap := want.(tftypes.Map); isMap {
			d.checkKeys(have.ElementType, want.ElementType, at.To("*"))
		}
	}
}

func (d *decoder) decodeElements(value tftypes.Value, want tftypes.Type, at api.Path) any {
	elementType := want
	if list, isList := want.(tftypes.List); isList {
		elementType = list.ElementType
	} else if !isDynamic(want) {
		return d.mismatch(value, want, at)
	}
	elements := []any{}
	for i, element := range as[[]tftypes.Value](value) {
		here := at.To(strconv.Itoa(i))
		if element.IsNull() && !isDynamic(want) {
			d.fail(here, "the element is null; compact() removes such")
		}
		elements = append(elements, d.decode(element, elementType, here))
	}
	return elements
}

// decodePrimitive converts to and from strings, but not between numbers and bools.
func (d *decoder) decodePrimitive(value tftypes.Value, want tftypes.Type, at api.Path) any {
	have := value.Type()
	if isDynamic(want) {
		want = have
	}
	if !have.Is(want) && !have.Is(tftypes.String) && !want.Is(tftypes.String) {
		return d.mismatch(value, want, at)
	}
	var text string
	switch {
	case have.Is(tftypes.Number):
		text = d.digits(new(as[big.Float](value)), at)
	case have.Is(tftypes.Bool):
		text = strconv.FormatBool(as[bool](value))
	default:
		text = as[string](value)
	}

	switch {
	case want.Is(tftypes.String):
		if strings.Contains(text, "\r") {
			d.crlf = append(d.crlf, at)
		}
		return text
	case want.Is(tftypes.Bool) && slices.Contains([]string{"true", "1", "false", "0"}, text):
		return text == "true" || text == "1"
	case want.Is(tftypes.Number) && have.Is(tftypes.Number):
		return json.Number(text)
	case want.Is(tftypes.Number):
		if number, err := parseNumber(text); err == nil {
			return json.Number(d.digits(number, at))
		}
	}
	return d.mismatch(value, want, at)
}

func (d *decoder) digits(number *big.Float, at api.Path) string {
	if exponent := number.MantExp(nil); number.IsInf() || exponent > maxExponent || exponent < -maxExponent {
		d.fail(at, "the number is infinite, or too large or too small to be used")
		return "0"
	}
	// To find the shortest digits of 512 bits is slow, and most numbers are whole.
	if whole, accuracy := number.Int64(); accuracy == big.Exact {
		return strconv.FormatInt(whole, 10)
	}
	return number.Text('f', -1)
}

// mismatch does not quote the value, which may be a secret.
func (d *decoder) mismatch(value tftypes.Value, want tftypes.Type, at api.Path) any {
	d.fail(at, "this takes %s, and was given %s", typeName(want), typeName(value.Type()))
	return nil
}

func typeName(typ tftypes.Type) string {
	switch typ.(type) {
	case tftypes.Object, tftypes.Map:
		return "entries in { }"
	case tftypes.List, tftypes.Set, tftypes.Tuple:
		return "a list in [ ]"
	}
	switch {
	case typ.Is(tftypes.Number):
		return "a number"
	case typ.Is(tftypes.Bool):
		return "true or false"
	}
	return "a string"
}
