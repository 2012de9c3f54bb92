package inventory

import (
	"slices"

	"terraform-provider-rh/internal/api"
)

// oracle states the rules afresh from the spec, and tries every combination.
type oracle struct {
	providers   api.ResourceProviders // with every accelerator as a provider
	accelerator map[string]string
	contents    map[string]api.SlotContent
}

func newOracle(specs api.ResourceProviders, contents map[string]api.SlotContent) oracle {
	o := oracle{api.ResourceProviders{}, map[string]string{}, contents}
	for name, p := range specs {
		o.providers[name] = p
		for kind, a := range p.Accelerators {
			o.providers[name+" "+kind] = api.ResourceProvider{Parent: &name, Traits: a.Traits, Inventories: a.Inventories}
			o.accelerator[name+" "+kind] = kind
		}
	}
	return o
}

func (o oracle) above(upper, lower string) bool {
	parent := o.providers[lower].Parent
	return parent != nil && (*parent == upper || o.above(upper, *parent))
}

func (o oracle) hasTraits(name string, traits []string) bool {
	return !slices.ContainsFunc(traits, func(trait string) bool {
		for other, p := range o.providers {
			if slices.Contains(p.Traits, trait) && (other == name || o.above(other, name)) {
				return false
			}
		}
		return true
	})
}

func (o oracle) excludes(g api.Grant) bool {
	return o.providers[g.Provider].Inventories[g.Class].IsExclusive(g.Class)
}

// fits reports whether g can join grants.
func (o oracle) fits(grants []api.Grant, g api.Grant) bool {
	used := g.Amount
	for _, other := range grants {
		if other.Provider == g.Provider && other.Class == g.Class {
			used += other.Amount
		}
		rivals := g.Provider != other.Provider && o.accelerator[g.Provider] != "" && o.accelerator[other.Provider] != "" &&
			*o.providers[g.Provider].Parent == *o.providers[other.Provider].Parent
		if rivals || o.excludes(g) && o.above(g.Provider, other.Provider) || o.excludes(other) && o.above(other.Provider, g.Provider) {
			return false
		}
	}
	i, ok := o.providers[g.Provider].Inventories[g.Class]
	return ok && float64(used) <= float64(i.Total-api.Value(i.Reserved, 0))*api.Value(i.AllocationRatio, 1) &&
		api.Value(i.MinUnit, 1) <= g.Amount && g.Amount <= api.Value(i.MaxUnit, g.Amount) && g.Amount%api.Value(i.StepSize, 1) == 0
}

// cost is what grants spend, in the order of the preferences: slots programmed,
// those of them not empty, and devices that are not whole.
func (o oracle) cost(grants []api.Grant) (programmed, reprogrammed, devices int) {
	isDevice := func(name string) bool {
		for class, i := range o.providers[name].Inventories {
			if i.IsExclusive(class) {
				return true
			}
		}
		return false
	}
	for name, p := range o.providers {
		if kind := o.accelerator[name]; kind != "" && o.contents[*p.Parent].Accelerator != kind &&
			slices.ContainsFunc(grants, func(g api.Grant) bool { return g.Provider == name }) {
			programmed++
			reprogrammed += int(bit(o.contents[*p.Parent] != api.SlotContent{}))
		}
		top := isDevice(name)
		for up := p.Parent; up != nil; up = o.providers[*up].Parent {
			top = top && !isDevice(*up)
		}
		if top && slices.ContainsFunc(grants, func(g api.Grant) bool { return g.Provider == name && o.excludes(g) || o.above(name, g.Provider) }) {
			devices++
		}
	}
	return programmed, reprogrammed, devices
}

// best returns the least of (spanned, cost...) over all ways to meet requests, or nil.
func (o oracle) best(grants []api.Grant, requests []Request) (best []int) {
	type want struct {
		Request
		class string
	}
	var wants []want
	for _, r := range requests {
		for class := range r.Resources {
			wants = append(wants, want{r, class})
		}
	}
	var names []string
	for name := range o.providers {
		names = append(names, name)
	}
	var meet func(grants []api.Grant, w, from int, given int64, spanned int)
	meet = func(grants []api.Grant, w, from int, given int64, spanned int) {
		if best != nil && spanned+int(bit(given > 0)) > best[0] {
			return
		}
		if w == len(wants) {
			programmed, reprogrammed, devices := o.cost(grants)
			if cost := []int{spanned, programmed, reprogrammed, devices}; best == nil || slices.Compare(cost, best) < 0 {
				best = cost
			}
			return
		}
		r := wants[w]
		left := r.Resources[r.class] - given
		for at := from; at < len(names); at++ {
			for amount := left; amount == left || amount > 0 && slices.Contains(r.ResourceSpan, r.class); amount-- {
				g := api.Grant{Class: r.class, Provider: names[at], Amount: amount}
				switch {
				case !o.fits(grants, g) || !o.hasTraits(g.Provider, r.ResourceTraits[r.class]):
				case amount == left:
					meet(append(grants, g), w+1, 0, 0, spanned+int(bit(given > 0)))
				default:
					meet(append(grants, g), w, at+1, given+amount, spanned)
				}
			}
		}
	}
	meet(slices.Clip(grants), 0, 0, 0, 0)
	return best
}
