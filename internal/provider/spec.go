package provider

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-rh/internal/api"
)

// decodeAttribute reads one top-level attribute of a configuration, plan or state.
func (r *domainResource) decodeAttribute(d *decoder, raw tftypes.Value, name string) any {
	return d.decode(as[map[string]tftypes.Value](raw)[name], r.described.AttributeTypes[name], api.Path{name})
}

// specOf reads the api spec out of a configuration, plan or state that has been checked before.
func (r *domainResource) specOf(raw tftypes.Value) api.Spec {
	return r.decodeSpec(new(decoder), raw)
}

// decodeSpec reads the api spec, and leaves in d what is unknown or wrong.
func (r *domainResource) decodeSpec(d *decoder, raw tftypes.Value) api.Spec {
	attributes := map[string]any{}
	for name := range api.Sorted(as[map[string]tftypes.Value](raw)) {
		if r.inSpec(name) {
			attributes[name] = r.decodeAttribute(d, raw, name)
		}
	}
	var spec api.Spec
	encoded, err := json.Marshal(map[api.Kind]any{r.kind: attributes})
	if err == nil {
		err = json.Unmarshal(encoded, &spec)
	}
	switch mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); {
	case ok && r.kind == api.KindDevice && strings.Contains(mismatch.Field, "properties"):
		d.fail(api.Path{"properties"}, "give the values by name, as in { gain = 3 }")
	case ok && strings.Contains(mismatch.Field, "external_properties"):
		d.fail(api.Path{"external_properties"}, "give the values by name, as in { gain = 3 }")
	case ok && strings.Contains(mismatch.Field, "properties"):
		d.fail(api.Path{"properties"}, "give the values by component and then by property, as in { demod = { gain = 3 } }")
	case ok && strings.HasPrefix(mismatch.Value, "number"):
		fields := strings.Split(mismatch.Field, ".")[1:]
		d.fail(fields[:1], "%s takes a whole number, and not the %.80s", fields[len(fields)-1], mismatch.Value)
	case err != nil:
		d.fail(nil, "%v", err)
	}
	return spec
}

// inSpec reports whether an attribute is one that the user writes for the domain, and that is read back.
func (r *domainResource) inSpec(name string) bool {
	attribute, ok := r.attributes[name]
	return ok && name != "timeouts" && !attribute.IsWriteOnly() && !isReadOnly(attribute)
}

// validSpec is decodeSpec with the checks that the domain will make too. It returns what is unknown.
func (r *domainResource) validSpec(d *decoder, raw tftypes.Value, diags *diag.Diagnostics) (api.Spec, api.Paths) {
	spec := r.decodeSpec(d, raw)
	problems := d.problems
	if len(problems) == 0 {
		problems = spec.Validate(d.unknown)
	}
	addProblems(diags, r.described, string(r.kind), problems)
	return spec, d.unknown
}

// withSpec returns state changed to hold spec. An attribute that means the same
// already is kept as it was written, so that its spelling is no drift.
func (r *domainResource) withSpec(state tftypes.Value, spec api.Spec) tftypes.Value {
	was, is := r.attributesOf(r.specOf(state)), r.attributesOf(spec)
	attributes := maps.Clone(as[map[string]tftypes.Value](state))
	for name, typ := range state.Type().(tftypes.Object).AttributeTypes {
		switch {
		case !r.inSpec(name) || reflect.DeepEqual(was[name], is[name]):
		case isDynamic(typ):
			attributes[name] = patch(attributes[name], was[name], is[name])
		default:
			attributes[name] = inflate(is[name], typ)
		}
	}
	return tftypes.NewValue(state.Type(), attributes)
}

func (r *domainResource) attributesOf(spec api.Spec) map[string]any {
	attributes, _ := plain(spec)[string(r.kind)].(map[string]any)
	return attributes
}

// set gives an object another value for one top-level attribute. It copies only the top level.
func set(object *tftypes.Value, name string, value attr.Value) {
	converted, err := value.ToTerraformValue(context.Background())
	if err != nil {
		panic(err) // The framework's own constructors have checked the value.
	}
	attributes := maps.Clone(as[map[string]tftypes.Value](*object))
	attributes[name] = converted
	*object = tftypes.NewValue(object.Type(), attributes)
}

// stringMapValue is null for a nil map.
func stringMapValue(entries map[string]string) types.Map {
	value, _ := types.MapValueFrom(context.Background(), types.StringType, entries) // Strings always convert.
	return value
}

// stringAttribute returns a top-level attribute, or "" if it is null or unknown.
func stringAttribute(raw tftypes.Value, name string) string {
	if raw.IsNull() {
		return ""
	}
	if value := as[map[string]tftypes.Value](raw)[name]; value.IsKnown() {
		return as[string](value)
	}
	return ""
}

// stringMapAttribute returns the known entries of a top-level map of strings.
func stringMapAttribute(raw tftypes.Value, name string) map[string]string {
	entries := map[string]string{}
	flat, _ := new(decoder).decode(as[map[string]tftypes.Value](raw)[name], tftypes.DynamicPseudoType, nil).(map[string]any)
	for key, entry := range flat {
		if text, ok := entry.(string); ok {
			entries[key] = text
		}
	}
	return entries
}
