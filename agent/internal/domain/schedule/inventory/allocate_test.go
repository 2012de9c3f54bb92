package inventory

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

type inventories = map[string]api.Inventory

func has(parent, class string, total int64) api.ResourceProvider {
	p := api.ResourceProvider{Inventories: inventories{class: {Total: total}}}
	if parent != "" {
		p.Parent = &parent
	}
	return p
}

// slot can be programmed with "fft" or "fir", each of 8 VF and with its name as a trait.
func slot(parent string) api.ResourceProvider {
	p := has(parent, "SLOT", 1)
	p.Accelerators = map[string]api.Accelerator{}
	for _, name := range []string{"fft", "fir"} {
		p.Accelerators[name] = api.Accelerator{Traits: []string{name}, Inventories: inventories{"VF": {Total: 8}}, Command: []string{"load", name}}
	}
	return p
}

func ask(holder, class string, amount int64, traits ...string) Request {
	return Request{Holder: holder, ResourceRequest: api.ResourceRequest{
		Resources: map[string]int64{class: amount}, ResourceTraits: map[string][]string{class: traits},
	}}
}

func spanning(r Request) Request {
	for class := range r.Resources {
		r.ResourceSpan = append(r.ResourceSpan, class)
	}
	return r
}

func holds(class, provider string, first, last int64) api.Holding {
	return api.Holding{{Class: class, Provider: provider, Amount: last - first + 1, Units: api.Units{{First: first, Last: last}}}}
}

func having(r Request, holding api.Holding) Request {
	r.Holding = holding
	return r
}

// outcome gives the holdings and programmings, or the refusal as the solver prints it.
func outcome(s *State, requests ...Request) string {
	a, err := s.Allocate(requests)
	if err != nil {
		r := s.Explain(requests)
		return fmt.Sprintf("%s needs %s; node %s", requests[r.Request].Holder, r.Need, r.Offer)
	}
	var parts []string
	for _, holding := range a.Holdings {
		parts = append(parts, holding.String())
	}
	for _, p := range s.tree.Programmings(slices.Concat(a.Holdings...)) {
		parts = append(parts, "program "+p.Slot+" with "+p.Accelerator)
	}
	return strings.Join(parts, "; ")
}

func granted(t *testing.T, s *State, r Request) Held {
	t.Helper()
	a, err := s.Allocate([]Request{r})
	require.NoError(t, err)
	return Held{r.Holder, a.Holdings[0]}
}

const acceleratorX = "FPGA-1 slot 2 acceleratorX"

func twoFPGAs() api.ResourceProviders {
	return api.ResourceProviders{
		"FPGA-1":        has("", "FPGA", 1),
		"FPGA-1 slot 1": has("FPGA-1", "FPGA_SLOT", 1),
		"FPGA-1 slot 2": has("FPGA-1", "FPGA_SLOT", 1),
		"FPGA-1 slot 3": has("FPGA-1", "FPGA_SLOT", 1),
		acceleratorX:    has("FPGA-1 slot 2", "FPGA_VF", 32),
		"FPGA-2":        has("", "FPGA", 1),
		"FPGA-2 slot":   has("FPGA-2", "FPGA_SLOT", 1),
	}
}

func offering(s *State, class string) (names []string) {
	for _, p := range s.Describe() {
		if p.Inventories[class].Available > 0 {
			names = append(names, p.Name)
		}
	}
	return names
}

func TestTwoFPGAsWithASlotAndFourFunctionsTaken(t *testing.T) {
	programmed := twoFPGAs()
	delete(programmed, acceleratorX)
	slot2 := programmed["FPGA-1 slot 2"]
	slot2.Accelerators = map[string]api.Accelerator{"acceleratorX": {Inventories: inventories{"FPGA_VF": {Total: 32}}}}
	slot2.Programmed = new("acceleratorX")
	programmed["FPGA-1 slot 2"] = slot2

	for _, specs := range []api.ResourceProviders{twoFPGAs(), programmed} {
		tree := New(specs, nil, nil)
		assert.Equal(t, "8 FPGA_VF from "+acceleratorX+" [0-7]", outcome(tree.State(nil), ask("c", "FPGA_VF", 8)), "an unused accelerator is found")

		s := tree.State([]Held{granted(t, tree.State(nil), ask("a", "FPGA_VF", 4)), {"b", holds("FPGA_SLOT", "FPGA-1 slot 1", 0, 0)}})
		assert.Equal(t, "8 FPGA_VF from "+acceleratorX+" [4-11]", outcome(s, ask("c", "FPGA_VF", 8)))
		assert.Equal(t, "c needs 29 FPGA_VF; node has at most 28 in one provider, "+acceleratorX, outcome(s, ask("c", "FPGA_VF", 29)))
		assert.Equal(t, []string{"FPGA-1 slot 3", "FPGA-2 slot"}, offering(s, "FPGA_SLOT"))
		assert.Equal(t, []string{"FPGA-2"}, offering(s, "FPGA"))
		assert.Equal(t, "1 FPGA_SLOT from FPGA-1 slot 3 [0]; 1 FPGA from FPGA-2 [0]", outcome(s, ask("c", "FPGA_SLOT", 1), ask("d", "FPGA", 1)))
		assert.Equal(t, "d needs 1 FPGA; node after serving c has none free, and FPGA-1 is not free while a uses "+acceleratorX,
			outcome(s, ask("c", "FPGA", 1), ask("d", "FPGA", 1)))
	}
}

func TestMemoryOfACellHidesNothingBeneathIt(t *testing.T) {
	specs := api.ResourceProviders{"fpga": has("numa0", "FPGA", 1), "numa1": has("", api.ClassMemoryMB, 10), "stray": has("numa7", "GPU", 1)}
	tree := New(specs, map[int]int64{0: 1 << 39, 1: 1 << 39}, nil)
	assert.Equal(t, "274877906944 MEMORY_MB from numa0 [0-274877906943]; 1 FPGA from fpga [0]",
		outcome(tree.State(nil), ask("a", api.ClassMemoryMB, 1<<38), ask("b", "FPGA", 1)))
	assert.Contains(t, outcome(tree.State(nil), spanning(ask("a", api.ClassMemoryMB, 1<<40))), "at most 549755813898 from all")
	require.Len(t, tree.Orphans(), 1)
	assert.Equal(t, "resource_providers.stray.parent", tree.Orphans()[0].Path.String())
}

func TestLargeAmountsSpanWithoutCountingUnits(t *testing.T) {
	specs := api.ResourceProviders{}
	for cell, traits := range [][]string{{"near"}, {"near"}, nil} {
		specs[api.CellProvider(cell)] = api.ResourceProvider{Traits: traits, Inventories: inventories{api.ClassMemoryMB: {Total: 1_000_000}}}
	}
	_, err := New(specs, nil, nil).State(nil).Allocate([]Request{
		spanning(ask("a", api.ClassMemoryMB, 1_700_000)), spanning(ask("b", api.ClassMemoryMB, 1_200_000, "near")),
	})
	require.NoError(t, err)
}

func TestUnitsGoRoundTheUnreservedDevices(t *testing.T) {
	inventory := api.Inventory{Total: 3, Reserved: new(int64(1)), AllocationRatio: new(2.5), Devices: []string{"/dev/0", "/dev/1", "/dev/2"}}
	s := New(api.ResourceProviders{"p": {Inventories: inventories{"VF": inventory}}}, nil, nil).State(nil)
	a, err := s.Allocate([]Request{ask("a", "VF", 3), ask("b", "VF", 1), ask("c", "VF", 1)})
	require.NoError(t, err)
	for i, want := range []string{"1-3 [/dev/1 /dev/2]", "4 [/dev/2]", "5 [/dev/1]"} {
		assert.Equal(t, want, fmt.Sprint(a.Holdings[i][0].Units, " ", a.Holdings[i][0].Devices))
	}
}

func TestSlotsAreReusedThenFilledThenOverwritten(t *testing.T) {
	specs := api.ResourceProviders{"f": has("", "FPGA", 1), "s1": slot("f"), "s2": slot("f"), "s3": slot("f"), "s4": slot("f")}
	tree := New(specs, nil, map[string]api.SlotContent{"s1": {Accelerator: "fir"}, "s2": {Unknown: true}, "s4": {Accelerator: "fft"}})
	var held []Held
	for _, want := range []string{"s4 fft [0-7]", "s3 fft [0-7]; program s3 with fft", "s2 fft [0-7]; program s2 with fft", "s1 fft [0-7]; program s1 with fft"} {
		assert.Equal(t, "8 VF from "+want, outcome(tree.State(held), ask("a", "VF", 8, "fft")))
		held = append(held, granted(t, tree.State(held), ask("a", "VF", 8, "fft")))
	}
	whole := granted(t, tree.State(nil), ask("a", "FPGA", 1))
	assert.Equal(t, []string{"s1", "s2", "s3", "s4"}, tree.Covers(whole.Holding))
	assert.Empty(t, tree.Covers(held[0].Holding))
	assert.Equal(t, "b needs 1 VF with fft; node has none free, and s1 fft lies within f, which a holds", outcome(tree.State([]Held{whole}), ask("b", "VF", 1, "fft")))
	assert.Equal(t, "1 SLOT from s2 [0]", outcome(tree.State(nil), ask("a", "SLOT", 1)), "idle accelerators are spared")
}

func TestAPlannedAcceleratorIsSharedAndFillsItsSlot(t *testing.T) {
	tree := New(api.ResourceProviders{"s": slot("")}, nil, nil)
	assert.Equal(t, "4 VF from s fft [0-3]; 4 VF from s fft [4-7]; program s with fft", outcome(tree.State(nil), ask("a", "VF", 4), ask("b", "VF", 4, "fft")))

	s := tree.State([]Held{granted(t, tree.State(nil), ask("a", "VF", 4, "fir"))})
	a, err := s.Allocate([]Request{ask("b", "VF", 1)})
	require.NoError(t, err)
	assert.Zero(t, a.Score)
	assert.Equal(t, []Programming{{Slot: "s", Accelerator: "fir"}}, tree.Programmings(slices.Concat(a.Holdings...)))
	assert.Equal(t, "b needs 1 VF with fft; node has none free, and s cannot take fft while a uses fir in it", outcome(s, ask("b", "VF", 1, "fft")))
	assert.Equal(t, []api.ProviderStatus{
		{Name: "s", Accelerators: []string{"fft", "fir"}, Content: &api.SlotContent{}, Inventories: map[string]api.InventoryStatus{
			"SLOT": {Capacity: 1, Excluded: "s is not free while a uses s fir"},
		}},
		{Name: "s fir", Parent: "s", Depth: 1, Traits: []string{"fir"}, Pending: true, Inventories: map[string]api.InventoryStatus{
			"VF": {Capacity: 8, Used: 4, Available: 4, Largest: 4, Holders: map[string]api.Units{"a": {{First: 0, Last: 3}}}},
		}},
	}, s.Describe())
}

func TestSpansTraitsAndUnitRules(t *testing.T) {
	s := New(api.ResourceProviders{
		"card": {Traits: []string{"fast"}},
		"p":    {Parent: new("card"), Inventories: inventories{"VF": {Total: 6, MinUnit: new(int64(2)), StepSize: new(int64(2))}}},
		"q":    {Inventories: inventories{"VF": {Total: 9, StepSize: new(int64(3)), MaxUnit: new(int64(6))}}},
	}, nil, nil).State(nil)
	for want, r := range map[string]Request{
		"6 VF from p [0-5]":                                                                        spanning(ask("a", "VF", 6)),
		"4 VF from p [0-3], 3 VF from q [0-2]":                                                     spanning(ask("a", "VF", 7)),
		"has no provider of GPU":                                                                   ask("a", "GPU", 1),
		"has no provider of VF with slow":                                                          ask("a", "VF", 1, "slow"),
		"has 9 free in q, which gives no more than 6 at a time (max_unit)":                         ask("a", "VF", 9),
		"has 6 free in p, which gives no fewer than 2 at a time (min_unit)":                        ask("a", "VF", 1, "fast"),
		"has 6 free in p, which gives only multiples of 2 (step_size), and q lacks the trait fast": ask("a", "VF", 3, "fast"),
		"has at most 9 in one provider, q (12 in all, see resource_span)":                          ask("a", "VF", 10),
		"can give at most 12 from all its providers together":                                      spanning(ask("a", "VF", 13)),
		"has 15 free, but min_unit and step_size allow no amounts that add up to 11":               spanning(ask("a", "VF", 11)),
	} {
		assert.Equal(t, want, strings.TrimPrefix(outcome(s, r), "a needs "+s.tree.demands([]Request{r})[0].String()+"; node "))
	}
}

func TestHoldingsStayUnlessTheyMustMove(t *testing.T) {
	tree := New(twoFPGAs(), nil, nil)
	s := tree.State(nil)
	a := having(ask("a", "FPGA_SLOT", 1), holds("FPGA_SLOT", "FPGA-1 slot 1", 0, 0))
	b := having(ask("b", "FPGA_SLOT", 1), holds("FPGA_SLOT", "FPGA-2 slot", 0, 0))
	c := having(ask("c", "FPGA_VF", 2), holds("FPGA_VF", acceleratorX, 20, 21))
	assert.Equal(t, b.Holding.String()+"; "+c.Holding.String(), outcome(s, b, c))

	moved, err := s.Allocate([]Request{b, a, c, ask("d", "FPGA", 1)})
	require.NoError(t, err)
	assert.Equal(t, 1, moved.Score.Changed)
	assert.Equal(t, []api.Holding{holds("FPGA_SLOT", "FPGA-1 slot 3", 0, 0), a.Holding, c.Holding, holds("FPGA", "FPGA-2", 0, 0)}, moved.Holdings)

	b.Fixed, c.Fixed = true, true
	assert.Contains(t, outcome(s, b, c, ask("d", "FPGA", 1)), "d needs 1 FPGA; node has none free")
	assert.Equal(t, "b needs 1 FPGA_SLOT from FPGA-2 slot [0]; node cannot give that, as x holds 1 FPGA_SLOT from FPGA-2 slot [0]",
		outcome(tree.State([]Held{{"x", b.Holding}}), b))
}

func TestOneHolderMovesRatherThanTwo(t *testing.T) {
	s := New(api.ResourceProviders{
		"f1": has("", "FPGA", 1), "f2": has("", "FPGA", 1), "p1": has("f1", "VF", 3), "p2": has("f2", "VF", 3),
	}, nil, nil).State(nil)
	assert.Equal(t, "1 VF from p2 [2]; 1 VF from p2 [0]; 1 VF from p2 [1]; 1 FPGA from f1 [0]", outcome(s,
		having(ask("a", "VF", 1), holds("VF", "p1", 0, 0)),
		having(ask("b", "VF", 1), holds("VF", "p2", 0, 0)),
		having(ask("c", "VF", 1), holds("VF", "p2", 1, 1)),
		ask("d", "FPGA", 1)))
}

func TestAnEndlessSearchSaysThatItGaveUp(t *testing.T) {
	// Even amounts cannot fill odd totals, which counting does not see.
	specs, sum := api.ResourceProviders{}, int64(0)
	for i := range int64(12) {
		specs[fmt.Sprint("p", i)] = has("", "VF", 101+2*i)
		sum += 101 + 2*i
	}
	var requests []Request
	for i := int64(0); sum > 0; i++ {
		amount := min(20+2*(i%9), sum)
		requests, sum = append(requests, ask(fmt.Sprint("c", i), "VF", amount)), sum-amount
	}
	s := New(specs, nil, nil).State(nil)
	_, err := s.Allocate(requests)
	require.ErrorIs(t, err, ErrBudget)
	assert.Contains(t, s.Explain(requests).Offer, "may have room, but a search of 200000 steps")
}

func TestLikeProvidersAreNotPermuted(t *testing.T) {
	// As above, counting sees nothing wrong, so the search has to rule out every arrangement.
	s, requests := likeChildren(12, 7, 12, 4)
	for i := range 13 {
		requests = append(requests, ask(fmt.Sprint("small", i), "VF", 2))
	}
	_, err := s.Allocate(requests)
	require.ErrorIs(t, err, ErrNoRoom)

	s, requests = likeChildren(api.MaxProviders-1, 2, api.MaxComponents, 1)
	_, err = s.Allocate(requests)
	require.NoError(t, err, "size alone does not exhaust the budget")
}
