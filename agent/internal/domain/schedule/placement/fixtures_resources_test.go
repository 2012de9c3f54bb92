package placement

import (
	"fmt"

	"terraform-provider-rh/agent/internal/domain/schedule/inventory"
	"terraform-provider-rh/internal/api"
)

func provider(parent, class string, total int64, traits ...string) api.ResourceProvider {
	p := api.ResourceProvider{Traits: traits, Inventories: map[string]api.Inventory{class: {Total: total}}}
	if parent != "" {
		p.Parent = &parent
	}
	return p
}

// slot can be programmed with fft or fir, which have four functions each.
func slot(parent, programmed string) api.ResourceProvider {
	p := provider(parent, "SLOT", 1)
	p.Accelerators = map[string]api.Accelerator{}
	for _, kind := range []string{"fft", "fir"} {
		p.Accelerators[kind] = api.Accelerator{Traits: []string{kind}, Inventories: map[string]api.Inventory{"VF": {Total: 4}}}
	}
	if programmed != "" {
		p.Programmed = &programmed
	}
	return p
}

// card is an FPGA whose children have that many functions.
func card(totals ...int64) api.ResourceProviders {
	specs := api.ResourceProviders{"fpga": provider("", "FPGA", 1)}
	for i, total := range totals {
		specs[fmt.Sprint("child", i)] = provider("fpga", "VF", total)
	}
	return specs
}

func slotted(programmed string) api.ResourceProviders {
	return api.ResourceProviders{"fpga": provider("", "FPGA", 1), "slot": slot("fpga", programmed)}
}

func equipped(node Node, specs api.ResourceProviders, held ...api.Grant) Node {
	node.Inventory = inventory.New(specs, nil, nil).State([]inventory.Held{{Holder: "other", Holding: held}})
	return node
}

func request(class string, amount int64) api.ResourceRequest {
	return api.ResourceRequest{Resources: map[string]int64{class: amount}}
}

func functions(amount int64) api.ResourceRequest { return request("VF", amount) }

func functionsOf(provider string, first, last int64) api.Grant {
	return api.Grant{Class: "VF", Provider: provider, Amount: last - first + 1, Units: api.Units{{First: first, Last: last}}}
}

// asking returns a component of one core for each request.
func asking(strategy Strategy, requests ...api.ResourceRequest) []Unit {
	var units []Unit
	for i, r := range requests {
		units = append(units, component(fmt.Sprint("c", i), 1))
		units[i].Members[0].Request = r
	}
	return ownedBy(&Owner{Strategy: strategy}, units)
}
