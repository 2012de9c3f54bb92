package sim

import (
	"errors"
	"reflect"

	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/internal/api"
)

// Each machine has a card with GPUs, and a slot that holds one accelerator at a time. An accelerator
// has the name of the class of its units.
const (
	gpu          = "GPU"
	slotName     = "fpga"
	unitsOfClass = 2
)

var accelerators = []string{"FFT", "FIR"}

func providers() api.ResourceProviders {
	inventory := func(class string) map[string]api.Inventory {
		return map[string]api.Inventory{class: {Total: unitsOfClass}}
	}
	slot := api.ResourceProvider{Accelerators: map[string]api.Accelerator{}}
	for _, name := range accelerators {
		slot.Accelerators[name] = api.Accelerator{Inventories: inventory(name), Command: []string{"program", name}, Source: new("bitstream")}
	}
	return api.ResourceProviders{"card": {Inventories: map[string]api.Inventory{gpu: {Total: unitsOfClass, Devices: gpuPaths}}}, slotName: slot}
}

// units are those of a process, by class.
type units map[string]api.Units

// unitsIn reads them from a process's variables.
func unitsIn(w *world, variable func(name string) string) units {
	found := units{}
	for _, class := range append([]string{gpu}, accelerators...) {
		if text := variable("RH_RESOURCE_" + class + "_UNITS"); text != "" {
			var some api.Units
			w.must(some.UnmarshalText([]byte(text)))
			found[class] = some
		}
	}
	return found
}

func (u units) are(holding api.Holding) bool {
	held := units{}
	for _, grant := range holding.Resources() {
		held[grant.Class] = append(held[grant.Class], grant.Units...)
	}
	return len(u)+len(held) == 0 || reflect.DeepEqual(u, held)
}

// programSlot comes before each launch. Like the real node, it refuses to take a slot from a process.
func (m *machine) programSlot(r supervise.Record) supervise.Done {
	w := m.w
	for _, need := range r.Slots.Needs {
		if m.slot == need.Content() {
			continue
		}
		if user := m.slotUser(); user != nil {
			w.judge.slotContested(user, r)
			return supervise.Failure(errors.New("another is using the slot"))
		}
		if w.chance(w.weather.writeFaults) || need.Bundle == m.refusedBitstream {
			w.struck("a slot cannot be programmed", m.name)
			m.slot = api.SlotContent{Unknown: true, Failed: true}
			return supervise.Failure(errors.New("the command failed"))
		}
		w.Work["slots programmed"]++
		m.slot, m.bitstream = need.Content(), need.Bundle
	}
	return supervise.Done{}
}

// slotUser returns a process that has units of an accelerator, or nil.
func (m *machine) slotUser() *process {
	return m.find(func(p *process) bool { return p.units[m.slot.Accelerator] != nil })
}

// slotContested is told that an instance needs another accelerator than a process is using.
func (j *judge) slotContested(user *process, r supervise.Record) {
	// A restore may bring back the bitstream before.
	sameName := j.restoredAt > 0 && user.units[r.Slots.Needs[0].Accelerator] != nil
	if !j.writtenOff(user) && !j.wasLost(user.machine, r.ID) && !sameName {
		j.w.fail("%s of %s needs the slot that %s is using", r.Component, r.Waveform, user)
	}
}

// unit is one of a class on some machine.
type unit struct {
	class  string
	number int64
}

// takeUnits checks that the units of p exist, and adds p to their users, of whom there must be no other.
func (j *judge) takeUnits(p *process, users map[unit]*process) {
	for class, ranges := range api.Sorted(p.units) {
		exists := class == gpu || class == p.machine.slot.Accelerator
		for _, some := range ranges {
			for number := some.First; number <= some.Last; number++ {
				u := unit{class, number}
				if !exists || number >= unitsOfClass || users[u] != nil {
					j.w.fail("%s uses %s %d, which does not exist or is used by %v", p, class, number, users[u])
				}
				users[u] = p
			}
		}
	}
}
