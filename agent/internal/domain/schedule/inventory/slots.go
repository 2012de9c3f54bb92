package inventory

import (
	"slices"

	"terraform-provider-rh/internal/api"
)

// Programming is a slot that must be programmed before a launch.
type Programming struct {
	Slot, Accelerator string
	// Was is what the slot holds until then.
	Was api.SlotContent
}

// Programmings lists the accelerators of a holding that are not known to be in their
// slots. That includes one which another holder waits for too, since either may be
// launched first.
func (t *Tree) Programmings(holding api.Holding) []Programming {
	var list []Programming
	for _, g := range holding {
		if n, _ := t.find(g); n != none && t.absent(n) && !slices.ContainsFunc(list, func(p Programming) bool { return p.Slot == g.Slot }) {
			list = append(list, Programming{g.Slot, g.Accelerator, t.providers[t.providers[n].parent].content})
		}
	}
	return list
}

// Covers lists the slots that a holding has whole. Its holder may program
// them, so their content is unknown from its launch on.
func (t *Tree) Covers(holding api.Holding) []string {
	var slots []string
	for _, g := range holding {
		if n, p := t.find(g); p != none && t.pools[p].exclusive {
			for _, beneath := range t.providers[n:t.providers[n].end] {
				if beneath.accelerators != nil {
					slots = append(slots, beneath.name)
				}
			}
		}
	}
	slices.Sort(slots)
	return slices.Compact(slots)
}

// MoreDevices lists the device paths that belong to a holding although its grants do not name them. They are those beneath a provider
// that it has whole, those of the slot that its accelerator is in, and those that its units have been given since they were granted.
func (t *Tree) MoreDevices(holding api.Holding) (paths []string) {
	addAllOf := func(providers ...provider) {
		for _, provider := range providers {
			for _, p := range provider.pools {
				paths = append(paths, t.pools[p].devices...)
			}
		}
	}
	for _, g := range holding {
		if t.mismatch(g) != "" {
			continue
		}
		n, p := t.find(g)
		if t.pools[p].exclusive {
			addAllOf(t.providers[n+1 : t.providers[n].end]...)
		}
		if g.Slot != "" {
			addAllOf(t.providers[t.providers[n].parent])
		}
		if len(g.Devices) == 0 && len(t.pools[p].devices) > 0 {
			paths = append(paths, t.pools[p].paths(g.Units)...)
		}
	}
	return paths
}
