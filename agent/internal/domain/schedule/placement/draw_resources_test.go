package placement

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"terraform-provider-rh/agent/internal/domain/schedule/inventory"
	"terraform-provider-rh/internal/api"
)

func drawSite(t *rapid.T) site {
	s := site{specs: api.ResourceProviders{}}
	for f := range oneOf(t, "devices", 1, 2, 2, 0) {
		device := fmt.Sprint("fpga", f)
		s.specs[device] = provider("", "FPGA", 1, oneOf(t, "traits", nil, []string{"fast"})...)
		for c := range oneOf(t, "children", 2, 1) {
			child := provider(device, "VF", oneOf[int64](t, "functions", 3, 2, 4))
			if rapid.Bool().Draw(t, "is a slot") {
				child = slot(device, oneOf(t, "programmed", "", "fft", "fir"))
			}
			s.specs[fmt.Sprint(device, "-", c)] = child
		}
	}
	if oneOf(t, "is in use", false, false, true) {
		s.others = drawHolding(t, s, drawRequest(t))
	}
	return s
}

func drawRequest(t *rapid.T) api.ResourceRequest {
	r := functions(oneOf[int64](t, "amount", 1, 2, 2, 3))
	switch oneOf(t, "request", "VF", "VF", "VF", "FPGA", "SLOT", "trait", "span", "both") {
	case "FPGA":
		r = request("FPGA", 1)
	case "SLOT":
		r = request("SLOT", 1)
	case "trait":
		r.ResourceTraits = map[string][]string{"VF": {oneOf(t, "trait", "fft", "fast", "fir")}}
	case "span":
		r.Resources["VF"], r.ResourceSpan = r.Resources["VF"]+2, []string{"VF"}
	case "both":
		r.Resources["SLOT"] = 1
	}
	return r
}

// drawHolding returns one that was good at some time, so it may clash with others.
func drawHolding(t *rapid.T, s site, r api.ResourceRequest) api.Holding {
	tree := inventory.New(s.specs, nil, nil)
	before, _ := tree.State(nil).Allocate([]inventory.Request{{ResourceRequest: drawRequest(t)}})
	now, err := tree.State([]inventory.Held{{Holding: slices.Concat(before.Holdings...)}}).Allocate([]inventory.Request{{ResourceRequest: r}})
	if err != nil {
		return nil
	}
	return now.Holdings[0]
}

// addResources gives a problem's nodes providers, and its members requests and holdings.
func addResources(t *rapid.T, p Problem) map[string]site {
	sites, s := map[string]site{}, drawSite(t)
	for n := range p.Nodes {
		if rapid.Bool().Draw(t, "differs") {
			s = drawSite(t)
		}
		sites[p.Nodes[n].Name] = s
		if len(s.specs) > 0 {
			p.Nodes[n].Inventory = inventory.New(s.specs, nil, nil).State([]inventory.Held{{Holder: "other", Holding: s.others}})
		}
	}
	var last *Needs
	for _, unit := range p.Units {
		for i := range unit.Members {
			m := &unit.Members[i]
			if m.Needs != last && (last == nil || oneOf(t, "asks", true, true, true, false)) {
				m.Request = drawRequest(t)
			}
			last, m.Fixed = m.Needs, unit.Pin != "" && rapid.Bool().Draw(t, "fixed")
			if on := m.Home; len(m.Request.Resources) > 0 {
				if m.Fixed {
					on = unit.Pin
				}
				m.Holding = drawHolding(t, sites[on], m.Request)
			}
		}
	}
	return sites
}
