package api

import "strconv"

// ResourceRequest is what a component asks of its node's resource providers.
type ResourceRequest struct {
	// Resources has the amount of each class.
	Resources map[string]int64 `json:"resources,omitzero"`
	// ResourceTraits are required of a class's provider. Its ancestors' traits count as its own.
	ResourceTraits map[string][]string `json:"resource_traits,omitzero"`
	// ResourceSpan lists the classes whose amount may come from several providers.
	ResourceSpan []string `json:"resource_span,omitzero"`
}

func (r ResourceRequest) check(c *checker, at Path) {
	if count := max(len(r.Resources), len(r.ResourceTraits), len(r.ResourceSpan)); count > MaxClasses {
		c.fail(at.To("resources"), "the request names %d classes, and the limit is %d", count, MaxClasses)
		return
	}
	seen := map[string]string{}
	for class, amount := range Sorted(r.Resources) {
		c.resourceName(at.To("resources"), "class", class)
		c.units(at.To("resources", class), amount)
		stem := variableName(resourcePrefix, class)
		if other, ok := seen[stem]; ok {
			c.fail(at.To("resources"), "classes %.80q and %.80q would both be told in %.80s_*", other, class, stem)
		}
		seen[stem] = class
	}
	requested := func(path Path, class string) {
		if _, ok := r.Resources[class]; !ok && !c.unknown.Cover(at.To("resources")) {
			c.fail(path, "resources has no entry %.80q", class)
		}
	}
	for class, traits := range Sorted(r.ResourceTraits) {
		requested(at.To("resource_traits"), class)
		c.traits(at.To("resource_traits", class), traits)
	}
	for i, class := range r.ResourceSpan {
		requested(at.To("resource_span", strconv.Itoa(i)), class)
	}
}

// ResourceVariables lists the names that Holding.Variables has once r is granted.
func (r ResourceRequest) ResourceVariables() []string {
	var names []string
	for class := range Sorted(r.Resources) {
		stem := variableName(resourcePrefix, class)
		names = append(names, stem+devicesSuffix, stem+providerSuffix, stem+unitsSuffix)
	}
	return names
}
