package provider

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-rh/internal/api"
)

// decodeSpec reads the api spec out of a configuration, plan or state.
func (r *domainResource) decodeSpec(raw tftypes.Value) (api.Spec, api.Paths, []api.Problem) {
	f := &flattener{}
	attributes := map[string]any{}
	for name, value := range api.Sorted(as[map[string]tftypes.Value](raw)) {
		if r.inSpec(name) {
			attributes[name] = f.flatten(value, api.Path{name})
		}
	}
	var spec api.Spec
	encoded, err := json.Marshal(map[api.Kind]any{r.kind: attributes})
	if err == nil {
		err = json.Unmarshal(encoded, &spec)
	}
	switch mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); {
	case ok && strings.Contains(mismatch.Field, "external_properties"):
		f.problems = append(f.problems, api.Problem{Path: api.Path{"external_properties"}, Message: "give the values by name, as in { gain = 3 }"})
	case ok && strings.Contains(mismatch.Field, "properties"):
		f.problems = append(f.problems, api.Problem{
			Path: api.Path{"properties"}, Message: "give the values by component and then by property, as in { demod = { gain = 3 } }",
		})
	case ok && strings.HasPrefix(mismatch.Value, "number"):
		fields := strings.Split(mismatch.Field, ".")[1:]
		f.problems = append(f.problems, api.Problem{Path: fields[:1], Message: fmt.Sprintf("%s takes a whole number, and not the %.80s", fields[len(fields)-1], mismatch.Value)})
	case err != nil:
		f.problems = append(f.problems, api.Problem{Message: err.Error()})
	}
	return spec, f.unknown, f.problems
}

// inSpec reports whether an attribute is one that the user writes for the domain.
func (r *domainResource) inSpec(name string) bool {
	attribute, ok := r.attributes[name]
	return ok && name != "timeouts" && (attribute.IsOptional() || attribute.IsRequired())
}

// validSpec is decodeSpec with the checks that the domain will make too.
func (r *domainResource) validSpec(raw tftypes.Value, diags *diag.Diagnostics) (api.Spec, api.Paths) {
	spec, unknown, problems := r.decodeSpec(raw)
	if len(problems) == 0 {
		problems = spec.Validate(unknown)
	}
	r.addProblems(diags, raw.Type(), problems)
	return spec, unknown
}

func (r *domainResource) addProblems(diags *diag.Diagnostics, typ tftypes.Type, problems []api.Problem) {
	for _, problem := range problems {
		summary := "Invalid " + string(r.kind)
		if len(problem.Path) > 0 {
			summary = "Invalid " + api.Printable(problem.Path.String())
		}
		addDiagnostic(diags, diag.NewErrorDiagnostic(summary, problem.Message), typ, problem.Path)
	}
}

// withSpec returns state changed to hold spec. An attribute that means the same
// already is kept as it was written, so that its spelling is no drift.
func (r *domainResource) withSpec(state tftypes.Value, spec api.Spec) tftypes.Value {
	known, _, _ := r.decodeSpec(state)
	was, is := r.attributesOf(known), r.attributesOf(spec)
	attributes := maps.Clone(as[map[string]tftypes.Value](state))
	for name, typ := range state.Type().(tftypes.Object).AttributeTypes {
		if r.inSpec(name) && !reflect.DeepEqual(was[name], is[name]) {
			attributes[name] = inflate(is[name], typ)
		}
	}
	return tftypes.NewValue(state.Type(), attributes)
}

func (r *domainResource) attributesOf(spec api.Spec) map[string]any {
	attributes, _ := plain(spec)[string(r.kind)].(map[string]any)
	return attributes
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
	flat, _ := new(flattener).flatten(as[map[string]tftypes.Value](raw)[name], api.Path{name}).(map[string]any)
	for key, entry := range flat {
		if text, ok := entry.(string); ok {
			entries[key] = text
		}
	}
	return entries
}
