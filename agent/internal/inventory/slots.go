package inventory

import (
	"slices"
	"strings"
	"time"

	"terraform-provider-rh/internal/api"
)

// Programming is a slot that must be programmed before a launch.
type Programming struct {
	Slot, Accelerator string
	// Was is what the slot holds until then.
	Was     api.SlotContent
	Command []string
	Timeout time.Duration
}

// Programmings lists, by slot, the accelerators of holdings that are not known
// to be in their slots. That includes one which another holder waits for too,
// since either may be launched first.
func (t *Tree) Programmings(holdings ...api.Holding) []Programming {
	var list []Programming
	for _, holding := range holdings {
		for _, g := range holding {
			n, _ := t.find(g)
			if n == none || !t.absent(n) || slices.ContainsFunc(list, func(p Programming) bool { return p.Slot == g.Slot }) {
				continue
			}
			slot := &t.providers[t.providers[n].parent]
			a := slot.accelerators[g.Accelerator]
			list = append(list, Programming{slot.name, g.Accelerator, slot.content, a.Command, a.ProgramTimeout()})
		}
	}
	slices.SortFunc(list, func(a, b Programming) int { return strings.Compare(a.Slot, b.Slot) })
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
