package profile

import (
	"cmp"
	"fmt"
	"slices"
)

// maxVariants limits the platforms that one implementation is listed for.
const maxVariants = 64

// platform says where code runs. An empty list allows all.
type platform struct{ os, processors []string }

// variant is an implementation with one choice for each of its soft packages.
type variant struct {
	platform
	// libraries has nested ones first.
	libraries []place
	// needs are the dependencies on a node's properties.
	needs   []*element
	missing string
}

// combine extends each variant by each choice that can run with it. They stay in
// order of preference, so the first that fits a node is what REDHAWK would choose.
func combine(variants, choices []variant, ref *element) ([]variant, error) {
	var usable, unusable []variant
	for _, v := range variants {
		for _, choice := range choices {
			systems, sameSystem := intersect(v.os, choice.os)
			processors, sameProcessor := intersect(v.processors, choice.processors)
			if !sameSystem || !sameProcessor {
				continue
			}
			both := variant{
				platform:  platform{systems, processors},
				libraries: withPlaces(v.libraries, choice.libraries...),
				needs:     appendNew(slices.Clone(v.needs), choice.needs...),
				missing:   cmp.Or(v.missing, choice.missing),
			}
			list := &usable
			if both.missing != "" {
				list = &unusable
			}
			if !slices.ContainsFunc(*list, both.hiddenBy) {
				*list = append(*list, both)
			}
			if len(*list) > maxVariants {
				return nil, ref.errorf("the soft packages can be combined in more than %d ways", maxVariants)
			}
		}
	}
	if usable != nil {
		return usable, nil
	}
	if unusable != nil {
		return unusable, nil
	}
	stranded := variants[0]
	stranded.missing = fmt.Sprintf("%s has no implementation for this os and processor", ref.child("localfile").attr("name"))
	return []variant{stranded}, nil
}

// hiddenBy reports whether every node that suits v suits the earlier one too.
func (v variant) hiddenBy(earlier variant) bool {
	allows := func(wide, narrow []string) bool { return len(wide) == 0 || len(narrow) > 0 && subset(narrow, wide) }
	return allows(earlier.os, v.os) && allows(earlier.processors, v.processors) && subset(earlier.needs, v.needs)
}

func intersect(a, b []string) (both []string, possible bool) {
	if len(a) == 0 {
		return b, true
	}
	if len(b) == 0 {
		return a, true
	}
	both = slices.DeleteFunc(slices.Clone(a), func(name string) bool { return !slices.Contains(b, name) })
	return both, len(both) > 0
}

func subset[T comparable](part, whole []T) bool {
	return !slices.ContainsFunc(part, func(item T) bool { return !slices.Contains(whole, item) })
}

// appendNew leaves out items that are zero or already there.
func appendNew[T comparable](list []T, items ...T) []T {
	var zero T
	for _, item := range items {
		if item != zero && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func withPlaces(list []place, more ...place) []place {
	list = slices.Clone(list)
	for _, p := range more {
		if !slices.ContainsFunc(list, func(other place) bool { return other.name == p.name }) {
			list = append(list, p)
		}
	}
	return list
}
