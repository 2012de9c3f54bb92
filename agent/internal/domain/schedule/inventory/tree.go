// Package inventory decides who gets which units of a node's nested resources,
// such as FPGAs, their slots, and the virtual functions of their accelerators.
//
// A Tree is what the node has, and a State is a Tree with its holders. Both are
// immutable. The package does no I/O and reads no clock, and expects specs and
// requests that have been validated.
package inventory

import (
	"maps"
	"slices"
	"unique"

	"terraform-provider-rh/internal/api"
)

// none is the index of a provider or pool that does not exist.
const none = -1

// Tree is a node's providers. It has every accelerator that a slot lists,
// programmed or not, as a provider beneath that slot.
type Tree struct {
	// providers are in depth-first order, with a slot's accelerators straight after it.
	providers []provider
	pools     []pool
	byName    map[string]int
	byClass   map[string][]int
	orphans   []api.Problem
	likeness  unique.Handle[string]
}

type provider struct {
	name   string
	parent int
	depth  int
	end    int // the index after its last descendant
	traits []string
	pools  []int
	// exclusive says that one of its pools is, and nested that an ancestor's is.
	exclusive, nested bool
	// loaded counts the slots at or beneath it that hold a known accelerator.
	loaded int

	// A slot has these.
	accelerators map[string]api.Accelerator
	content      api.SlotContent
	// An accelerator has its name in the slot's list.
	accelerator string
}

// New builds a node's tree. cells has the MB of each detected NUMA cell, and
// contents what is known of each slot; one that is absent holds what its spec says.
func New(specs api.ResourceProviders, cells map[int]int64, contents map[string]api.SlotContent) *Tree {
	all := api.ResourceProviders{}
	for cell, mb := range cells {
		all[api.CellProvider(cell)] = api.ResourceProvider{Inventories: map[string]api.Inventory{api.ClassMemoryMB: {Total: mb}}}
	}
	for name, spec := range specs {
		// An entry for a cell adds to what was detected.
		if detected := all[name].Inventories; detected != nil {
			maps.Copy(detected, spec.Inventories)
			spec.Inventories = detected
		}
		all[name] = spec
	}

	t := &Tree{byName: map[string]int{}, byClass: map[string][]int{}}
	children := map[string][]string{}
	for name, spec := range api.Sorted(all) {
		parent := api.Value(spec.Parent, "")
		if _, ok := all[parent]; !ok && parent != "" {
			t.orphans = append(t.orphans, api.Problem{
				Path:    api.Path{"resource_providers", name, "parent"},
				Message: "unknown parent " + parent + ": the node has no such NUMA cell",
			})
			parent = ""
		}
		children[parent] = append(children[parent], name)
	}
	var grow func(parent int, names []string)
	grow = func(parent int, names []string) {
		for _, name := range names {
			spec := all[name]
			n := t.add(provider{name: name, parent: parent, traits: spec.Traits}, spec.Inventories)
			t.addAccelerators(n, spec, contents)
			grow(n, children[name])
			t.providers[n].end = len(t.providers)
		}
	}
	grow(none, children[""])
	t.likeness = t.shape()
	return t
}

// Orphans lists the providers whose parent is a NUMA cell that the node lacks.
// The tree has them as roots, so that a change of hardware breaks nothing.
func (t *Tree) Orphans() []api.Problem { return t.orphans }

func (t *Tree) add(p provider, inventories map[string]api.Inventory) int {
	n := len(t.providers)
	p.end = n + 1
	if p.parent != none {
		parent := &t.providers[p.parent]
		p.depth, p.nested = parent.depth+1, parent.nested || parent.exclusive
	}
	for class, inventory := range api.Sorted(inventories) {
		p.pools = append(p.pools, len(t.pools))
		p.exclusive = p.exclusive || inventory.IsExclusive(class)
		t.byClass[class] = append(t.byClass[class], len(t.pools))
		t.pools = append(t.pools, newPool(n, class, inventory))
	}
	t.byName[p.name] = n
	t.providers = append(t.providers, p)
	return n
}

func (t *Tree) addAccelerators(n int, spec api.ResourceProvider, contents map[string]api.SlotContent) {
	if len(spec.Accelerators) == 0 {
		return
	}
	slot := t.providers[n].name
	content, known := contents[slot]
	if !known {
		content.Accelerator = api.Value(spec.Programmed, "")
	}
	if _, listed := spec.Accelerators[content.Accelerator]; listed && !content.Unknown {
		for above := n; above != none; above = t.providers[above].parent {
			t.providers[above].loaded++
		}
	} else if content != (api.SlotContent{}) {
		content = api.SlotContent{Unknown: true, Failed: content.Failed}
	}
	t.providers[n].accelerators, t.providers[n].content = spec.Accelerators, content
	for name, a := range api.Sorted(spec.Accelerators) {
		t.add(provider{name: api.AcceleratorProvider(slot, name), parent: n, traits: a.Traits, accelerator: name}, a.Inventories)
	}
}

// find returns the provider and the pool of a grant; either may be none.
func (t *Tree) find(g api.Grant) (n, p int) {
	n, ok := t.byName[g.Provider]
	if !ok || t.providers[n].accelerator != g.Accelerator {
		return none, none
	}
	for _, p := range t.providers[n].pools {
		if t.pools[p].class == g.Class {
			return n, p
		}
	}
	return n, none
}

// missingTrait returns one of traits that neither n nor an ancestor has, or "".
func (t *Tree) missingTrait(n int, traits []string) string {
	for _, trait := range traits {
		above := n
		for above != none && !slices.Contains(t.providers[above].traits, trait) {
			above = t.providers[above].parent
		}
		if above == none {
			return trait
		}
	}
	return ""
}

// absent reports whether n is an accelerator that its slot is not known to hold.
func (t *Tree) absent(n int) bool {
	p := &t.providers[n]
	return p.accelerator != "" && t.providers[p.parent].content.Accelerator != p.accelerator
}
