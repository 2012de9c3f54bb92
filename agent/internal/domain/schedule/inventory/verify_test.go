package inventory

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

func TestLossesNameWhatAChangeWouldTake(t *testing.T) {
	devices := []string{"/dev/0", "/dev/1", "/dev/2", "/dev/3"}
	specs := func(changes api.ResourceProviders) *Tree {
		all := api.ResourceProviders{"f": has("", "FPGA", 1), "s": slot(""), "p": {Inventories: inventories{"DMA": {Total: 4, Devices: devices}}}}
		for name, p := range changes {
			all[name] = p
			if p.Inventories == nil {
				delete(all, name)
			}
		}
		return New(all, nil, nil)
	}
	dma := func(i api.Inventory) api.ResourceProviders {
		return api.ResourceProviders{"p": {Inventories: inventories{"DMA": i}}}
	}
	tree := specs(nil)
	held := []Held{{"stale", holds("GPU", "gone", 0, 0)}}
	for _, r := range []Request{ask("a", "FPGA", 1), ask("b", "VF", 1), ask("c", "DMA", 2)} {
		held = append(held, granted(t, tree.State(held), r))
	}
	s := tree.State(held)
	assert.Empty(t, s.Losses(tree, slices.Clone))
	assert.Empty(t, s.Losses(specs(dma(api.Inventory{Total: 2, Devices: devices[:2]})), slices.Clone))

	for want, changes := range map[string]api.ResourceProviders{
		"a holds 1 FPGA from f [0], but with this change there is no provider f": {"f": {}},
		"f has no FPGA": {"f": has("", "GPU", 1)},
		"there is no slot s with an accelerator fft": {"s": has("", "SLOT", 1)},
		"f is not free while b uses s fft":           {"s": slot("f")},
		"p has a capacity of 1, below what is held":  dma(api.Inventory{Total: 1, Devices: devices[:1]}),
		"p gives only units 1-3":                     dma(api.Inventory{Total: 4, Reserved: new(int64(1)), Devices: devices}),
		"p gives no more than 1 at a time":           dma(api.Inventory{Total: 4, MaxUnit: new(int64(1)), Devices: devices}),
		"/dev/1 is no longer the device of its unit": dma(api.Inventory{Total: 2, Devices: []string{"/dev/0", "/dev/9"}}),
		"/dev/0 is no longer the device of its unit": dma(api.Inventory{Total: 4}),
	} {
		losses := s.Losses(specs(changes), slices.Clone)
		require.NotEmpty(t, losses, want)
		assert.Contains(t, losses[0].Message, want)
	}
}

func TestHoldingsThatNoLongerMatchStayInUse(t *testing.T) {
	old := holds("VF", "s old", 0, 0)
	old[0].Slot, old[0].Accelerator = "s", "old"
	s := New(api.ResourceProviders{"s": slot(""), "p": has("", "DMA", 4)}, nil, nil).State([]Held{
		{"a", old}, {"b", holds("DMA", "p", 3, 5)}, {"b", holds("DMA", "p", 3, 5)},
	})
	assert.Contains(t, outcome(s, ask("c", "SLOT", 1)), "s is not free while a uses s old")
	assert.Contains(t, outcome(s, ask("c", "VF", 1)), "s cannot take fft while a uses old in it")
	assert.Equal(t, "1 DMA from p [0]", outcome(s, ask("c", "DMA", 1)))
	assert.Contains(t, outcome(s, ask("c", "DMA", 2)), "has at most 1")
}

func TestMoreDevicesBelongToAHoldingThanItsGrantsName(t *testing.T) {
	one := func(class, path string) map[string]api.Inventory {
		return map[string]api.Inventory{class: {Total: 1, Devices: []string{path}}}
	}
	tree := New(api.ResourceProviders{
		"card": {Inventories: one("FPGA", "/dev/fme")},
		"slot": {Parent: new("card"), Inventories: one("SLOT", "/dev/port"), Accelerators: map[string]api.Accelerator{
			"fft": {Inventories: map[string]api.Inventory{"VF": {Total: 2, Devices: []string{"/dev/vf0", "/dev/vf1"}}}},
		}},
	}, nil, nil)
	card := api.Grant{Class: "FPGA", Provider: "card", Amount: 1, Units: api.Units{{}}, Devices: []string{"/dev/fme"}}
	assert.Equal(t, []string{"/dev/port", "/dev/vf0", "/dev/vf1"}, tree.MoreDevices(api.Holding{card}))
	// This was granted before the inventory had devices.
	function := api.Grant{Class: "VF", Provider: "slot fft", Slot: "slot", Accelerator: "fft", Amount: 1, Units: api.Units{{First: 1, Last: 1}}}
	assert.Equal(t, []string{"/dev/port", "/dev/vf1"}, tree.MoreDevices(api.Holding{function}))
}
