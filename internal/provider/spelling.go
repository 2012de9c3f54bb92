package provider

import (
	"maps"
	"reflect"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-rh/internal/api"
)

// Terraform compares dynamic attributes as they are spelt: to it 3 is not "3", a list is
// not a tuple, and a null entry is not a missing one. A state that was imported or upgraded
// has the provider's spelling, and the configuration has the user's. This file keeps such
// differences out of plans.

// keepPrior returns the plan with the prior value of each dynamic attribute that means the
// same as the configured one. Terraform allows a provider to plan either of the two whole.
//
// An attribute that held an unknown value when the plan was made keeps the configured
// spelling, because Terraform holds the apply to the types that it planned.
func (r *domainResource) keepPrior(plan, prior tftypes.Value, unknownAtPlan api.Paths) tftypes.Value {
	if prior.IsNull() {
		return plan
	}
	planned, before := maps.Clone(as[map[string]tftypes.Value](plan)), as[map[string]tftypes.Value](prior)
	for name, typ := range plan.Type().(tftypes.Object).AttributeTypes {
		if !isDynamic(typ) || unknownAtPlan.Touch(api.Path{name}) || planned[name].IsNull() || !planned[name].IsFullyKnown() {
			continue
		}
		if reflect.DeepEqual(r.meaning(plan, name), r.meaning(prior, name)) && samePaths(planned[name], before[name]) {
			planned[name] = before[name]
		}
	}
	return tftypes.NewValue(plan.Type(), planned)
}

// meaning returns an attribute without its spelling. The hash of shipped files stands
// in for their path, so that the same files in another checkout are no change.
func (r *domainResource) meaning(raw tftypes.Value, name string) any {
	value := r.decodeAttribute(new(decoder), raw, name)
	entries, _ := value.(map[string]any)
	hashSources := func(owners map[string]any, key func(owner string) string) {
		hashes := stringMapAttribute(raw, "source_hashes")
		for owner, attributes := range owners {
			if attributes, isObject := attributes.(map[string]any); isObject && hashes[key(owner)] != "" {
				attributes["source"] = hashes[key(owner)]
			}
		}
	}
	switch name {
	case "components":
		hashSources(entries, func(component string) string { return component })
	case "resource_providers":
		for slot, provider := range entries {
			attributes, _ := provider.(map[string]any)
			accelerators, _ := attributes["accelerators"].(map[string]any)
			hashSources(accelerators, func(accelerator string) string { return api.AcceleratorProvider(slot, accelerator) })
		}
	}
	return value
}

// samePaths reports whether Terraform finds each part of the configured value under the same
// path in the prior one, which means the same. It does not where one has a map and the other an
// object, or where a list was a set. The prior value cannot be planned then, as Terraform marks
// sensitive parts by their paths, and would no longer hide them.
func samePaths(configured, prior tftypes.Value) bool {
	if configured.IsNull() {
		return true
	}
	switch configured.Type().(type) {
	case tftypes.Object, tftypes.Map:
		before := as[map[string]tftypes.Value](prior)
		for key, entry := range as[map[string]tftypes.Value](configured) {
			if !entry.IsNull() && (isMap(configured) != isMap(prior) || !samePaths(entry, before[key])) {
				return false
			}
		}
	case tftypes.List, tftypes.Tuple:
		if _, isSet := prior.Type().(tftypes.Set); isSet {
			return false
		}
		before := as[[]tftypes.Value](prior)
		for i, element := range as[[]tftypes.Value](configured) {
			if !samePaths(element, before[i]) {
				return false
			}
		}
	}
	return true
}

func isMap(value tftypes.Value) bool {
	_, ok := value.Type().(tftypes.Map)
	return ok
}

// patch changes a dynamic value that means was into one that means is. The parts that
// stay keep their spelling, so that a diff shows only what has changed.
func patch(old tftypes.Value, was, is any) tftypes.Value {
	if old.Type() != nil && reflect.DeepEqual(was, is) {
		return old
	}
	wasEntries, wasObject := was.(map[string]any)
	isEntries, isObject := is.(map[string]any)
	if !wasObject || !isObject {
		return inflate(is, tftypes.DynamicPseudoType)
	}
	// A map stays one if it can, so that sensitive marks and ignore_changes still find their paths.
	if isMap(old) && fits(is, old.Type()) {
		return inflate(is, old.Type())
	}
	before := as[map[string]tftypes.Value](old)
	entries := maps.Clone(before)
	maps.DeleteFunc(entries, func(_ string, entry tftypes.Value) bool { return !entry.IsNull() })
	for key, entry := range isEntries {
		entries[key] = patch(before[key], wasEntries[key], entry)
	}
	object := tftypes.Object{AttributeTypes: map[string]tftypes.Type{}}
	for key, entry := range entries {
		object.AttributeTypes[key] = entry.Type()
	}
	return tftypes.NewValue(object, entries)
}

// fits reports whether inflate can give a value that type, and lose nothing of it.
func fits(value any, typ tftypes.Type) bool {
	if value == nil || typ == nil {
		return value == nil
	}
	entries, hasEntries := value.(map[string]any)
	elements, hasElements := value.([]any)
	switch typ := typ.(type) {
	case tftypes.Object:
		for key, entry := range entries {
			if !fits(entry, typ.AttributeTypes[key]) {
				return false
			}
		}
		return hasEntries
	case tftypes.Map:
		return hasEntries && allFit(slices.Collect(maps.Values(entries)), typ.ElementType)
	case tftypes.List:
		return hasElements && allFit(elements, typ.ElementType)
	}
	return literalType(value).Equal(typ)
}

func allFit(values []any, typ tftypes.Type) bool {
	return !slices.ContainsFunc(values, func(value any) bool { return !fits(value, typ) })
}
