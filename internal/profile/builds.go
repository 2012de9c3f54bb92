package profile

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"terraform-provider-rh/internal/api"
)

// recipe is a Build before the values of properties are known.
type recipe struct {
	build Build
	at    *element
	needs []*element
	// definitions is the merged list, if the implementation has a PRF.
	definitions []definition
}

func (r *reader) readRecipes(pkg *softPackage, shared []definition) ([]recipe, error) {
	var recipes []recipe
	listed := map[string]int{}
	for _, impl := range pkg.implementations {
		own, err := r.readPRF(impl.at, pkg.name)
		if err != nil {
			return nil, err
		}
		for _, v := range impl.variants {
			b := newBuild(pkg.place, impl, v)
			b.Key = b.ID
			listed[b.ID]++
			if listed[b.ID] > 1 {
				b.Key = fmt.Sprintf("%s#%d", b.ID, listed[b.ID])
			}
			recipes = append(recipes, recipe{b, impl.at, v.needs, merged(shared, own)})
		}
	}
	return recipes, nil
}

// merged is nil if own is. As in REDHAWK, own changes only the value of a shared property.
func merged(shared, own []definition) []definition {
	if own == nil {
		return nil
	}
	all := slices.Clone(shared)
	for _, d := range own {
		switch i := indexOf(all, d.ID); {
		case i < 0:
			all = append(all, d)
		case d.Shape == api.ShapeSimple && all[i].Shape == d.Shape && all[i].Type == d.Type && all[i].Complex == d.Complex:
			all[i].Value, all[i].at = d.Value, d.at
		default:
			all[i] = d
		}
	}
	return all
}

// SetProperties stores the list, which is Properties with other values, and works
// the Builds out again. A Build is Missing if its dependencies then make no sense,
// or an illegible value of the SAD was not replaced. It is an error if that
// leaves none to use. The given ids win over an implementation's own PRF even where
// their value is the component's default.
func (c *Component) SetProperties(props []api.Property, given ...string) error {
	props = slices.Clone(props)
	changed := map[string]api.Property{}
	for i, p := range props {
		if j := indexOf(c.definitions, p.ID); j >= 0 {
			d := c.definitions[j]
			if !bytes.Equal(d.Value, p.Value) || slices.Contains(given, p.ID) {
				changed[p.ID] = p
			}
			d.Value = p.Value
			props[i].Initialized = d.delivered(c.Configurable).Initialized
		}
	}
	c.Properties, c.Builds = props, nil
	var failure error
	for _, recipe := range c.recipes {
		b, effective, definitions := recipe.build, props, c.definitions
		if recipe.definitions != nil {
			b.Properties = c.deliver(recipe.definitions, changed)
			effective, definitions = b.Properties, recipe.definitions
		}
		var fault error
		for _, d := range definitions {
			if _, replaced := changed[d.ID]; !replaced {
				fault = cmp.Or(fault, d.illegible)
			}
		}
		for _, need := range recipe.needs {
			fault = cmp.Or(fault, addNeed(&b.Implementation, need, effective))
		}
		if fault != nil && b.Missing == "" {
			b.Missing, failure = fault.Error(), cmp.Or(failure, fault)
		}
		c.Builds = append(c.Builds, b)
	}
	if c.usable() {
		return nil
	}
	return failure
}

func (c *Component) usable() bool {
	return slices.ContainsFunc(c.Builds, func(b Build) bool { return b.Missing == "" })
}

func (c *Component) deliver(definitions []definition, changed map[string]api.Property) []api.Property {
	var props []api.Property
	for _, d := range definitions {
		if p, found := changed[d.ID]; found {
			d.Value = p.Value
		}
		props = append(props, d.delivered(c.Configurable))
	}
	return props
}
